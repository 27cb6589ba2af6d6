"""Divisive initialization: repeatedly make the principal-axis split that removes the most squared error.

After Wu, "Color quantization by dynamic programming and principal analysis", 1992.

A cluster is a contiguous range of rows. A row has d + 2 columns: the coordinates, the weight, and a scratch
column that holds first the projection on the principal axis and then the side of the planned split.
"""

from cython cimport floating
from libc.math cimport sqrt
from libc.string cimport memcpy

from imgquant._kernels.common cimport check_min_size, check_size

import numpy as np

cdef enum:
    POWER_ITERATIONS = 3  # The axis need only be approximate, because Lloyd's algorithm follows.
    BIN_COUNT = 32  # Thresholds are tried between bins of the projections. A power of two.

cdef double MIN_PROJECTION_RANGE = 1e-150  # The square of a smaller range would approach underflow.


cdef inline double compute_weighted_mean(
    const double* rows, Py_ssize_t row_count, Py_ssize_t dimensions, double* mean
) noexcept nogil:
    """Compute the cluster's `mean`, and return its total weight."""
    cdef const double* row
    cdef Py_ssize_t i, axis
    cdef double total_weight = 0
    for axis in range(dimensions):
        mean[axis] = 0
    for i in range(row_count):
        row = rows + i * (dimensions + 2)
        total_weight += row[dimensions]
        for axis in range(dimensions):
            # Offsets from the first row make the mean of equal points exact.
            mean[axis] += row[dimensions] * (row[axis] - rows[axis])
    for axis in range(dimensions):
        mean[axis] = rows[axis] + mean[axis] / total_weight
    return total_weight


cdef inline const double* find_farthest_row(
    const double* rows, Py_ssize_t row_count, Py_ssize_t dimensions, const double* mean
) noexcept nogil:
    """Return the row that is farthest from `mean`, or NULL if every row equals it."""
    cdef const double* row
    cdef const double* farthest_row = NULL
    cdef Py_ssize_t i, axis
    cdef double distance
    cdef double max_distance = 0
    for i in range(row_count):
        row = rows + i * (dimensions + 2)
        distance = 0
        for axis in range(dimensions):
            distance += (row[axis] - mean[axis]) * (row[axis] - mean[axis])
        if distance > max_distance:
            max_distance = distance
            farthest_row = row
    return farthest_row


cdef inline bint normalize_vector(const double* vector, Py_ssize_t dimensions, double* unit_vector) noexcept nogil:
    """Scale `vector` to unit length. Return False if its length is zero or NaN."""
    cdef Py_ssize_t axis
    cdef double squared_norm = 0
    for axis in range(dimensions):
        squared_norm += vector[axis] * vector[axis]
    if not squared_norm > 0:
        return False
    for axis in range(dimensions):
        unit_vector[axis] = vector[axis] / sqrt(squared_norm)
    return True


cdef inline (double, double) project_rows(
    double* rows,
    Py_ssize_t row_count,
    Py_ssize_t dimensions,
    const double* mean,
    double total_weight,
    const double* direction,
    double* covariance_product,  # (d,) out: the covariance matrix times `direction`
) noexcept nogil:
    """Store each centered row's projection on `direction`, and return the minimum and the maximum."""
    cdef double* row
    cdef Py_ssize_t i, axis
    cdef double projection, weighted_projection
    cdef double minimum = 0
    cdef double maximum = 0
    for axis in range(dimensions):
        covariance_product[axis] = 0
    for i in range(row_count):
        row = rows + i * (dimensions + 2)
        projection = 0
        for axis in range(dimensions):
            projection += (row[axis] - mean[axis]) * direction[axis]
        row[dimensions + 1] = projection
        minimum = min(minimum, projection)
        maximum = max(maximum, projection)
        weighted_projection = projection * (row[dimensions] / total_weight)
        for axis in range(dimensions):
            covariance_product[axis] += weighted_projection * (row[axis] - mean[axis])
    return minimum, maximum


