"""The tests that a blob passes at one scale of a difference-of-Gaussians pyramid."""

from libc.math cimport INFINITY, fabsf
from libc.stdint cimport uint8_t

from imgquant._kernels.common cimport check_size, vectorized


cdef vectorized mark_row(const float* center, Py_ssize_t width, float threshold, uint8_t* is_extremum) noexcept nogil:
    cdef Py_ssize_t x
    cdef float above, below, beside
    for x in range(1, width - 1):
        above = max(fabsf(center[x - width - 1]), fabsf(center[x - width]), fabsf(center[x - width + 1]))
        below = max(fabsf(center[x + width - 1]), fabsf(center[x + width]), fabsf(center[x + width + 1]))
        beside = max(fabsf(center[x - 1]), fabsf(center[x + 1]))
        is_extremum[x] = (fabsf(center[x]) >= max(above, below, beside)) & (fabsf(center[x]) > threshold)


def mark_extrema(const float[:, ::1] response, float threshold, uint8_t[:, ::1] is_extremum):
    """Mark the 3x3 maxima of the magnitude of `response` that exceed `threshold`. The border is not written."""
    check_size("is_extremum.shape[0]", is_extremum.shape[0], response.shape[0])
    check_size("is_extremum.shape[1]", is_extremum.shape[1], response.shape[1])
    cdef Py_ssize_t y
    with nogil:
        for y in range(1, response.shape[0] - 1):
            mark_row(&response[y, 0], response.shape[1], threshold, &is_extremum[y, 0])


cdef inline float sample_nearest(const float[:, :] image, Py_ssize_t y, Py_ssize_t x) noexcept nogil:
    return image[min(max(y, 0), image.shape[0] - 1), min(max(x, 0), image.shape[1] - 1)]


def measure_contrasts(
    const float[:, :] image,
    const Py_ssize_t[:, :] centers,
    const float[::1] signs,
    const Py_ssize_t[:, :, ::1] rings,
    float[::1] contrasts,
):
    """Set each center's contrast to the second lowest, over the directions, of its sign times inner minus outer ring.

    `centers` is (2, count), and `rings` holds offsets as (inner or outer, row or column, direction).
    """
    check_size("centers.shape[0]", centers.shape[0], 2)
    check_size("signs.shape[0]", signs.shape[0], centers.shape[1])
    check_size("contrasts.shape[0]", contrasts.shape[0], centers.shape[1])
    check_size("rings.shape[0]", rings.shape[0], 2)
    check_size("rings.shape[1]", rings.shape[1], 2)
    cdef Py_ssize_t index, direction, y, x
    cdef float inner, outer, difference, lowest, second_lowest
    with nogil:
        for index in range(centers.shape[1]):
            y = centers[0, index]
            x = centers[1, index]
            lowest = second_lowest = INFINITY
            for direction in range(rings.shape[2]):
                inner = sample_nearest(image, y + rings[0, 0, direction], x + rings[0, 1, direction])
                outer = sample_nearest(image, y + rings[1, 0, direction], x + rings[1, 1, direction])
                difference = signs[index] * (inner - outer)
                second_lowest = min(second_lowest, max(lowest, difference))
                lowest = min(lowest, difference)
            contrasts[index] = second_lowest
