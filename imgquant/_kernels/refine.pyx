"""The steps that add and remove centroids. See clustering/refinement.py for the references."""

from cython cimport floating
from libc.math cimport INFINITY, fmod

from imgquant._kernels.common cimport check_min_size, check_range, check_size, vectorized

import numpy as np

cdef enum:
    LANE_COUNT = 16  # Independent minima let the loop vectorize without -ffast-math.

cdef double WEIGHT_EPSILON = 1e-12  # Gives an empty cluster a finite inverse weight.
cdef double INVERSE_GOLDEN_RATIO = 0.6180339887


def draw_samples(
    const floating[::1] weights,  # (n,)
    const floating[::1] squared_distances,  # (n,)
    const int[::1] labels,  # (n,)
    Py_ssize_t k,
    Py_ssize_t count,
    Py_ssize_t first_term,
):
    """Return a sample's index, drawn in proportion to its error, for each of the `count` clusters with the most error.

    The draws are terms of a golden-ratio sequence, which is evenly distributed.
    """
    cdef Py_ssize_t i, rank, cluster
    check_size("squared_distances.shape[0]", squared_distances.shape[0], weights.shape[0])
    check_size("labels.shape[0]", labels.shape[0], weights.shape[0])
    check_range("count", count, 0, k)
    cdef double[::1] remaining_errors = np.zeros(k)
    cdef Py_ssize_t[::1] drawn_indices = np.zeros(k, np.intp)
    for i in range(labels.shape[0]):
        if not 0 <= labels[i] < k:
            check_range("labels[i]", labels[i], 0, k - 1)
        remaining_errors[labels[i]] += weights[i] * squared_distances[i]
    cdef Py_ssize_t[::1] worst_clusters = np.negative(remaining_errors.base).argsort(kind="stable")
    for rank in range(count):
        remaining_errors[worst_clusters[rank]] *= 1 - fmod((first_term + rank) * INVERSE_GOLDEN_RATIO, 1)
    # Invert each cluster's cumulative error: the drawn sample is the last one that is reached with error remaining.
    for i in range(labels.shape[0]):
        cluster = labels[i]
        if remaining_errors[cluster] > 0:
            drawn_indices[cluster] = i
        remaining_errors[cluster] -= weights[i] * squared_distances[i]
    return drawn_indices.base[worst_clusters.base[:count]]


cdef inline Py_ssize_t find_argmin(const double* values, Py_ssize_t count) noexcept nogil:
    """Return the first index of the minimum."""
    cdef double[LANE_COUNT] minima
    cdef double minimum = INFINITY
    cdef Py_ssize_t i, row
    for i in range(LANE_COUNT):
        minima[i] = INFINITY
    for row in range(count // LANE_COUNT):
        for i in range(LANE_COUNT):
            minima[i] = min(minima[i], values[row * LANE_COUNT + i])
    for i in range(LANE_COUNT):
        minimum = min(minimum, minima[i])
    for i in range(count - count % LANE_COUNT, count):
        minimum = min(minimum, values[i])
    for i in range(count):
        if values[i] == minimum:
            return i
    return 0


cdef vectorized find_cheapest_merge(
    const double* planes,  # (d, m)
    const double* inverse_weights,  # (m,)
    Py_ssize_t dimensions,
    Py_ssize_t count,
    Py_ssize_t source,
    double* costs,  # (m,) out: the increase in inertia from merging `source` with each cluster
    Py_ssize_t* target,  # out
) noexcept nogil:
    cdef Py_ssize_t i, axis
    cdef double coordinate, difference
    cdef double inverse_weight = inverse_weights[source]
    for i in range(count):
        costs[i] = 0
    for axis in range(dimensions):
        coordinate = planes[axis * count + source]
        for i in range(count):
            difference = planes[axis * count + i] - coordinate
            costs[i] += difference * difference
    for i in range(count):
        costs[i] /= inverse_weight + inverse_weights[i]
    costs[source] = INFINITY
    target[0] = find_argmin(costs, count)
    if target[0] == source:  # No cost is finite.
        target[0] = (source + 1) % count


cdef tuple rank_merges(centroids, weights, Py_ssize_t fixed_count):
    """Return the movable clusters by increasing cost of their cheapest merge, and each cluster's merge target."""
    cdef const double[:, ::1] planes = centroids.T.copy()
    cdef Py_ssize_t count = planes.shape[1]
    cdef double[::1] inverse_weights = 1 / weights
    cdef double[::1] costs = np.empty(count)
    cdef double[::1] min_costs = np.empty(count - fixed_count)
    cdef Py_ssize_t[::1] targets = np.empty(count, np.intp)
    cdef Py_ssize_t source
    with nogil:
        for source in range(fixed_count):
            inverse_weights[source] = 0  # A fixed centroid behaves as if its weight were infinite.
        for source in range(fixed_count, count):
            find_cheapest_merge(
                &planes[0, 0], &inverse_weights[0], planes.shape[0], count, source, &costs[0], &targets[source]
            )
            min_costs[source - fixed_count] = costs[targets[source]]
    return fixed_count + min_costs.base.argsort(kind="stable"), targets.base


cdef object merge_disjoint_pairs(
    double[:, ::1] centroids,  # (m, d) updated
    double[::1] weights,  # (m,) updated
    const Py_ssize_t[::1] sources,
    const Py_ssize_t[::1] targets,
    Py_ssize_t max_pairs,
    Py_ssize_t fixed_count,
):
    """Greedily merge the cheapest pairs that share no cluster, and return the mask of the remaining clusters."""
    cdef unsigned char[::1] is_paired = np.zeros(weights.shape[0], np.uint8)
    cdef unsigned char[::1] is_removed = np.zeros(weights.shape[0], np.uint8)
    cdef Py_ssize_t pair_count = 0
    cdef Py_ssize_t rank, source, target, axis
    cdef double offset
    # A pair of mutual nearest neighbors has two ranks, so these ranks contain `max_pairs` different pairs.
    for rank in range(min(2 * max_pairs - 1, sources.shape[0])):
        source = sources[rank]
        target = targets[source]
        if is_paired[source] or is_paired[target] or pair_count == max_pairs:
            continue
        pair_count += 1
        is_paired[source] = True
        is_paired[target] = True
        is_removed[source] = True
        weights[target] += weights[source]
        if target >= fixed_count:
            for axis in range(centroids.shape[1]):
                offset = centroids[source, axis] - centroids[target, axis]
                centroids[target, axis] += offset * weights[source] / weights[target]
    return is_removed.base == 0


def merge_centroids(
    centroids,  # (m, d)
    weights,  # (m,)
    Py_ssize_t k,
    Py_ssize_t fixed_count,
):
    """Merge clusters by Ward's criterion until `k` remain, and return their (k, d) float64 centroids."""
    centroids = np.array(centroids, np.float64, order="C")
    weights = np.asarray(weights, np.float64)
    check_size("weights.shape[0]", len(weights), len(centroids))
    check_min_size("k", k, 1)
    check_range("fixed_count", fixed_count, 0, k)
    while len(centroids) > k:
        weights = weights + WEIGHT_EPSILON
        sources, targets = rank_merges(centroids, weights, fixed_count)
        remains = merge_disjoint_pairs(centroids, weights, sources, targets, len(centroids) - k, fixed_count)
        centroids = centroids[remains]
        weights = weights[remains]
    return centroids
