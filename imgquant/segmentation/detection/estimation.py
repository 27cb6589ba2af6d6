"""Estimation of an `ObjectModel` from one image.

Blobs vote for the polarity, the diameter and the contrast. K-means with k=2 then classifies the normalized signal.
Every statistic is equivariant under an affine change of the values, so offset, gain and inversion have no effect.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from imgquant.arrays import Array
from imgquant.clustering.kmeans import kmeans
from imgquant.segmentation.detection import bands
from imgquant.segmentation.detection.blobs import detect_blobs, estimate_noise, measure_differences, remove_containers
from imgquant.segmentation.detection.filters import remove_impulses
from imgquant.segmentation.detection.foci import contains_foci, detect_parent_blobs
from imgquant.segmentation.detection.model import ObjectModel, ObjectOverrides, Polarity
from imgquant.segmentation.detection.opposites import select_median_width
from imgquant.segmentation.detection.signal import (
    Raster,
    Signal,
    compute_smoothed_noise,
    correct_background,
    normalize_contrast,
)
from imgquant.segmentation.detection.splitting import compute_nominal_area
from imgquant.segmentation.detection.statistics import measure_regions
from imgquant.segmentation.detection.voting import compute_votes, vote_contrast, vote_diameter, vote_sign

MAX_SAMPLE_COUNT = 15_000  # Sets the sampling stride of percentiles and variances.
SIGNAL_LEVELS = 256  # Of the histogram that k-means clusters.
STAIN_PRIOR = 4.0  # Factor on the vote for stained objects, since tissue has unstained gaps.
MIN_AREA = 0.06  # In nominal areas.
MIN_CLASS_DEVIATION = 1e-3  # Keeps the separation of a noiseless image finite.

# Smoothing.
TEXTURE_SIGMA = 0.035  # Smoothing of the texture inside objects, in diameters.
MAX_TEXTURE_SIGMA = 150.0  # In pixels when the noise equals the contrast, so a noiseless outline stays exact.
NOISE_SIGMA = 1.8  # Smoothing in pixels when the noise equals the contrast.
MAX_NOISE_SIGMA = 0.2  # In diameters.
MIN_BLOB_SIGNIFICANCE = 3.0  # An image is empty under this contrast, in standard deviations of the smoothed noise.
MIN_DETECTION_SIGMA = 1.5  # In pixels; the smoothing at which blob contrast is measured in the finest scale.

# Background and normalization.
BACKGROUND_WIDTH = 2.5  # In diameters. The window also covers this many radii of each large, homogeneous blob.
LARGE_BLOB_CONTRAST = 0.6  # Such a blob has this fraction of the typical contrast, and what it encloses has less.
BACKGROUND_RANGE = 1.2  # Values within this many contrasts of the lower percentile are background.
OPPOSITE_RANGE = 0.3  # Values this many contrasts under the median belong to objects of the other polarity.
CLUTTER_PERCENTILES = (5, 75)
MIN_DIVISOR = 0.4  # `ObjectModel.min_peak` on a clean background, in contrasts.
CLUTTER_WEIGHT = 2.0  # It rises by this multiple of the clutter.
MIN_CONTRAST_TO_NOISE = 10.0  # Lower bound of `min_peak`, in standard deviations of the smoothed noise.


class _Band(NamedTuple):
    """A projection of the bands in which objects are bright."""

    weights: Array
    polarity: Polarity
    blobs: Array
    noise: float
    plane: Array
    median_width: float | None  # None unless there are objects of the other polarity.


def fit_raster(raster: Raster, overrides: ObjectOverrides) -> tuple[ObjectModel, Signal | None]:
    """Return the model of `raster`, and its signal under that model, or None if it has no objects."""
    model = _estimate_filters(raster, overrides)
    if not model.contrast:
        return model, None
    corrected = correct_background(raster, model)
    offset, clutter = _measure_background(corrected, raster.valid, model)
    # Dim objects are real on a clean background, but not on a cluttered one.
    min_peak = MIN_DIVISOR * model.contrast + CLUTTER_WEIGHT * clutter
    min_peak = max(min_peak, MIN_CONTRAST_TO_NOISE * compute_smoothed_noise(model.noise, model.sigma))
    model = replace(model, offset=offset, min_peak=min_peak)
    signal = normalize_contrast(corrected, raster, model)
    model = replace(model, centroids=_fit_centroids(signal.values[raster.valid]))
    return _measure_classes(signal, raster, model), signal


def adapt_to_raster(model: ObjectModel, raster: Raster) -> ObjectModel:
    """Return `model` with the `offset`, `edge_gradient` and `separation` of `raster`."""
    if not model.contrast or not raster.valid.any():
        return replace(model, separation=0.0)
    corrected = correct_background(raster, model)
    model = replace(model, offset=_measure_background(corrected, raster.valid, model)[0])
    return _measure_classes(normalize_contrast(corrected, raster, model), raster, model)


def _estimate_filters(raster: Raster, overrides: ObjectOverrides) -> ObjectModel:
    """Estimate the fields that are needed to correct the background."""
    values, valid = _select_plane(raster)
    stain_range = bands.detect_stain(values)
    band = _estimate_band(values, valid, stain_range, overrides)
    if stain_range and band.weights @ bands.HEMATOXYLIN_AXIS < 0:  # The purple is the background, so it is no stain.
        stain_range = None
        band = _estimate_band(values, valid, None, replace(overrides, polarity=band.polarity))
    band = _replace_foci(band, valid, overrides.diameter)
    diameter = overrides.diameter or vote_diameter(band.blobs)
    contrast = vote_contrast(band.blobs, diameter, band.noise)
    sigma = _select_sigma(diameter, band.noise, contrast) if overrides.smooth is None else overrides.smooth
    detection_sigma = max(MAX_NOISE_SIGMA * diameter, MIN_DETECTION_SIGMA)
    if contrast < MIN_BLOB_SIGNIFICANCE * compute_smoothed_noise(band.noise, detection_sigma):
        contrast = 0.0
    background = overrides.background or band.median_width or _select_background_width(band.blobs, diameter, contrast)
    min_area = MIN_AREA * compute_nominal_area(diameter, raster.spacing, raster.valid.shape)
    return ObjectModel(
        band_weights=tuple(band.weights.tolist()),
        polarity=band.polarity,
        diameter=diameter,
        background_width=None if background == "none" else background,
        sigma=sigma,
        noise=band.noise,
        contrast=contrast,
        min_area=min_area if overrides.min_area is None else overrides.min_area,
        max_area=overrides.max_area,
        stain_range=stain_range,
        has_opposite_objects=band.median_width is not None,
        has_foci=contains_foci(band.plane, band.blobs, band.noise),
    )


def _select_plane(raster: Raster) -> tuple[Array, Array]:
    """Return the values and validity of the plane, over the last two spatial axes, with the most structure."""
    planes = raster.values.reshape(-1, *raster.values.shape[-3:])
    masks = raster.valid.reshape(planes.shape[:-1])
    if len(planes) == 1:
        return planes[0], masks[0]
    covariances = [_compute_neighbor_covariance(plane) for plane in planes]
    index = np.argmax(covariances * masks.mean(axis=(1, 2)))
    return planes[index], masks[index]


def _compute_neighbor_covariance(plane: Array) -> float:
    """Return the covariance of consecutive pixels. Unlike the variance, it ignores white noise and hot pixels."""
    pixels = plane.reshape(-1, plane.shape[-1])
    deviations = pixels - pixels.mean(axis=0, dtype=np.float64)
    return max(float(np.sum(deviations[1:] * deviations[:-1])), 0.0) / len(pixels)


def _estimate_band(
    values: Array, valid: Array, stain_range: bands.StainRange | None, overrides: ObjectOverrides
) -> _Band:
    """Detect blobs on an initial axis, select one sign, and refine the axis by the colors of those blobs."""
    values = bands.convert_to_density(values, stain_range)
    axis = np.array(bands.HEMATOXYLIN_AXIS) if stain_range else bands.compute_principal_axis(values)
    bright_sign = -1 if stain_range and stain_range[0] < stain_range[1] else 1  # Density falls with brightness.
    plane, noise = _project_plane(values, valid, axis, overrides)
    blobs = detect_blobs(plane, valid, noise)
    polarity = overrides.polarity
    if polarity is None:
        polarity = "bright" if vote_sign(plane, blobs, STAIN_PRIOR if stain_range else 1) == bright_sign else "dark"
    sign = bright_sign if polarity == "bright" else -bright_sign
    axis = sign * axis
    opposite_blobs = blobs[blobs["sign"] != sign]
    blobs = remove_containers(blobs[blobs["sign"] == sign])
    # The unstained gaps in tissue are not objects.
    median_width = None if stain_range else select_median_width(plane, blobs, opposite_blobs)
    band = _Band(axis, polarity, blobs, noise, sign * plane, median_width)
    if not len(blobs) or len(axis) == 1:
        return band
    difference = np.average(measure_differences(values, blobs), axis=0, weights=compute_votes(blobs))
    if axis @ difference <= 0:  # The rings of a region on the border may lie outside it.
        return band
    weights = bands.fit_discriminant(values, axis, difference)
    gain = weights @ difference / (axis @ difference)
    blobs["contrast"] *= gain
    blobs["nested_contrast"] *= gain
    plane, noise = _project_plane(values, valid, weights, overrides)
    return band._replace(weights=weights, blobs=blobs, noise=noise, plane=plane)


def _project_plane(values: Array, valid: Array, weights: Array, overrides: ObjectOverrides) -> tuple[Array, float]:
    """Return the projection of `values` without impulses and with an arbitrary offset, and its noise."""
    projection = bands.project_bands(values, weights.tolist())
    noise = estimate_noise(projection, valid)
    plane = projection if overrides.smooth == 0 else remove_impulses(projection, noise)
    if np.ptp(plane) < np.ptp(projection):  # The lower bound of the noise depends on the range.
        noise = estimate_noise(plane, valid)
    plane -= (plane.min() + plane.max()) / 2  # Reduces float32 rounding errors under a large offset.
    return plane, noise


def _replace_foci(band: _Band, valid: Array, diameter: float | None) -> _Band:
    """Replace blobs that are foci by the objects that contain them, unless `diameter` is nearer to that of the foci."""
    parents = detect_parent_blobs(band.plane, valid, band.blobs, band.noise)
    if parents is None or (diameter and diameter**2 < vote_diameter(parents) * vote_diameter(band.blobs)):
        return band
    return band._replace(blobs=parents)


def _select_sigma(diameter: float, noise: float, contrast: float) -> float:
    relative_noise = noise / contrast if contrast else 0.0
    texture_sigma = min(TEXTURE_SIGMA * diameter, MAX_TEXTURE_SIGMA * relative_noise)
    noise_sigma = min(NOISE_SIGMA * relative_noise, MAX_NOISE_SIGMA * diameter)
    return max(texture_sigma, noise_sigma)


def _select_background_width(blobs: Array, diameter: float, contrast: float) -> float:
    """Return a width that covers typical objects, and each homogeneous larger blob of comparable contrast."""
    is_homogeneous = blobs["nested_contrast"] < LARGE_BLOB_CONTRAST * blobs["contrast"]
    radii = blobs["radius"][is_homogeneous & (blobs["contrast"] >= LARGE_BLOB_CONTRAST * contrast)]
    return BACKGROUND_WIDTH * float(radii.max(initial=diameter))


def _measure_background(corrected: Array, valid: Array, model: ObjectModel) -> tuple[float, float]:
    """Return the median of the background, and its clutter: the range between `CLUTTER_PERCENTILES`."""
    samples = _sample_pixels(corrected, valid)
    if model.has_opposite_objects:
        samples = samples[samples >= np.median(samples) - OPPOSITE_RANGE * model.contrast]
    low = float(np.percentile(samples, CLUTTER_PERCENTILES[0]))
    level = low if model.background_width is None else max(low, 0)  # Correction undershoots beside large structures.
    background = samples[samples <= level + BACKGROUND_RANGE * model.contrast]
    median, high = np.percentile(background, (50, CLUTTER_PERCENTILES[1])).tolist()
    return median, high - low


def _fit_centroids(values: Array) -> tuple[float, float]:
    """Run k-means on the signal's histogram. Starting from 0 and 1, it does not split the noise around rare objects."""
    counts = np.bincount((values.clip(0, 1) * SIGNAL_LEVELS + 0.5).astype(np.intp), minlength=SIGNAL_LEVELS + 1)
    levels = np.linspace(0, 1, SIGNAL_LEVELS + 1)
    if not counts[levels > 0.5].any() or not counts[levels < 0.5].any():
        return 0.0, 1.0
    centroids = kmeans(levels, weights=counts, init=[[0.0], [1.0]]).centroids
    return float(centroids.min()), float(centroids.max())


def _measure_classes(signal: Signal, raster: Raster, model: ObjectModel) -> ObjectModel:
    """Set `edge_gradient` and `separation`."""
    mask = signal.values > model.threshold
    foreground = _sample_pixels(signal.values, mask)
    background = _sample_pixels(signal.values, raster.valid & ~mask)
    if model.has_opposite_objects:
        background = background[background > -model.threshold / 2]
    if not len(foreground) or not len(background):
        return replace(model, separation=0.0)
    deviation = max(math.sqrt((foreground.var() + background.var()) / 2), MIN_CLASS_DEVIATION)
    separation = float(foreground.mean() - background.mean()) / deviation
    regions = measure_regions(mask.astype(np.int32), signal.values, raster.valid, raster.spacing)
    return replace(model, edge_gradient=float(regions.boundary_gradient[1]), separation=separation)


def _sample_pixels(values: Array, mask: Array) -> Array:
    selected = values[mask]
    return selected[:: len(selected) // MAX_SAMPLE_COUNT | 1]
