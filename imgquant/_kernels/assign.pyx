"""Exact nearest-centroid assignment.

Points are processed in blocks of 64. Centroids that cannot be nearest to any point of a bounding box are pruned,
first for a group of blocks and then for each block. The remaining candidates are compared with all 64 points at
once. The result is correct for any order of the points, and pruning is most effective when consecutive points
are close.

The dominance test is that of Kanungo et al., "An efficient k-means clustering algorithm: analysis and
implementation", 2002.
"""

from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX
from libc.string cimport memcpy

from imgquant._kernels.common cimport check_min_size, check_range, check_size, vectorized
from imgquant._kernels.compaction cimport list_flagged
from imgquant._kernels.hints cimport keep_scalar

import numpy as np

cdef enum:
    MAX_PRUNED_DIMENSIONS = 8  # In more dimensions a bounding box is too loose to exclude a centroid.
    # With fewer centroids than these, each step costs more than it saves.
    MIN_PRUNED_CENTROIDS = 9
    MIN_GROUP_PRUNED_CENTROIDS = 48
    MIN_HINTED_CENTROIDS = 48
    INDEX_MASK = 4095  # The low bits of a sort key, which hold a centroid's index.

cdef enum:  # Offsets into the bounds of a set of points.
    LOW = 0  # The minimum on each axis.
    HIGH = MAX_PRUNED_DIMENSIONS
    MAX_DISTANCE = 2 * MAX_PRUNED_DIMENSIONS  # An upper bound on each point's squared distance, or -1 if unknown.
    BOUNDS_SIZE = MAX_DISTANCE + 1


cdef inline void find_block_range(const real* values, real* minimum, real* maximum) noexcept nogil:
    """Find the extremes of 64 values by a 64-16-4-1 reduction tree, which vectorizes without -ffast-math."""
    cdef real[16] low, high
    cdef Py_ssize_t i
    for i in range(16):
        low[i] = min(min(values[i], values[i + 16]), min(values[i + 32], values[i + 48]))
        high[i] = max(max(values[i], values[i + 16]), max(values[i + 32], values[i + 48]))
    for i in range(4):
        low[i] = min(min(low[i], low[i + 4]), min(low[i + 8], low[i + 12]))
        high[i] = max(max(high[i], high[i + 4]), max(high[i + 8], high[i + 12]))
    minimum[0] = min(min(low[0], low[1]), min(low[2], low[3]))
    maximum[0] = max(max(high[0], high[1]), max(high[2], high[3]))


cdef inline int find_approximate_argmin(const real* distances, Py_ssize_t count) noexcept nogil:
    """Return the index of a nearly smallest value among the first 4096 non-negative `distances`."""
    cdef Py_ssize_t index
    cdef float distance
    cdef int bits
    cdef int min_key = INT32_MAX
    # Non-negative floats have the same order as their bit patterns. With the index in place of the
    # low mantissa bits, argmin becomes an integer minimum, which vectorizes.
    for index in range(min(count, INDEX_MASK + 1)):
        distance = <float>distances[index]
        memcpy(&bits, &distance, sizeof(float))
        min_key = min(min_key, (bits & ~INDEX_MASK) | <int>index)
    return min_key & INDEX_MASK


cdef inline real compute_squared_distance(
    const real* point, Py_ssize_t stride, const real* centroid, Py_ssize_t k, Py_ssize_t dimensions
) noexcept nogil:
    cdef real distance = (point[0] - centroid[0]) * (point[0] - centroid[0])
    cdef real difference
    cdef Py_ssize_t axis
    for axis in range(1, dimensions):
        difference = point[axis * stride] - centroid[axis * k]
        distance += difference * difference
    return distance


cdef inline void measure_block(
    const real* block,
    Py_ssize_t stride,
    const real* centroids,
    Py_ssize_t dimensions,
    Py_ssize_t k,
    const int* hints,
    real* bounds,  # out
) noexcept nogil:
    """Find the bounding box of a block, and the largest distance from a point to its hinted centroid."""
    cdef real distance
    cdef real max_distance = -1
    cdef Py_ssize_t i, axis
    for axis in range(dimensions):
        find_block_range(block + axis * stride, &bounds[LOW + axis], &bounds[HIGH + axis])
    if hints:
        for i in range(BLOCK_SIZE):
            distance = compute_squared_distance(block + i, stride, centroids + hints[i], k, dimensions)
            max_distance = max(max_distance, distance)
    bounds[MAX_DISTANCE] = max_distance


