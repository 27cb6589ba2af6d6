"""Removal of hot and dead pixels."""

from libc.math cimport INFINITY, fabsf

from imgquant._kernels.common cimport check_size, vectorized


cdef inline float clamp_impulse(
    const float* above, const float* center, const float* below, Py_ssize_t left, Py_ssize_t x, Py_ssize_t right,
    float min_excess, float spread_weight,
) noexcept nogil:
    cdef float[8] neighbors = [
        above[left], above[x], above[right], center[left], center[right], below[left], below[x], below[right]
    ]
    cdef float highest = -INFINITY, high = -INFINITY, lowest = INFINITY, low = INFINITY
    cdef Py_ssize_t index
    for index in range(8):
        high = max(high, min(highest, neighbors[index]))
        highest = max(highest, neighbors[index])
        low = min(low, max(lowest, neighbors[index]))
        lowest = min(lowest, neighbors[index])
    cdef float margin = max(min_excess, spread_weight * (high - low))
    cdef float value = high if center[x] - high > margin else center[x]
    return low if low - center[x] > margin else value


cdef vectorized clamp_row(
    const float* above, const float* center, const float* below, Py_ssize_t width, float min_excess,
    float spread_weight, float* result,
) noexcept nogil:
    cdef Py_ssize_t x, last = width - 1
    cdef float horizontal, vertical
    result[0] = clamp_impulse(above, center, below, min(1, last), 0, min(1, last), min_excess, spread_weight)
    for x in range(1, last):
        result[x] = center[x]
        # At most one neighbor is near an outlier, so it differs from both neighbors on one axis.
        horizontal = min(fabsf(center[x] - center[x - 1]), fabsf(center[x] - center[x + 1]))
        vertical = min(fabsf(center[x] - above[x]), fabsf(center[x] - below[x]))
        if max(horizontal, vertical) > min_excess:
            result[x] = clamp_impulse(above, center, below, x - 1, x, x + 1, min_excess, spread_weight)
    x = max(last - 1, 0)
    result[last] = clamp_impulse(above, center, below, x, last, x, min_excess, spread_weight)


def clamp_impulses(const float[:, :, ::1] planes, float min_excess, float spread_weight, float[:, :, ::1] result):
    """Clamp each outlier to the range from the second lowest to the second highest of its 8 neighbors in its plane.

    An outlier is outside that range by more than `min_excess`, and by more than `spread_weight` times its width.
    Borders are mirrored.
    """
    cdef Py_ssize_t axis, plane, y, above, below, last = planes.shape[1] - 1
    for axis in range(3):
        check_size(f"result.shape[{axis}]", result.shape[axis], planes.shape[axis])
    if not planes.shape[2]:
        return
    with nogil:
        for plane in range(planes.shape[0]):
            for y in range(last + 1):
                above = y - 1 if y > 0 else min(1, last)
                below = y + 1 if y < last else max(last - 1, 0)
                clamp_row(
                    &planes[plane, above, 0], &planes[plane, y, 0], &planes[plane, below, 0], planes.shape[2],
                    min_excess, spread_weight, &result[plane, y, 0],
                )
