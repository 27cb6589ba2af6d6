"""A saturating intensity curve, which keeps k-means from giving a few very bright objects a separate cluster."""

from typing import NamedTuple

import numpy as np

from imgquant.arrays import Array

NOISE_MULTIPLE = 6  # The initial threshold, in units of the spread between the 5th and 25th percentiles.
CONTRAST_TO_THRESHOLD_RATIO = 3
MIN_FOREGROUND_FRACTION = 0.001
MAX_ITERATIONS = 30


class Knee(NamedTuple):
    """The background level and the median contrast of the objects above it, in the units of the band."""

    background: float
    contrast: float

    @property
    def midpoint(self) -> float:
        """The level halfway between the background and a typical object."""
        return self.background + self.contrast / 2

    def compress_values(self, values: Array) -> Array:
        """Apply a curve that is linear near `background` and saturates at `contrast` from it."""
        offsets = values - self.background
        return self.background + offsets / np.sqrt(np.hypot(1, np.square(offsets / self.contrast)))


def estimate_knee(values: Array) -> Knee | None:
    """Estimate the knee of (n,) values, or return None unless they show bright objects on a darker background.

    The threshold starts above the noise, and rises to a third of the median contrast of the values above it.
    """
    values = np.sort(values.astype(np.float64))
    dark_level = values[len(values) // 20]
    background = values[len(values) // 4]
    threshold = NOISE_MULTIPLE * (background - dark_level)
    for _ in range(MAX_ITERATIONS):
        foreground = values[np.searchsorted(values, background + threshold, "right") :]
        if len(foreground) <= MIN_FOREGROUND_FRACTION * len(values):
            return None
        contrast = foreground[len(foreground) // 2] - background
        if contrast / CONTRAST_TO_THRESHOLD_RATIO <= threshold:
            break
        threshold = contrast / CONTRAST_TO_THRESHOLD_RATIO
    return Knee(float(background), float(contrast))