cdef inline void extend_bounds(const real* other, Py_ssize_t dimensions, real* bounds) noexcept nogil:
    cdef Py_ssize_t axis
    for axis in range(dimensions):
        bounds[LOW + axis] = min(bounds[LOW + axis], other[LOW + axis])
        bounds[HIGH + axis] = max(bounds[HIGH + axis], other[HIGH + axis])
    bounds[MAX_DISTANCE] = max(bounds[MAX_DISTANCE], other[MAX_DISTANCE])


cdef inline void flag_near_centroids(
    const real* bounds, const real* centroids, Py_ssize_t dimensions, Py_ssize_t k, int* flags
) noexcept nogil:
    """Flag the centroids whose squared distance from the bounding box is at most the upper bound."""
    cdef real rounding_margin = 1.0001  # Rounding error must never prune the nearest centroid.
    cdef real zero = 0
    cdef real coordinate, gap, distance
    cdef Py_ssize_t axis, cluster
    for cluster in range(k):
        distance = 0
        for axis in range(dimensions):
            coordinate = centroids[axis * k + cluster]
            gap = max(max(bounds[LOW + axis] - coordinate, coordinate - bounds[HIGH + axis]), zero)
            distance += gap * gap
        flags[cluster] = distance <= bounds[MAX_DISTANCE] * rounding_margin


cdef inline void flag_undominated_centroids(
    const real* bounds, const real* centroids, Py_ssize_t dimensions, Py_ssize_t k, real* center_distances, int* flags
) noexcept nogil:
    """Flag each centroid unless a reference centroid is nearer at every corner of the bounding box."""
    cdef real[MAX_PRUNED_DIMENSIONS] center, extents, reference
    cdef real rounding_margin = 1.0001  # Rounding error must never prune the nearest centroid.
    cdef real reference_distance, limit, difference
    cdef Py_ssize_t axis, cluster, reference_index
    for axis in range(dimensions):
        center[axis] = (bounds[LOW + axis] + bounds[HIGH + axis]) / 2
        extents[axis] = 2 * max(bounds[HIGH + axis] - center[axis], center[axis] - bounds[LOW + axis])
    for cluster in range(k):
        center_distances[cluster] = compute_squared_distance(&center[0], 1, centroids + cluster, k, dimensions)

    # Any reference is valid, and the one nearest to the center prunes the most.
    reference_index = find_approximate_argmin(center_distances, k)
    reference_distance = center_distances[reference_index]
    for axis in range(dimensions):
        reference[axis] = centroids[axis * k + reference_index]
    for cluster in range(k):
        limit = reference_distance
        for axis in range(dimensions):
            difference = centroids[axis * k + cluster] - reference[axis]
            limit += extents[axis] * max(difference, -difference)
        flags[cluster] = center_distances[cluster] <= limit * rounding_margin


cdef inline Py_ssize_t list_all_centroids(Py_ssize_t k, int* candidates) noexcept nogil:
    cdef Py_ssize_t cluster
    for cluster in range(k):
        candidates[cluster] = <int>cluster
    return k


cdef inline Py_ssize_t select_candidates(
    const real* bounds,
    const real* centroids,
    Py_ssize_t dimensions,
    Py_ssize_t k,
    real* scratch,  # (2 * k,)
    int* candidates,  # (k,) out, ascending
) noexcept nogil:
    """List the centroids that may be nearest to a point within `bounds`, and return their number."""
    cdef int* flags = <int*>(scratch + k)
    if bounds[MAX_DISTANCE] >= 0:
        flag_near_centroids(bounds, centroids, dimensions, k, flags)
    else:
        flag_undominated_centroids(bounds, centroids, dimensions, k, scratch, flags)
    return list_flagged(flags, k, candidates)


cdef inline int update_label(int label, int cluster, bint is_nearer) noexcept nogil:
    """Return `cluster` if `is_nearer`, else `label`, where ``0 <= label <= cluster``."""
    # A negated flag is all ones or all zeros. A conditional expression would compile to a branch.
    return max(label, cluster & -<int>is_nearer)


