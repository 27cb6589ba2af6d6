"""Intensity statistics and convex hulls of all objects of a label map.

The hulls are those of the monotone chain algorithm (Andrew, Information Processing Letters 9, 1979).
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t

from imgquant._kernels.common cimport check_size

ctypedef fused band_value:
    uint8_t
    uint16_t
    double

cpdef enum:
    COUNT
    SUM
    SHIFT  # The object's first value. Subtracting it prevents cancellation in the variance.
    SHIFTED_SUM
    SHIFTED_SQUARE_SUM
    MAXIMUM
    FIELD_COUNT


def accumulate_intensities(
    const band_value[:, :, :] values,  # (h, w, bands)
    const int32_t[:, ::1] labels,  # (h, w); labels outside 1 to n are ignored
    double[:, :, ::1] statistics,  # (n, bands, FIELD_COUNT) updated; zero before the first call
):
    """Add each labeled pixel, in raster order, to the statistics of its object."""
    check_size("labels.shape[0]", labels.shape[0], values.shape[0])
    check_size("labels.shape[1]", labels.shape[1], values.shape[1])
    check_size("statistics.shape[1]", statistics.shape[1], values.shape[2])
    check_size("statistics.shape[2]", statistics.shape[2], FIELD_COUNT)
    cdef Py_ssize_t y, x, band
    with nogil:
        for y in range(labels.shape[0]):
            for x in range(labels.shape[1]):
                if 0 < labels[y, x] <= statistics.shape[0]:
                    for band in range(values.shape[2]):
                        add_value(values[y, x, band], &statistics[labels[y, x] - 1, band, 0])


cdef inline void add_value(double value, double* fields) noexcept nogil:
    if fields[<int>COUNT] == 0:
        fields[<int>SHIFT] = value
        fields[<int>MAXIMUM] = value
    cdef double shifted = value - fields[<int>SHIFT]
    fields[<int>COUNT] += 1
    fields[<int>SUM] += value
    fields[<int>SHIFTED_SUM] += shifted
    fields[<int>SHIFTED_SQUARE_SUM] += shifted * shifted
    fields[<int>MAXIMUM] = max(fields[<int>MAXIMUM], value)


def measure_hulls(
    const int64_t[:, ::1] points,  # (m, 2), grouped by object, and in lexicographic order within each
    const Py_ssize_t[::1] point_counts,  # (n,), each at least 2
    const double[:, :, :] pixel_axes,  # (n, 2, 2); the columns are the physical steps along the two coordinates
    int64_t[:, ::1] hull,  # (2 * max(point_counts), 2) scratch
    double[:, ::1] results,  # (n, 2) out: the hull's area in pixels, and its physical diameter
):
    """Measure the convex hull of each object's points."""
    cdef Py_ssize_t index, vertex_count
    cdef Py_ssize_t start = 0
    check_size("points.shape[1]", points.shape[1], 2)
    check_size("pixel_axes.shape[0]", pixel_axes.shape[0], point_counts.shape[0])
    check_size("pixel_axes.shape[1]", pixel_axes.shape[1], 2)
    check_size("pixel_axes.shape[2]", pixel_axes.shape[2], 2)
    check_size("hull.shape[1]", hull.shape[1], 2)
    check_size("results.shape[0]", results.shape[0], point_counts.shape[0])
    check_size("results.shape[1]", results.shape[1], 2)
    for index in range(point_counts.shape[0]):
        if not 2 <= point_counts[index] <= hull.shape[0] // 2:
            raise ValueError(f"point_counts[{index}]={point_counts[index]} must be from 2 to {hull.shape[0] // 2}")
        start += point_counts[index]
    check_size("points.shape[0]", points.shape[0], start)
    start = 0
    with nogil:
        for index in range(point_counts.shape[0]):
            vertex_count = append_chain(&points[start, 0], 2, point_counts[index], &hull[0, 0])
            start += point_counts[index]
            vertex_count += append_chain(&points[start - 1, 0], -2, point_counts[index], &hull[vertex_count, 0])
            results[index, 0] = compute_polygon_area(&hull[0, 0], vertex_count)
            results[index, 1] = compute_diameter(&hull[0, 0], vertex_count, pixel_axes, index)


cdef inline int64_t compute_cross_product(
    const int64_t* origin, const int64_t* first, const int64_t* second
) noexcept nogil:
    return (first[0] - origin[0]) * (second[1] - origin[1]) - (first[1] - origin[1]) * (second[0] - origin[0])


cdef Py_ssize_t append_chain(const int64_t* points, Py_ssize_t step, Py_ssize_t count, int64_t* chain) noexcept nogil:
    """Store one half of the hull, and return its length without its last vertex, at which the other half starts."""
    cdef Py_ssize_t index
    cdef Py_ssize_t length = 0
    cdef const int64_t* point
    for index in range(count):
        point = points + index * step
        while length >= 2 and compute_cross_product(chain + 2 * (length - 2), chain + 2 * (length - 1), point) <= 0:
            length -= 1
        chain[2 * length] = point[0]
        chain[2 * length + 1] = point[1]
        length += 1
    return length - 1


cdef double compute_polygon_area(const int64_t* vertices, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t index
    cdef int64_t double_area = 0
    for index in range(2, count):
        double_area += compute_cross_product(vertices, vertices + 2 * (index - 1), vertices + 2 * index)
    return double_area / 2.0


cdef double compute_diameter(
    const int64_t* vertices, Py_ssize_t count, const double[:, :, :] pixel_axes, Py_ssize_t index
) noexcept nogil:
    """Compare all pairs. A convex lattice polygon of width w has only O(w ** (2 / 3)) vertices."""
    cdef Py_ssize_t first, second
    cdef double row_step, column_step, u, v
    cdef double max_square = 0
    for first in range(count):
        for second in range(first):
            row_step = vertices[2 * first] - vertices[2 * second]
            column_step = vertices[2 * first + 1] - vertices[2 * second + 1]
            u = pixel_axes[index, 0, 0] * row_step + pixel_axes[index, 0, 1] * column_step
            v = pixel_axes[index, 1, 0] * row_step + pixel_axes[index, 1, 1] * column_step
            max_square = max(max_square, u * u + v * v)
    return sqrt(max_square)
