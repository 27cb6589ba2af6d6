"""Squared errors between packed pixels, summed over RGB and averaged over black and white backgrounds."""

from libc.stdint cimport uint32_t
from libc.string cimport memset

from imgquant._kernels.common cimport check_min_size, check_size, vectorized

import numpy as np

cdef enum:
    ACCUMULATOR_COUNT = 64  # Independent partial sums let the loop vectorize without reordering additions.


cdef inline int get_centered_level(uint32_t pixel, int shift) noexcept nogil:
    """Return twice the offset from mid-gray of the byte at bit `shift`, from -255 to 255."""
    return 2 * <int>((pixel >> shift) & 255) - 255


cdef vectorized accumulate_squared_errors(
    const uint32_t* original, const uint32_t* result, Py_ssize_t count, double* totals
) noexcept nogil:
    """Add each pixel's squared error to `totals`, with differences in units of 1/510 of a level.

    The mean of the squared errors over black and over white equals the squared error over mid-gray,
    plus the square of half the alpha difference for each channel.
    """
    cdef Py_ssize_t i
    cdef int shift, original_alpha, result_alpha, original_level, result_level
    cdef float difference, error
    for i in range(count):
        original_alpha = original[i] >> 24
        result_alpha = result[i] >> 24
        difference = 255 * (original_alpha - result_alpha)
        error = (difference + difference + difference) * difference
        for shift in range(0, 24, 8):
            original_level = original_alpha * get_centered_level(original[i], shift)
            result_level = result_alpha * get_centered_level(result[i], shift)
            difference = original_level - result_level
            error += difference * difference
        totals[i] += error


cdef double sum_region_errors(
    const uint32_t* original, const uint32_t* result, Py_ssize_t height, Py_ssize_t width, Py_ssize_t stride
) noexcept nogil:
    """Return the squared error of a rectangle whose rows are `stride` pixels apart."""
    cdef double[ACCUMULATOR_COUNT] totals
    cdef double total = 0
    cdef Py_ssize_t i, y, x, batch, count
    memset(totals, 0, sizeof(totals))
    for y in range(height):
        for batch in range((width + ACCUMULATOR_COUNT - 1) // ACCUMULATOR_COUNT):
            x = batch * ACCUMULATOR_COUNT
            count = min(width - x, ACCUMULATOR_COUNT)
            accumulate_squared_errors(original + y * stride + x, result + y * stride + x, count, totals)
    for i in range(ACCUMULATOR_COUNT):
        total += totals[i]
    return total / (510 * 510)


def sum_squared_error(const uint32_t[::1] original, const uint32_t[::1] result):
    """Return the squared error of all pixels."""
    cdef double total
    check_size("result.shape[0]", result.shape[0], original.shape[0])
    with nogil:
        total = sum_region_errors(&original[0], &result[0], 1, original.shape[0], 0) if original.shape[0] else 0
    return total


def sum_tile_errors(
    const uint32_t[:, ::1] original,  # (h, w)
    const uint32_t[:, ::1] result,  # (h, w)
    Py_ssize_t tile_width,
):
    """Return the squared error of each tile of a strip, from left to right."""
    cdef Py_ssize_t height = original.shape[0]
    cdef Py_ssize_t width = original.shape[1]
    cdef Py_ssize_t tile, x
    check_min_size("original.shape[0]", height, 1)
    check_size("result.shape[0]", result.shape[0], height)
    check_size("result.shape[1]", result.shape[1], width)
    check_min_size("tile_width", tile_width, 1)
    cdef double[::1] errors = np.empty((width + tile_width - 1) // tile_width)
    with nogil:
        for tile in range(errors.shape[0]):
            x = tile * tile_width
            errors[tile] = sum_region_errors(&original[0, x], &result[0, x], height, min(width - x, tile_width), width)
    return errors.base
