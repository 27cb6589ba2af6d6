"""Array types, the memory layout that the kernels require, and small array operations."""

from collections.abc import Callable
from typing import Any

import numpy as np
lazy from numpy.typing import DTypeLike, NDArray

from imgquant.parallel import thread_map
from imgquant.tiling import ceil_divide, split_rows

type Array = NDArray[Any]
type Box = tuple[slice, slice]  # Rows, then columns.

BLOCK_SIZE = 64  # The assignment kernel processes this many samples at a time.
CACHE_LINE_BYTES = 64
STRIP_PIXELS = 1 << 18  # Bounds the size of temporary arrays, whatever the size of the image.

# glibc returns freed memory to the system once it exceeds twice the largest block freed so far, and the page faults
# of reallocating it take a third of the time for a small photo. Freeing one untouched block raises that threshold.
HEAP_RETENTION_BYTES = 1 << 24
np.empty(HEAP_RETENTION_BYTES, np.uint8)


def allocate_planes(dimensions: int, count: int, dtype: DTypeLike = np.float32) -> Array:
    """Allocate uninitialized planes for `count` samples.

    Parameters
    ----------
    dimensions : int
        The number of planes, one for each coordinate.
    count : int
        The number of samples.
    dtype : dtype, default float32
        The element type.

    Returns
    -------
    ndarray of shape (dimensions, padded_count)
        `padded_count` is `count` rounded up to a multiple of `BLOCK_SIZE`. The array is aligned to a
        cache line, so that no vector load spans two lines.
    """
    padded_count = ceil_divide(count, BLOCK_SIZE) * BLOCK_SIZE
    byte_count = dimensions * padded_count * np.dtype(dtype).itemsize
    buffer = np.empty(byte_count + CACHE_LINE_BYTES, np.uint8)
    address = buffer.__array_interface__["data"][0]
    start = -address % CACHE_LINE_BYTES
    return buffer[start : start + byte_count].view(dtype).reshape(dimensions, -1)


def downsample_by_two(planes: Array) -> Array:
    """Average each 2x2 cell of (..., h, w) planes, repeating the last row or column of an odd size."""
    for axis in (-2, -1):
        if planes.shape[axis] % 2:
            planes = np.concatenate([planes, planes.take([-1], axis)], axis)
    row_sums = planes[..., ::2, :] + planes[..., 1::2, :]
    return (row_sums[..., ::2] + row_sums[..., 1::2]) / 4


def find_bounding_box(mask: Array) -> Box:
    """Return the bounding box of the true pixels of an (h, w) mask, or the top left pixel if there are none."""
    rows = np.flatnonzero(mask.any(axis=1))
    if len(rows) == 0:
        return slice(0, 1), slice(0, 1)
    row_range = slice(int(rows[0]), int(rows[-1]) + 1)
    columns = np.flatnonzero(mask[row_range].any(axis=0))
    column_range = slice(int(columns[0]), int(columns[-1]) + 1)
    return row_range, column_range


def select_branchless(mask: Array, if_true: Array | np.integer, if_false: Array | np.integer) -> Array:
    """Return ``numpy.where(mask, if_true, if_false)`` for integers, up to ten times faster on an irregular mask."""
    # a ^ (a ^ b) equals b, and a ^ 0 equals a, so no branch can be mispredicted.
    return if_false ^ (if_false ^ if_true) * mask.view(np.uint8)


def fill_by_strips(output: Array, compute_strip: Callable[[slice], Array]) -> Array:
    """Set ``output[rows] = compute_strip(rows)`` for each strip of rows, on threads, and return `output`."""

    def fill_strip(rows: slice) -> None:
        output[rows] = compute_strip(rows)

    thread_map(fill_strip, split_rows(output.shape, STRIP_PIXELS))
    return output
