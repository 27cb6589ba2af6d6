"""Separable convolution and the Euclidean distance transform, for arrays with any number of axes.

A filter along one axis receives the array reshaped to (axes before, that axis, axes after).

References
----------
Felzenszwalb and Huttenlocher, "Distance transforms of sampled functions", Theory of Computing 8, 2012.
"""

from libc.math cimport INFINITY
from libc.stdint cimport uint8_t

from imgquant._kernels.common cimport check_min_size, check_size, vectorized


cdef inline Py_ssize_t reflect_index(Py_ssize_t index, Py_ssize_t size) noexcept nogil:
    while not 0 <= index < size:
        index = -1 - index if index < 0 else 2 * size - 1 - index
    return index


cdef inline void add_taps(
    const float* before, const float* after, float weight, Py_ssize_t count, float* sums
) noexcept nogil:
    cdef Py_ssize_t index
    for index in range(count):
        sums[index] += weight * (before[index] + after[index])


cdef vectorized convolve_line(
    const float* values, const float* weights, Py_ssize_t radius, Py_ssize_t size, Py_ssize_t stride, float* result
) noexcept nogil:
    """Filter (size, stride) `values` along their first axis."""
    cdef Py_ssize_t index, tap, position = 0, count
    while position < size:
        # With a stride of 1, all positions that need no reflection form one contiguous range.
        count = size - 2 * radius if stride == 1 and position == radius and size > 2 * radius else 1
        for index in range(position * stride, (position + count) * stride):
            result[index] = weights[0] * values[index]
        for tap in range(1, radius + 1):
            add_taps(
                values + reflect_index(position - tap, size) * stride,
                values + reflect_index(position + tap, size) * stride,
                weights[tap],
                count * stride,
                result + position * stride,
            )
        position += count


def convolve_axis(const float[:, :, ::1] values, const float[::1] weights, float[:, :, ::1] result):
    """Filter the middle axis with reflected borders. `weights` is a symmetric kernel from its center outward."""
    cdef Py_ssize_t axis, line
    for axis in range(3):
        check_size(f"result.shape[{axis}]", result.shape[axis], values.shape[axis])
    check_min_size("weights.shape[0]", weights.shape[0], 1)
    with nogil:
        for line in range(values.shape[0]):
            convolve_line(
                &values[line, 0, 0], &weights[0], weights.shape[0] - 1, values.shape[1], values.shape[2],
                &result[line, 0, 0],
            )


def sweep_distances(const uint8_t[:, ::1] mask, float pixel_size, float[:, ::1] distances):
    """Set the distance along the first axis to the nearest zero of `mask`. Its first and last rows count as zero."""
    check_size("distances.shape[0]", distances.shape[0], mask.shape[0])
    check_size("distances.shape[1]", distances.shape[1], mask.shape[1])
    check_min_size("mask.shape[0]", mask.shape[0], 1)
    cdef Py_ssize_t row, column, last_row = mask.shape[0] - 1
    with nogil:
        distances[0, :] = 0
        for row in range(1, last_row):
            for column in range(mask.shape[1]):
                distances[row, column] = (distances[row - 1, column] + pixel_size) * (mask[row, column] != 0)
        distances[last_row, :] = 0
        for row in range(last_row - 1, 0, -1):
            for column in range(mask.shape[1]):
                distances[row, column] = min(distances[row, column], distances[row + 1, column] + pixel_size)


cdef void minimize_run(
    float* squares, Py_ssize_t count, Py_ssize_t stride, double squared_size, double[:, ::1] envelope
) noexcept nogil:
    """Replace `count` strided values by the lower envelope of the parabolas that have them as vertices."""
    cdef double* vertices = &envelope[0, 0]
    cdef double* heights = &envelope[1, 0]
    cdef double* starts = &envelope[2, 0]  # The position from which each parabola is the lowest.
    cdef double height, start = 0
    cdef Py_ssize_t position, top = 0
    vertices[0] = 0
    heights[0] = squares[0]
    starts[0] = -INFINITY
    for position in range(1, count):
        height = squares[position * stride]
        while True:
            start = (height - heights[top]) / (squared_size * (position - vertices[top]))
            start = (start + position + vertices[top]) / 2
            if top == 0 or start > starts[top]:
                break
            top -= 1
        top += 1
        vertices[top] = position
        heights[top] = height
        starts[top] = start
    for position in range(count - 1, -1, -1):
        while starts[top] > position:
            top -= 1
        height = heights[top] + squared_size * (position - vertices[top]) * (position - vertices[top])
        squares[position * stride] = <float>height


def extend_distances(double pixel_size, double[:, ::1] envelope, float[:, :, ::1] squares):
    """Extend squared distances to the middle axis, in place. `envelope` is scratch of shape (3, that axis)."""
    check_size("envelope.shape[0]", envelope.shape[0], 3)
    check_size("envelope.shape[1]", envelope.shape[1], squares.shape[1])
    cdef Py_ssize_t line, column, start, position, last = squares.shape[1] - 1
    with nogil:
        for line in range(squares.shape[0]):
            for column in range(squares.shape[2]):
                start = 0
                for position in range(1, last + 1):
                    if squares[line, position, column] > 0 and position < last:
                        continue
                    if position > start + 1:  # No distance crosses a zero, so each run is independent.
                        minimize_run(
                            &squares[line, start, column], position - start + 1, squares.shape[2],
                            pixel_size * pixel_size, envelope,
                        )
                    start = position