cdef inline void compare_centroid(
    const real* block,
    Py_ssize_t stride,
    const real* centroid,  # (d,), with `k` elements from one axis to the next
    Py_ssize_t k,
    Py_ssize_t dimensions,
    int label,
    int* labels,
    real* min_distances,
) noexcept nogil:
    """Give `label` to the points of a block that are nearer to `centroid` than `min_distances`."""
    cdef real[BLOCK_SIZE] distances
    cdef real distance, difference
    cdef Py_ssize_t i, axis
    if dimensions == 3 or dimensions == 4:  # The loop over the axes is unrolled, so a distance stays in a register.
        for i in range(BLOCK_SIZE):
            distance = compute_squared_distance(block + i, stride, centroid, k, dimensions)
            labels[i] = update_label(labels[i], label, distance < min_distances[i])
            min_distances[i] = min(min_distances[i], distance)
        return
    for i in range(BLOCK_SIZE):
        distances[i] = 0
    for axis in range(dimensions):
        for i in range(BLOCK_SIZE):
            difference = block[axis * stride + i] - centroid[axis * k]
            distances[i] += difference * difference
    for i in range(BLOCK_SIZE):
        labels[i] = update_label(labels[i], label, distances[i] < min_distances[i])
        min_distances[i] = min(min_distances[i], distances[i])


cdef inline void assign_block(
    const real* block,
    Py_ssize_t stride,
    const real* centroids,  # (d, k)
    const int* centroid_labels,  # (k,) ascending
    Py_ssize_t dimensions,
    Py_ssize_t k,
    const int* candidates,
    Py_ssize_t candidate_count,
    int* labels,  # (64,) out
    real* squared_distances,  # (64,) out
) noexcept nogil:
    # Local arrays cannot alias the inputs, so the loops over them vectorize without run-time checks.
    cdef real[BLOCK_SIZE] min_distances
    cdef int[BLOCK_SIZE] nearest
    cdef Py_ssize_t i, index
    for i in range(BLOCK_SIZE):
        min_distances[i] = INFINITY
        nearest[i] = 0
    for i in range(candidate_count):
        index = candidates[i]
        compare_centroid(
            block, stride, centroids + index, k, dimensions, centroid_labels[index], nearest, &min_distances[0]
        )
    for i in range(BLOCK_SIZE):
        labels[i] = nearest[i]
    for i in range(BLOCK_SIZE):
        squared_distances[i] = min_distances[i]


cdef inline void gather_centroids(
    const real* centroids, Py_ssize_t dimensions, Py_ssize_t k, const int* indices, Py_ssize_t count, real* subset
) noexcept nogil:
    cdef Py_ssize_t i, axis
    for i in range(count):
        keep_scalar()
        for axis in range(dimensions):
            subset[axis * count + i] = centroids[axis * k + indices[i]]


cdef inline void prune_and_assign(
    const real* points,
    Py_ssize_t stride,
    Py_ssize_t block_count,
    const real* centroids,
    Py_ssize_t dimensions,
    Py_ssize_t k,
    const int* hints,
    real* workspace,
    int* labels,
    real* squared_distances,
) noexcept nogil:
    cdef real[GROUP_BLOCKS][BOUNDS_SIZE] bounds
    cdef real[BOUNDS_SIZE] group_bounds
    cdef int* subset_labels = <int*>workspace
    cdef int* candidates = <int*>(workspace + k)
    cdef real* scratch = workspace + 2 * k
    cdef real* subset = workspace + 4 * k
    cdef bint is_pruned = dimensions <= MAX_PRUNED_DIMENSIONS and k >= MIN_PRUNED_CENTROIDS
    cdef Py_ssize_t block, start, candidate_count
    cdef Py_ssize_t subset_size
    cdef const int* block_hints

    for block in range(block_count if is_pruned else 0):
        start = block * BLOCK_SIZE
        block_hints = hints + start if hints else NULL
        measure_block(points + start, stride, centroids, dimensions, k, block_hints, &bounds[block][0])
    if is_pruned and block_count > 0 and k >= MIN_GROUP_PRUNED_CENTROIDS:
        memcpy(group_bounds, bounds[0], sizeof(group_bounds))
        for block in range(1, block_count):
            extend_bounds(&bounds[block][0], dimensions, &group_bounds[0])
        subset_size = select_candidates(&group_bounds[0], centroids, dimensions, k, scratch, subset_labels)
        gather_centroids(centroids, dimensions, k, subset_labels, subset_size, subset)
        centroids = subset
    else:
        subset_size = list_all_centroids(k, subset_labels)

    for block in range(block_count):
        start = block * BLOCK_SIZE
        if is_pruned and subset_size > 1:
            candidate_count = select_candidates(
                &bounds[block][0], centroids, dimensions, subset_size, scratch, candidates
            )
        else:
            candidate_count = list_all_centroids(subset_size, candidates)
        assign_block(
            points + start,
            stride,
            centroids,
            subset_labels,
            dimensions,
            subset_size,
            candidates,
            candidate_count,
            labels + start,
            squared_distances + start,
        )