cdef inline (int, double) find_best_threshold(const double* bin_weights, const double* bin_sums) noexcept nogil:
    """Return the last bin below the best threshold, and the between-class sum of squares (Otsu, 1979)."""
    cdef double[BIN_COUNT] upper_gains  # -1 where no weight lies above the threshold.
    cdef double gain
    cdef double weight = 0
    cdef double total = 0
    cdef double best_gain = 0
    cdef int bin_index
    cdef int best_bin = 0
    # Each side is summed separately: subtracting from the total would cancel when one weight dominates.
    for bin_index in range(BIN_COUNT - 1, 0, -1):
        weight += bin_weights[bin_index]
        total += bin_sums[bin_index]
        upper_gains[bin_index - 1] = total * total / weight if weight > 0 else -1
    weight = 0
    total = 0
    for bin_index in range(BIN_COUNT - 1):
        weight += bin_weights[bin_index]
        total += bin_sums[bin_index]
        if weight > 0 and upper_gains[bin_index] >= 0:
            gain = total * total / weight + upper_gains[bin_index]
            if gain > best_gain:
                best_gain = gain
                best_bin = bin_index
    return best_bin, best_gain


cdef inline double threshold_projections(
    double* rows, Py_ssize_t row_count, Py_ssize_t dimensions, double minimum, double maximum
) noexcept nogil:
    """Replace each projection by its signed offset from the best threshold, and return the gain."""
    cdef double[BIN_COUNT] bin_weights, bin_sums
    cdef double* row
    cdef Py_ssize_t i
    cdef int bin_index, best_bin
    cdef double gain
    cdef double bin_scale = 31.99 / (maximum - minimum)  # Just under BIN_COUNT, so the maximum is in the last bin.
    for bin_index in range(BIN_COUNT):
        bin_weights[bin_index] = 0
        bin_sums[bin_index] = 0
    for i in range(row_count):
        row = rows + i * (dimensions + 2)
        # The mask keeps the index in bounds even if a projection is not finite.
        bin_index = <int>((row[dimensions + 1] - minimum) * bin_scale) & (BIN_COUNT - 1)
        bin_weights[bin_index] += row[dimensions]
        bin_sums[bin_index] += row[dimensions] * row[dimensions + 1]
        row[dimensions + 1] = bin_index
    best_bin, gain = find_best_threshold(bin_weights, bin_sums)
    for i in range(row_count):
        row = rows + i * (dimensions + 2)
        row[dimensions + 1] -= best_bin + 0.5
    return gain


cdef inline double find_principal_split(
    double* rows, Py_ssize_t row_count, Py_ssize_t dimensions, double* vectors
) noexcept nogil:
    """Do the work of `plan_split`. `vectors` is (3, d): it receives the mean, and the rest is scratch."""
    cdef double* mean = vectors
    cdef double* direction = vectors + dimensions
    cdef double* next_direction = vectors + 2 * dimensions
    cdef Py_ssize_t axis
    cdef double minimum = 0
    cdef double maximum = 0
    cdef double total_weight = compute_weighted_mean(rows, row_count, dimensions, mean)
    cdef const double* farthest_row = find_farthest_row(rows, row_count, dimensions, mean)
    if farthest_row == NULL:
        return 0
    for axis in range(dimensions):
        next_direction[axis] = farthest_row[axis] - mean[axis]
    for _ in range(POWER_ITERATIONS):
        if not normalize_vector(next_direction, dimensions, direction):
            return 0
        minimum, maximum = project_rows(rows, row_count, dimensions, mean, total_weight, direction, next_direction)
    if not maximum - minimum > MIN_PROJECTION_RANGE:
        return 0
    return threshold_projections(rows, row_count, dimensions, minimum, maximum)


cdef double plan_split(
    double* rows,  # The scratch column becomes negative on one side of the split and positive on the other.
    Py_ssize_t row_count,
    Py_ssize_t dimensions,
    double* scratch,  # (3 * d,)
    double* mean,  # (d,) out
) noexcept nogil:
    """Return the squared error that the best split across the cluster's principal axis removes, or 0."""
    cdef double[3 * 4] color_vectors  # With a constant number of dimensions, these stay in registers.
    cdef double gain
    if dimensions == 3:
        gain = find_principal_split(rows, row_count, 3, color_vectors)
        memcpy(mean, color_vectors, 3 * sizeof(double))
    elif dimensions == 4:
        gain = find_principal_split(rows, row_count, 4, color_vectors)
        memcpy(mean, color_vectors, 4 * sizeof(double))
    else:
        gain = find_principal_split(rows, row_count, dimensions, scratch)
        memcpy(mean, scratch, dimensions * sizeof(double))
    return gain


