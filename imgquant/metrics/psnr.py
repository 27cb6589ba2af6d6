"""Peak signal-to-noise ratio. With alpha, the squared error is the mean of those over black and over white."""

import math

from imgquant._kernels import similarity as kernel
from imgquant.arrays import Array
from imgquant.parallel import thread_map
from imgquant.tiling import split_range

CHUNK_PIXELS = 1 << 20  # Large enough to repay starting a thread.
MAX_PIXEL_ERROR = 3 * 255**2  # The squared error between black and white.


def sum_squared_error(original: Array, result: Array) -> float:
    """Return the squared error of two arrays of packed pixels, in 8-bit levels, summed over pixels and RGB."""
    assert original.shape == result.shape
    flat_original = original.ravel()
    flat_result = result.ravel()
    chunk_errors = thread_map(
        lambda chunk: kernel.sum_squared_error(flat_original[chunk], flat_result[chunk]),
        split_range(original.size, CHUNK_PIXELS),
    )
    return sum(chunk_errors)


def compute_psnr(squared_error: float, pixel_count: int) -> float:
    """Convert the `sum_squared_error` of `pixel_count` pixels to decibels; infinite if the error is 0."""
    if squared_error == 0:
        return math.inf
    return 10 * math.log10(MAX_PIXEL_ERROR * pixel_count / squared_error)
