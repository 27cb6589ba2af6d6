"""Scaling of features by their spread, for bands in different units and for texture."""

import numpy as np

from imgquant.arrays import Array
from imgquant.features.extractor import FeatureExtractor

# Reflectance bands of one sensor differ by up to about 10 times in spread and in magnitude.
MIN_UNIT_RATIO = 20
MIN_RELATIVE_COLOR_SPREAD = 0.1  # Of the largest, so that the chroma noise of a gray image is not amplified.


def has_different_units(planes: Array) -> bool:
    """Return whether a band of (d, n) values is far smaller than another in both spread and magnitude.

    A band of integers never counts as small, since it may be an empty channel of the same sensor.
    """
    spreads = planes.std(axis=1, dtype=np.float64)
    magnitudes = np.abs(planes).max(axis=1)
    widest_band = spreads.argmax()
    is_small = (MIN_UNIT_RATIO * spreads < spreads[widest_band]) & (MIN_UNIT_RATIO * magnitudes < magnitudes.max())
    is_fractional = (planes != np.rint(planes)).any(axis=1)
    return bool((is_small & is_fractional & (spreads > 0)).any())


def fit_axis_weights(extractor: FeatureExtractor, planes: Array, weights: Array) -> tuple[float, ...]:
    """Return the inverse of each feature's standard deviation over weighted (d, n) samples, or 1 if it is constant."""
    means = np.average(planes, axis=1, weights=weights)
    spreads = np.sqrt(np.average(np.square(planes - means[:, None]), axis=1, weights=weights))
    if not extractor.uses_bands:
        color_spreads = spreads[: 3 * (1 + len(extractor.filters.texture_scales))]
        np.maximum(color_spreads, MIN_RELATIVE_COLOR_SPREAD * color_spreads.max(), out=color_spreads)
    is_constant = np.ptp(planes, axis=1) == 0
    return tuple((1 / np.where(is_constant, 1, spreads)).tolist())
