"""The reduction of an image's bands to one: stain detection, optical density and the projection axis."""

from collections.abc import Sequence

import numpy as np

from imgquant.arrays import Array
from imgquant.clustering.kmeans import kmeans
from imgquant.errors import InputError

type StainRange = tuple[float, float]  # The values of no and of full transmission.

SAMPLE_STEP = 4  # In pixels. Color differences at this lag contain object edges but little shading.
MAX_SAMPLE_COUNT = 5000  # Enough for a covariance matrix.
HEMATOXYLIN_AXIS = (0.98, 0.19, 0.1)  # A unit vector. Hematoxylin absorbs red light, and eosin hardly does.
MIN_STAIN_AXIS = (0.2, 0.4, 0.1)  # Lower bounds of the principal axis; they exclude fluorescence in one band.
MIN_STAIN_TINT = 0.03  # Of the value range; excludes gray images.
STRAY_LIGHT = 0.25  # Added to the transmittance, so that the logarithm does not amplify noise in dark pixels.
COVARIANCE_SHRINKAGE = 0.1  # Regularization of the discriminant, as a fraction of the total variance.
MIN_BACKGROUND_VARIANCE = 0.05  # Added to that total, as a fraction of the squared color difference.


def detect_stain(values: Array) -> StainRange | None:
    """Test whether the darkest tenth of a (height, width, band_count) image is purple or blue, as hematoxylin is.

    Returns
    -------
    tuple of float or None
        The (black, white) levels, which descend if the image is the negative of a stained one. None for no stain.
    """
    if values.shape[-1] != 3:
        return None
    axis = compute_principal_axis(values)
    if np.any(axis < MIN_STAIN_AXIS):
        return None
    colors = _sample_colors(values)
    low, high = np.percentile(colors, (0.1, 99.9)).tolist()
    tint = _measure_purple_tint(colors, axis)
    inverted_tint = _measure_purple_tint(-colors, axis)
    if not 0 < MIN_STAIN_TINT * (high - low) < max(tint, inverted_tint):
        return None
    return (low, high) if tint > inverted_tint else (high, low)


def convert_to_density(values: Array, stain_range: StainRange | None) -> Array:
    """Return the optical density of each band of a stained image, or `values` if `stain_range` is None."""
    if stain_range is None:
        return values
    black, white = stain_range
    transmittance = np.subtract(values, black, dtype=np.float32)
    transmittance /= white - black
    np.maximum(transmittance, 0, out=transmittance)
    transmittance += STRAY_LIGHT
    return np.negative(np.log(transmittance, out=transmittance), out=transmittance)


def project_bands(values: Array, band_weights: Sequence[float]) -> Array:
    """Return the float32 weighted sum over the last axis of `values`, in a fixed order of addition."""
    if values.shape[-1] != len(band_weights):
        raise InputError(f"image.shape[-1]={values.shape[-1]} must equal len(band_weights)={len(band_weights)}")
    band = np.zeros(values.shape[:-1], np.float32)
    for index, weight in enumerate(band_weights):
        band += np.multiply(values[..., index], weight, dtype=np.float32)
    return band


def compute_principal_axis(values: Array) -> Array:
    """Return the first principal axis of local color differences, oriented so that its sum is positive."""
    band_count = values.shape[-1]
    grid = values[::SAMPLE_STEP, ::SAMPLE_STEP].astype(np.float64)
    differences = np.concatenate([np.diff(grid, axis=axis).reshape(-1, band_count) for axis in (0, 1)])
    axis = np.linalg.eigh(differences.T @ differences).eigenvectors[:, -1]
    return axis if axis.sum() >= 0 else -axis


def fit_discriminant(values: Array, axis: Array, difference: Array) -> Array:
    """Return Fisher's discriminant between objects and background, as a unit vector.

    Parameters
    ----------
    values : ndarray of shape (height, width, band_count)
    axis : ndarray of shape (band_count,)
        A direction in which objects are bright. K-means along it selects the background.
    difference : ndarray of shape (band_count,)
        The mean color of objects minus that of their surroundings.
    """
    colors = _sample_colors(values)
    colors = colors[:: len(colors) // MAX_SAMPLE_COUNT | 1]
    clustering = kmeans(colors @ axis, 2)
    background = colors[clustering.labels == clustering.centroids.argmin()]
    covariance = np.cov(background, rowvar=False, bias=True)
    ridge = COVARIANCE_SHRINKAGE * (np.trace(covariance) + MIN_BACKGROUND_VARIANCE * difference @ difference)
    direction = np.linalg.solve(covariance + ridge * np.eye(len(difference)), difference)
    return direction / np.linalg.norm(direction)


def _sample_colors(values: Array) -> Array:
    return values[::SAMPLE_STEP, ::SAMPLE_STEP].reshape(-1, values.shape[-1]).astype(np.float64)


def _measure_purple_tint(colors: Array, axis: Array) -> float:
    brightness = colors @ axis
    red, green, blue = colors[brightness <= np.percentile(brightness, 10)].mean(axis=0)
    return float(min((red + blue) / 2, blue) - green)
