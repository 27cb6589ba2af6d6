"""EXIF orientations, numbered from 1 to 8."""

import numpy as np

from imgquant.arrays import Array, fill_by_strips

IDENTITY_ORIENTATION = 1
NON_IDENTITY_ORIENTATIONS = range(2, 9)
TRANSPOSING_ORIENTATIONS = (5, 6, 7, 8)
# The flips apply after any transposition.
VERTICAL_FLIP_ORIENTATIONS = (3, 4, 7, 8)
HORIZONTAL_FLIP_ORIENTATIONS = (2, 3, 6, 7)


def apply_orientation(array: Array, orientation: int) -> Array:
    """Return a stored (height, width, ...) array as it is displayed: a contiguous copy, or itself for orientation 1."""
    if orientation == IDENTITY_ORIENTATION:
        return array
    view = array
    if orientation in TRANSPOSING_ORIENTATIONS:
        view = view.swapaxes(0, 1)
    if orientation in VERTICAL_FLIP_ORIENTATIONS:
        view = view[::-1]
    if orientation in HORIZONTAL_FLIP_ORIENTATIONS:
        view = view[:, ::-1]
    return fill_by_strips(np.empty(view.shape, array.dtype), lambda rows: view[rows])