cdef inline Py_ssize_t partition_rows(double* rows, Py_ssize_t row_count, Py_ssize_t dimensions) noexcept nogil:
    """Move the rows on the negative side of the planned split to the front, and return their number."""
    cdef Py_ssize_t row_size = dimensions + 2
    cdef Py_ssize_t left = 0
    cdef Py_ssize_t right = row_count
    cdef Py_ssize_t column
    cdef double* left_row
    cdef double* right_row
    while left < right:
        left_row = rows + left * row_size
        right_row = rows + (right - 1) * row_size
        if left_row[dimensions + 1] < 0:
            left += 1
        elif right_row[dimensions + 1] > 0:
            right -= 1
        else:
            right -= 1
            for column in range(row_size):
                left_row[column], right_row[column] = right_row[column], left_row[column]
    return left


cdef Py_ssize_t copy_weighted_rows(
    const floating[:, :] planes, const floating[:] weights, double[:, ::1] rows
) noexcept nogil:
    """Copy the points that have a weight to `rows`, and return their number."""
    cdef Py_ssize_t dimensions = planes.shape[0]
    cdef Py_ssize_t row_count = 0
    cdef Py_ssize_t i, axis
    for i in range(planes.shape[1]):
        for axis in range(dimensions):
            rows[row_count, axis] = planes[axis, i]
        rows[row_count, dimensions] = weights[i]
        row_count += weights[i] != 0
    return row_count


def split_clusters(
    const floating[:, :] planes,  # (d, n)
    const floating[:] weights,  # (n,) non-negative
    Py_ssize_t k,
):
    """Split the points into k clusters, or fewer if fewer are distinct, and return the (k, d) float64 means."""
    check_min_size("k", k, 1)
    check_size("weights.shape[0]", weights.shape[0], planes.shape[1])
    cdef double[:, ::1] rows = np.empty((planes.shape[1], planes.shape[0] + 2))
    cdef Py_ssize_t row_count = copy_weighted_rows(planes, weights, rows)
    check_min_size("count_nonzero(weights)", row_count, 1)
    means = np.empty((min(k, row_count), planes.shape[0]))
    return means[: split_rows(rows[:row_count], means)]


cdef Py_ssize_t split_rows(double[:, ::1] rows, double[:, ::1] means) except -1:
    """Reorder the rows into at most ``len(means)`` clusters, store their means, and return their number."""
    cdef Py_ssize_t k = means.shape[0]
    cdef Py_ssize_t dimensions = means.shape[1]
    cdef Py_ssize_t[:, ::1] ranges = np.empty((k, 2), np.intp)  # Each cluster's first row and row count.
    cdef double[::1] gains = np.empty(k)
    cdef double[::1] scratch = np.empty(3 * dimensions)
    cdef Py_ssize_t cluster_count = 1
    cdef Py_ssize_t best = 0
    cdef Py_ssize_t cluster, start, left_count, right_count
    with nogil:
        ranges[0, 0] = 0
        ranges[0, 1] = rows.shape[0]
        gains[0] = plan_split(&rows[0, 0], rows.shape[0], dimensions, &scratch[0], &means[0, 0])
        while cluster_count < k:
            for cluster in range(cluster_count):
                if gains[cluster] > gains[best]:
                    best = cluster
            if not gains[best] > 0:
                break
            start = ranges[best, 0]
            left_count = partition_rows(&rows[start, 0], ranges[best, 1], dimensions)
            right_count = ranges[best, 1] - left_count
            if left_count == 0 or right_count == 0:
                break
            ranges[best, 1] = left_count
            gains[best] = plan_split(&rows[start, 0], left_count, dimensions, &scratch[0], &means[best, 0])
            ranges[cluster_count, 0] = start + left_count
            ranges[cluster_count, 1] = right_count
            gains[cluster_count] = plan_split(
                &rows[start + left_count, 0], right_count, dimensions, &scratch[0], &means[cluster_count, 0]
            )
            cluster_count += 1
    return cluster_count
