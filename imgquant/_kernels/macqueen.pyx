"""The inner loop of sequential k-means.

From MacQueen, "Some methods for classification and analysis of multivariate observations", 1967.
"""

from imgquant._kernels.common cimport check_min_size, check_size


cdef inline Py_ssize_t find_nearest_centroid(
    const double* point,
    const double* centroids,
    Py_ssize_t k,
    Py_ssize_t dimensions,
    Py_ssize_t preferred,  # The cluster that wins a tie.
    double* squared_distances,  # (k,) out
) noexcept nogil:
    cdef Py_ssize_t cluster, axis
    cdef Py_ssize_t nearest = preferred
    cdef double distance, difference
    for cluster in range(k):
        distance = 0
        for axis in range(dimensions):
            difference = point[axis] - centroids[cluster * dimensions + axis]
            distance += difference * difference
        squared_distances[cluster] = distance
    for cluster in range(k):
        if squared_distances[cluster] < squared_distances[nearest]:
            nearest = cluster
    return nearest


def run_pass(
    const double[:, ::1] points,  # (n, d)
    bint skip_assigned,
    double[:, ::1] centroids,  # (k, d) updated
    double[::1] cluster_sizes,  # (k,) updated
    int[::1] labels,  # (n,) updated; -1 for an unassigned point
    double[::1] squared_distances,  # (k,) out: from the last point visited, before it moved a centroid
):
    """Assign the points in order, updating the centroids after each, and return the number that changed cluster."""
    cdef Py_ssize_t k = centroids.shape[0]
    cdef Py_ssize_t dimensions = points.shape[1]
    cdef Py_ssize_t moved_count = 0
    cdef Py_ssize_t i, axis, old_label, new_label
    check_min_size("centroids.shape[0]", k, 1)
    check_size("centroids.shape[1]", centroids.shape[1], dimensions)
    check_size("cluster_sizes.shape[0]", cluster_sizes.shape[0], k)
    check_size("labels.shape[0]", labels.shape[0], points.shape[0])
    check_size("squared_distances.shape[0]", squared_distances.shape[0], k)
    with nogil:
        for i in range(points.shape[0]):
            old_label = labels[i]
            if skip_assigned and old_label >= 0:
                continue
            new_label = find_nearest_centroid(
                &points[i, 0], &centroids[0, 0], k, dimensions, max(old_label, 0), &squared_distances[0]
            )
            if new_label == old_label:
                continue
            if old_label >= 0 and cluster_sizes[old_label] == 1:  # A cluster must not become empty.
                continue
            moved_count += 1
            labels[i] = <int>new_label
            cluster_sizes[new_label] += 1
            for axis in range(dimensions):
                centroids[new_label, axis] += (points[i, axis] - centroids[new_label, axis]) / cluster_sizes[new_label]
            if old_label < 0:
                continue
            cluster_sizes[old_label] -= 1
            for axis in range(dimensions):
                centroids[old_label, axis] -= (points[i, axis] - centroids[old_label, axis]) / cluster_sizes[old_label]
    return moved_count
