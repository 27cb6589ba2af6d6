"""From an N-dimensional image to the normalized signal that k-means classifies.

Every step is a local filter. A tile gives the whole image's values if its origin is a multiple of
`compute_alignment` and it is padded by `compute_support_radius`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy from scipy import ndimage

from imgquant.arrays import Array
from imgquant.errors import InputError
from imgquant.segmentation.detection.bands import convert_to_density, project_bands
from imgquant.segmentation.detection.filters import GAUSSIAN_TRUNCATE, remove_impulses, smooth_gaussian
from imgquant.segmentation.detection.grids import (
    compute_median_background,
    compute_median_steps,
    compute_window,
    subsample_grid,
    upsample_grid,
)
from imgquant.segmentation.detection.model import ObjectModel

GRID_STEP = 1 / 6  # Wide filters run on a subsampled grid with this step, in diameters.
PEAK_WINDOW = 0.8  # Width of the local maximum, in diameters. It is then averaged over half that width.
FOCUS_WINDOW = 0.4  # Width of the opening that removes foci and leaves the plateau of an object, in diameters.
# The height is limited to a multiple of the highest plateau within `PEAK_WINDOW`. So that an object narrower than the
# opening remains, the limit is at least a multiple of the contrast. These are the two multiples.
STAIN_CEILING = (1.2, 3.0)  # For stained images without foci, where it raises F1 in tissue by about 0.03.
FOCI_CEILING = (1.0, 1.6)  # For `ObjectModel.has_foci`. On other images it lowers F1 by about 0.01.
VALLEY_SIGMA = 0.18  # Sigma of the local mean that defines valleys, in diameters.
VALLEY_RATIO = 0.98  # A valley pixel is under this fraction of the local mean.
VALLEY_NOISE = 1.0  # It is also lower by this many standard deviations of the smoothed noise.


@dataclass(frozen=True, slots=True)
class Raster:
    """An image in the canonical form that `prepare_raster` returns.

    Attributes
    ----------
    values : ndarray of shape (*spatial_shape, band_count)
    valid : ndarray of bool, of shape spatial_shape
    spacing : ndarray of shape (ndim,)
        Pixel size on each axis, divided by that of the last axis.
    """

    values: Array
    valid: Array
    spacing: Array


@dataclass(frozen=True, slots=True)
class Signal:
    """The per-pixel inputs of classification and splitting.

    Attributes
    ----------
    values : ndarray of float32
        About 0 on the background and about 1 inside objects; 0 where there is no data.
    height : ndarray of float32
        The signal before normalization, in the units of the projected band.
    valleys : ndarray of bool
        True where the image is darker than its neighborhood, as between touching objects.
    """

    values: Array
    height: Array
    valleys: Array


def prepare_raster(image: Array, valid: Array | None = None, spacing: Sequence[float] | None = None) -> Raster:
    """Validate an image, and replace each nodata pixel by the nearest valid one so that filters see no edge.

    Parameters
    ----------
    image : ndarray of shape (*spatial_shape,) or (*spatial_shape, band_count)
        Every band is used, so alpha belongs in `valid`.
    valid : ndarray of bool, optional
        False where there is no data. Non-finite pixels are always nodata.
    spacing : sequence of float, optional
        Pixel size on each spatial axis. Its length is the number of spatial axes, 2 by default.

    Returns
    -------
    Raster

    Raises
    ------
    InputError
        If the shapes disagree or a spacing is not positive.
    """
    sizes = normalize_spacing(spacing)
    if image.ndim not in (len(sizes), len(sizes) + 1) or not image.size:
        raise InputError(f"image.shape={image.shape} must have {len(sizes)} nonempty spatial axes, then optional bands")
    values = image[..., None] if image.ndim == len(sizes) else image
    valid = np.ones(values.shape[:-1], bool) if valid is None else np.asarray(valid, bool)
    if valid.shape != values.shape[:-1]:
        raise InputError(f"valid.shape={valid.shape} must equal the spatial shape, {values.shape[:-1]}")
    if values.dtype.kind == "f":
        valid = valid & np.isfinite(values).all(axis=-1)
    return Raster(_fill_nodata(values, valid), valid, sizes)


def normalize_spacing(spacing: Sequence[float] | None) -> Array:
    """Return the pixel size on each axis divided by that on the last. None means two axes of equal size."""
    sizes = np.asarray((1, 1) if spacing is None else spacing, np.float64)
    if len(sizes) < 2 or not np.all(np.isfinite(sizes) & (sizes > 0)):
        raise InputError(f"spacing={spacing} must have at least 2 positive, finite values")
    return sizes / sizes[-1]


def correct_background(raster: Raster, model: ObjectModel) -> Array:
    """Return the projected, smoothed band minus its background; `model.offset` is not subtracted."""
    band = project_bands(convert_to_density(raster.values, model.stain_range), model.band_weights)
    if model.sigma:
        band = remove_impulses(band, max(model.noise, model.contrast))  # Single photons in a dim object remain.
        band = smooth_gaussian(band, model.sigma / raster.spacing)
    if model.background_width is None:
        return band
    steps = compute_grid_steps(model, raster.spacing)
    if model.has_opposite_objects:
        return band - compute_median_background(band, model.background_width, raster.spacing, steps)
    window = compute_window(model.background_width, raster.spacing * steps)
    opening = ndimage.grey_opening(subsample_grid(band, steps), window)
    background = np.maximum(ndimage.uniform_filter(opening, window), opening)  # The mean is too low at a maximum.
    return band - upsample_grid(background, steps, band.shape)


def normalize_contrast(corrected: Array, raster: Raster, model: ObjectModel) -> Signal:
    """Divide by the local maximum, so that one threshold outlines dim and bright objects at the same relative height.

    Parameters
    ----------
    corrected : ndarray
        The result of `correct_background`.
    raster : Raster
    model : ObjectModel
        Its `min_peak` must be positive.

    Returns
    -------
    Signal
    """
    height = corrected - np.float32(model.offset)
    if model.has_foci or model.stain_range:
        height = _limit_foci(height, raster, model)
    steps = compute_grid_steps(model, raster.spacing)
    grid = subsample_grid(height, steps)
    grid_spacing = raster.spacing * steps
    peak_width = PEAK_WINDOW * model.diameter
    peaks = ndimage.maximum_filter(grid, compute_window(peak_width, grid_spacing))
    # Averaging the reciprocal keeps a very bright object from suppressing its neighbors.
    gains = 1 / np.maximum(peaks, np.float32(model.min_peak))
    gains = ndimage.uniform_filter(gains, compute_window(peak_width / 2, grid_spacing))
    gains = upsample_grid(gains, steps, height.shape)
    mean = smooth_gaussian(grid, VALLEY_SIGMA * model.diameter / grid_spacing)
    valley_level = VALLEY_RATIO * mean - VALLEY_NOISE * compute_smoothed_noise(model.noise, model.sigma)
    return Signal(height * gains * raster.valid, height, height < upsample_grid(valley_level, steps, height.shape))


def compute_smoothed_noise(noise: float, sigma: float) -> float:
    """Return the standard deviation of white `noise` after a 2D Gaussian filter of `sigma`."""
    return noise / max(2 * math.sqrt(math.pi) * sigma, 1)


def compute_grid_steps(model: ObjectModel, spacing: Array) -> Array:
    """Return the subsampling step of the wide filters on each axis, for a relative `spacing` as in `Raster`."""
    return np.maximum(GRID_STEP * model.diameter / spacing, 1).astype(np.intp)


def compute_alignment(model: ObjectModel, spacing: Array) -> Array:
    """Return the step of the coarsest grid on each axis, which is a multiple of `compute_grid_steps`."""
    steps = compute_grid_steps(model, spacing)
    if model.has_opposite_objects and model.background_width:
        return compute_median_steps(model.background_width, spacing, steps)
    return steps


def compute_support_radius(model: ObjectModel, spacing: Array) -> Array:
    """Return the support radius of the signal on each axis, in pixels, as a multiple of `compute_alignment`."""
    steps = compute_alignment(model, spacing)
    background_radius = 1.5 * (model.background_width or 0)  # Erosion, dilation and box filter: half a width each.
    local_radius = max(0.75 * PEAK_WINDOW, GAUSSIAN_TRUNCATE * VALLEY_SIGMA) * model.diameter
    focus_radius = (FOCUS_WINDOW + PEAK_WINDOW / 2) * model.diameter
    radius = GAUSSIAN_TRUNCATE * model.sigma + background_radius + focus_radius + local_radius
    return (np.ceil(radius / spacing / steps).astype(np.intp) + 5) * steps  # Interpolations, impulses and rounding.


def _limit_foci(height: Array, raster: Raster, model: ObjectModel) -> Array:
    """Clip small, intense spots, which would otherwise set the local maximum and erode the object around them."""
    steps = compute_grid_steps(model, raster.spacing)
    grid_spacing = raster.spacing * steps
    focus_window = compute_window(FOCUS_WINDOW * model.diameter, grid_spacing)
    plateaus = ndimage.grey_opening(subsample_grid(height, steps), focus_window)
    plateaus = ndimage.maximum_filter(plateaus, compute_window(PEAK_WINDOW * model.diameter, grid_spacing))
    plateau_ratio, contrast_ratio = FOCI_CEILING if model.has_foci else STAIN_CEILING
    ceiling = np.maximum(plateau_ratio * plateaus, np.float32(contrast_ratio * model.contrast))
    return np.minimum(height, upsample_grid(ceiling, steps, height.shape))


def _fill_nodata(values: Array, valid: Array) -> Array:
    if valid.all():
        return values
    if not valid.any():
        return np.zeros_like(values)
    return values[tuple(ndimage.distance_transform_edt(~valid, return_distances=False, return_indices=True))]
