"""Stored band values as feature vectors."""

from collections.abc import Sequence

import numpy as np

from imgquant.arrays import Array
from imgquant.core.image import Frame, Image

VALUES_SPACE = "values"  # The feature space of stored band values, as opposed to a color space.


def get_band_values(image: Image, frame: Frame) -> Array:
    """Return the (height, width, bands) stored values of a frame, with one band for a grayscale image."""
    return frame.values[..., :1] if image.is_grayscale else frame.values


def extract_band_planes(values: Array, bands: Sequence[int]) -> Array:
    """Convert the 1-based `bands` of (..., band_count) `values` to (len(bands), n) floating-point planes."""
    planes = np.empty((len(bands), *values.shape[:-1]), np.result_type(values.dtype, np.float32))
    for plane, band in zip(planes, bands, strict=True):
        plane[:] = values[..., band - 1]
    return planes.reshape(len(bands), -1)


def compute_valid_mask(frame: Frame, bands: Sequence[int] = ()) -> Array | None:
    """Return the mask of pixels that are visible and finite in `bands` (default all), or None if all are valid."""
    valid = None
    if frame.alpha is not None and not frame.alpha.all():
        valid = frame.alpha > 0
    if frame.values.dtype.kind == "f":
        for band in bands or range(1, frame.values.shape[2] + 1):
            finite = np.isfinite(frame.values[..., band - 1])
            valid = finite if valid is None else valid & finite
    return valid
