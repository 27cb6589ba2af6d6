"""Tests for images that consist of two intensity levels, such as masks and drawings."""

import numpy as np
lazy from scipy import ndimage

from imgquant.arrays import Array

SAMPLE_COUNT = 60_000
GAP_WIDTH = 0.25  # The central fraction of the range of values that lies between two levels.
STEP_PERCENTILES = (0.5, 99.5)
MIN_RUN_LENGTH = 3  # In pixels. Photon counts also have gaps, but their runs are shorter.
MIN_DIFFERENCE_RATIO = 1.8  # The variance of differences of white noise is twice that of its values.
MAX_GAP_RATIO = 0.15  # Of the pixels of the rarer level. A linear gradient has 0.5, and noise has more.


def has_step_edges(values: Array, valid: Array | None) -> bool:
    """Return whether (..., width, bands) `values` are solid shapes, with no value between their two levels."""
    samples = _sample_rows(values, valid)
    if not len(samples):
        return False
    low, high = np.percentile(samples, STEP_PERCENTILES)
    if _compute_gap_ratio(samples, low, high) == 0:
        return True
    # Shapes that are too rare for the percentiles must lie on plain noise, or they could be debris beside dim objects.
    background = samples[(samples >= low) & (samples <= high)]
    is_white_noise = len(background) > 1 and np.diff(background).var() >= MIN_DIFFERENCE_RATIO * background.var()
    return bool(is_white_noise) and _compute_gap_ratio(samples, samples.min(), samples.max()) == 0


def has_two_levels(values: Array, valid: Array | None, polarity: str | None) -> bool:
    """Return whether few `values` lie between two levels, of which the rarer is on the side of `polarity`, if given."""
    samples = _sample_rows(values, valid)
    if not len(samples):
        return False
    samples = ndimage.median_filter(samples, 3, mode="mirror")  # A hot pixel is not a level.
    low = samples.min()
    high = samples.max()
    rare_side = "bright" if np.median(samples) < (low + high) / 2 else "dark"
    return polarity in (None, rare_side) and _compute_gap_ratio(samples, low, high) <= MAX_GAP_RATIO


def _sample_rows(values: Array, valid: Array | None) -> Array:
    """Return the mean of the bands at the valid pixels of evenly spaced rows, in raster order."""
    values = values.reshape(-1, *values.shape[-2:])
    valid = None if valid is None else valid.reshape(values.shape[:2])
    rows = slice(None, None, 1 + values[..., 0].size // (SAMPLE_COUNT + 1))
    pixels = values[rows].reshape(-1, values.shape[2]) if valid is None else values[rows][valid[rows]]
    sums: Array = np.einsum("ij->i", pixels, dtype=np.float64)  # Faster than `sum` on a short axis.
    return sums / pixels.shape[1]


def _compute_gap_ratio(samples: Array, low: float, high: float) -> float:
    """Return the count of samples in the gap over that of the rarer level, or infinity if the runs are too short."""
    middle = (low + high) / 2
    is_high = samples > middle
    rare_count = min(np.count_nonzero(is_high), np.count_nonzero(~is_high))
    run_count = np.count_nonzero(is_high[1:] != is_high[:-1]) / 2
    if low == high or not rare_count or rare_count < MIN_RUN_LENGTH * run_count:
        return np.inf
    return float(np.count_nonzero(np.abs(samples - middle) < GAP_WIDTH / 2 * (high - low)) / rare_count)