cdef vectorized specialize_dimensions(
    const real* points,
    Py_ssize_t stride,
    Py_ssize_t block_count,
    const real* centroids,
    Py_ssize_t dimensions,
    Py_ssize_t k,
    const int* hints,
    real* workspace,
    int* labels,
    real* distances,
) noexcept nogil:
    """Compile `prune_and_assign` separately for colors without and with alpha."""
    if dimensions == 3:
        prune_and_assign(points, stride, block_count, centroids, 3, k, hints, workspace, labels, distances)
    elif dimensions == 4:
        prune_and_assign(points, stride, block_count, centroids, 4, k, hints, workspace, labels, distances)
    else:
        prune_and_assign(points, stride, block_count, centroids, dimensions, k, hints, workspace, labels, distances)


cdef void assign_group(
    const real* points,  # (d, 64 * block_count), with `stride` elements from one axis to the next
    Py_ssize_t stride,
    Py_ssize_t block_count,  # At most GROUP_BLOCKS.
    const real* centroids,  # (d, k)
    Py_ssize_t dimensions,
    Py_ssize_t k,
    const int* hints,  # A nearby centroid of each point, which improves pruning, or NULL.
    real* workspace,
    int* labels,  # out: the lowest index on a tie
    real* squared_distances,  # out
) noexcept nogil:
    """Find the nearest centroid of each point of a group."""
    if k < MIN_HINTED_CENTROIDS:
        hints = NULL
    specialize_dimensions(
        points, stride, block_count, centroids, dimensions, k, hints, workspace, labels, squared_distances
    )


def assign_labels(
    const real[:, ::1] points,  # (d, n), n a multiple of 64
    const real[:, ::1] centroids,  # (d, k)
    Py_ssize_t start_block,
    Py_ssize_t stop_block,
    int[::1] labels,  # (n,) out: the lowest index on a tie
    real[::1] squared_distances,  # (n,) out
):
    """Find the nearest centroid of each point in a range of blocks."""
    cdef Py_ssize_t dimensions = points.shape[0]
    cdef Py_ssize_t point_count = points.shape[1]
    cdef Py_ssize_t k = centroids.shape[1]
    cdef Py_ssize_t block = start_block
    check_min_size("points.shape[0]", dimensions, 1)
    check_size("centroids.shape[0]", centroids.shape[0], dimensions)
    check_min_size("centroids.shape[1]", k, 1)
    check_min_size("start_block", start_block, 0)
    check_range("stop_block", stop_block, 0, point_count // BLOCK_SIZE)
    check_size("labels.shape[0]", labels.shape[0], point_count)
    check_size("squared_distances.shape[0]", squared_distances.shape[0], point_count)
    cdef real[::1] workspace = np.empty(get_workspace_size(dimensions, k), np.float32 if real is float else np.float64)
    with nogil:
        while block < stop_block:
            assign_group(
                &points[0, block * BLOCK_SIZE],
                point_count,
                min(stop_block - block, GROUP_BLOCKS),
                &centroids[0, 0],
                dimensions,
                k,
                NULL,
                &workspace[0],
                &labels[block * BLOCK_SIZE],
                &squared_distances[block * BLOCK_SIZE],
            )
            block += GROUP_BLOCKS


cdef vectorized compute_distance_row(
    const real* point, const real* planes, Py_ssize_t dimensions, Py_ssize_t count, real* distances
) noexcept nogil:
    cdef Py_ssize_t i, axis
    cdef real coordinate, difference
    for i in range(count):
        distances[i] = 0
    for axis in range(dimensions):
        coordinate = point[axis]
        for i in range(count):
            difference = planes[axis * count + i] - coordinate
            distances[i] += difference * difference


def compute_distance_matrix(
    const real[:, ::1] rows,  # (n, d)
    const real[:, ::1] planes,  # (d, m)
    real[:, ::1] distances,  # (n, m) out
):
    """Compute the squared distance from each point of `rows` to each point of `planes`."""
    cdef Py_ssize_t i
    check_min_size("rows.shape[1]", rows.shape[1], 1)
    check_size("planes.shape[0]", planes.shape[0], rows.shape[1])
    check_min_size("planes.shape[1]", planes.shape[1], 1)
    check_size("distances.shape[0]", distances.shape[0], rows.shape[0])
    check_size("distances.shape[1]", distances.shape[1], planes.shape[1])
    with nogil:
        for i in range(rows.shape[0]):
            compute_distance_row(&rows[i, 0], &planes[0, 0], rows.shape[1], planes.shape[1], &distances[i, 0])
