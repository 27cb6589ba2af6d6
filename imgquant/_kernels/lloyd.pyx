"""Lloyd's algorithm, with over-relaxation and with sums that are updated only for points that change cluster."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.string cimport memset

from imgquant._kernels.assign cimport BLOCK_SIZE, GROUP_BLOCKS, GROUP_SIZE, assign_group, get_workspace_size, real
from imgquant._kernels.common cimport check_min_size, check_range, check_size, vectorized
from imgquant._kernels.compaction cimport list_flagged

import numpy as np

cdef double OVER_RELAXATION = 1.8  # Stepping past the mean halves the iterations; at 2 the inertia would not decrease.

cdef enum:
    UNASSIGNED = -1
    # After its weighted coordinates, a row of cluster sums has these columns.
    WEIGHT_COLUMN = 0
    SIZE_COLUMN = 1
    EXTRA_COLUMNS = 2

cdef struct Points:  # The arrays are all float or all double.
    const void* planes  # (d, n)
    const void* weights  # (n,)
    void* squared_distances  # (n,)
    int* labels  # (n,)
    Py_ssize_t count, dimensions

cdef struct ChunkResult:
    Py_ssize_t moved_count
    double inertia


cdef inline void add_point(
    const real* point, Py_ssize_t stride, Py_ssize_t dimensions, double weight, double count, double* sums
) noexcept nogil:
    """Add a point to one cluster's sums, or remove it if `weight` and `count` are negative."""
    cdef Py_ssize_t axis
    for axis in range(dimensions):
        sums[axis] += weight * point[axis * stride]
    sums[dimensions + WEIGHT_COLUMN] += weight
    sums[dimensions + SIZE_COLUMN] += count


cdef inline Py_ssize_t move_points(
    const real* planes,
    Py_ssize_t stride,
    Py_ssize_t dimensions,
    const real* weights,
    const int* old_labels,
    const int* new_labels,
    Py_ssize_t count,
    double* sums,
) noexcept nogil:
    """Move each relabeled point with a weight from its old cluster's sums to its new one's, and return their number."""
    cdef int[GROUP_SIZE] has_moved, moved
    cdef Py_ssize_t row_size = dimensions + EXTRA_COLUMNS
    cdef Py_ssize_t i, index, moved_count
    for i in range(count):
        has_moved[i] = (old_labels[i] != new_labels[i]) & (weights[i] != 0)
    moved_count = list_flagged(has_moved, count, moved)
    for index in range(moved_count):
        i = moved[index]
        add_point(planes + i, stride, dimensions, weights[i], 1, sums + new_labels[i] * row_size)
        if old_labels[i] != UNASSIGNED:
            add_point(planes + i, stride, dimensions, -weights[i], -1, sums + old_labels[i] * row_size)
    return moved_count


cdef vectorized update_group(
    const Points* points,
    const real* weights,
    Py_ssize_t start,
    Py_ssize_t count,
    const int* new_labels,
    double* sum_changes,
    ChunkResult* result,
) noexcept nogil:
    """Store the new labels of a group of points, and accumulate the changes of the sums and the inertia."""
    cdef const real* planes = <const real*>points.planes + start
    cdef const real* distances = <const real*>points.squared_distances + start
    cdef int* labels = points.labels + start
    cdef double[BLOCK_SIZE] errors  # Independent partial sums let the loop vectorize without reordering additions.
    cdef Py_ssize_t i, block
    weights += start
    if points.dimensions == 3:  # A constant unrolls the loop over the axes.
        result.moved_count += move_points(planes, points.count, 3, weights, labels, new_labels, count, sum_changes)
    else:
        result.moved_count += move_points(
            planes, points.count, points.dimensions, weights, labels, new_labels, count, sum_changes
        )
    for i in range(count):
        labels[i] = new_labels[i]
    memset(errors, 0, sizeof(errors))
    for block in range(count // BLOCK_SIZE):
        for i in range(BLOCK_SIZE):
            errors[i] += <double>weights[block * BLOCK_SIZE + i] * distances[block * BLOCK_SIZE + i]
    for i in range(BLOCK_SIZE):
        result.inertia += errors[i]


cdef ChunkResult reassign_blocks(
    const Points* points,
    const double* centroids,  # (k, d)
    Py_ssize_t k,
    Py_ssize_t start_block,
    Py_ssize_t stop_block,
    real* workspace,  # Room for the centroids, and then the workspace of `assign_group`.
    double* sum_changes,  # (k, d + 2) out
) noexcept nogil:
    cdef ChunkResult result = ChunkResult(moved_count=0, inertia=0)
    cdef int[GROUP_SIZE] new_labels
    cdef Py_ssize_t dimensions = points.dimensions
    cdef Py_ssize_t start = start_block * BLOCK_SIZE
    cdef Py_ssize_t cluster, axis, block_count
    for cluster in range(k):
        for axis in range(dimensions):
            workspace[axis * k + cluster] = <real>centroids[cluster * dimensions + axis]
    memset(sum_changes, 0, k * (dimensions + EXTRA_COLUMNS) * sizeof(double))
    while start < stop_block * BLOCK_SIZE:
        block_count = min(stop_block - start // BLOCK_SIZE, GROUP_BLOCKS)
        assign_group(
            <const real*>points.planes + start,
            points.count,
            block_count,
            workspace,
            dimensions,
            k,
            NULL if points.labels[start] == UNASSIGNED else points.labels + start,
            workspace + dimensions * k,
            new_labels,
            <real*>points.squared_distances + start,
        )
        update_group(
            points, <const real*>points.weights, start, block_count * BLOCK_SIZE, new_labels, sum_changes, &result
        )
        start += GROUP_SIZE
    return result


cdef const void* get_address(array) except NULL:
    """Return the address of a contiguous array."""
    cdef const unsigned char[::1] array_bytes = array.reshape(-1, copy=False).view(np.uint8)
    return &array_bytes[0]


@cython.final
@cython.auto_pickle(False)
cdef class LloydSolver:
    """The state of one run of Lloyd's algorithm."""

    cdef readonly object centroids  # (k, d) float64
    cdef readonly object labels  # (n,) int32
    cdef readonly object squared_distances  # (n,)
    cdef readonly double inertia
    cdef object planes, weights
    cdef list chunks
    cdef Points points
    cdef Py_ssize_t k, fixed_count, moved_count
    cdef bint is_double
    cdef double[:, ::1] current_centroids
    cdef double[:, ::1] means  # (k, d)
    cdef double[:, ::1] sums  # (k, d + 2)
    cdef double[:, :, ::1] sum_changes  # (chunks, k, d + 2)

    def __init__(
        self,
        planes,  # (d, n) float32 or float64, n a multiple of 64
        weights,  # (n,) of the same dtype
        initial_centroids,  # (k, d)
        Py_ssize_t fixed_count,  # The number of leading centroids that never move.
        list chunks,  # Slices that partition the blocks.
    ):
        dimensions, count = planes.shape
        self.is_double = planes.dtype != np.float32
        dtype = np.float64 if self.is_double else np.float32
        self.planes = np.ascontiguousarray(planes, dtype)
        self.weights = np.ascontiguousarray(weights, dtype)
        self.centroids = np.array(initial_centroids, np.float64, order="C")
        self.current_centroids = self.centroids
        self.k = self.current_centroids.shape[0]
        check_min_size("planes.size", planes.size, 1)
        check_size("planes.shape[1] % 64", count % BLOCK_SIZE, 0)
        check_size("weights.size", weights.size, count)
        check_min_size("initial_centroids.shape[0]", self.k, 1)
        check_size("initial_centroids.shape[1]", self.current_centroids.shape[1], dimensions)
        check_range("fixed_count", fixed_count, 0, self.k)
        self.fixed_count = fixed_count
        self.chunks = chunks
        self.labels = np.empty(count, np.int32)
        self.labels[:] = UNASSIGNED
        self.squared_distances = np.empty(count, dtype)
        self.means = np.empty((self.k, dimensions))
        self.sums = np.zeros((self.k, dimensions + EXTRA_COLUMNS))
        self.sum_changes = np.empty((len(chunks), self.k, dimensions + EXTRA_COLUMNS))
        self.points = Points(
            planes=get_address(self.planes),
            weights=get_address(self.weights),
            squared_distances=<void*>get_address(self.squared_distances),
            labels=<int*>get_address(self.labels),
            count=count,
            dimensions=dimensions,
        )

    def reassign_chunk(self, Py_ssize_t index):
        """Reassign the points of one chunk, and return the number that moved and their inertia."""
        check_range("index", index, 0, len(self.chunks) - 1)
        cdef Py_ssize_t start = self.chunks[index].start
        cdef Py_ssize_t stop = self.chunks[index].stop
        cdef Py_ssize_t dimensions = self.points.dimensions
        cdef double[::1] workspace = np.empty(dimensions * self.k + get_workspace_size(dimensions, self.k))
        cdef const double* centroids = &self.current_centroids[0, 0]
        cdef double* changes = &self.sum_changes[index, 0, 0]
        cdef ChunkResult result
        check_min_size("chunks[index].start", start, 0)
        check_range("chunks[index].stop", stop, 0, self.points.count // BLOCK_SIZE)
        with nogil:
            if self.is_double:
                result = reassign_blocks(&self.points, centroids, self.k, start, stop, &workspace[0], changes)
            else:
                result = reassign_blocks(&self.points, centroids, self.k, start, stop, <float*>&workspace[0], changes)
        return result.moved_count, result.inertia

    cdef void reassign_points(self, map_chunks) except *:
        cdef Py_ssize_t index, cluster, column
        if len(self.chunks) == 1:
            results = [self.reassign_chunk(0)]
        else:
            results = map_chunks(self.reassign_chunk, range(len(self.chunks)))
        self.moved_count = 0
        self.inertia = 0
        # Adding in chunk order makes the sums independent of the thread count.
        for index in range(len(self.chunks)):
            moved_count, inertia = results[index]
            self.moved_count += moved_count
            self.inertia += inertia
            for cluster in range(self.k):
                for column in range(self.sums.shape[1]):
                    self.sums[cluster, column] += self.sum_changes[index, cluster, column]

    cdef double get_cluster_weight(self, Py_ssize_t cluster) noexcept:
        # Incremental updates can leave a rounding residue in the weight of an empty cluster.
        if self.sums[cluster, self.points.dimensions + SIZE_COLUMN] == 0:
            return 0
        return self.sums[cluster, self.points.dimensions + WEIGHT_COLUMN]

    @property
    def cluster_weights(self):
        """The (k,) total weight of each cluster."""
        cdef double[::1] weights = np.empty(self.k)
        cdef Py_ssize_t cluster
        for cluster in range(self.k):
            weights[cluster] = self.get_cluster_weight(cluster)
        return weights.base

    cdef list compute_means(self):
        """Store the mean of each movable cluster, and the centroid of the others. Return the empty movable ones."""
        cdef list empty_clusters = []
        cdef Py_ssize_t cluster, axis
        cdef double weight
        self.means[:, :] = self.current_centroids
        for cluster in range(self.fixed_count, self.k):
            weight = self.get_cluster_weight(cluster)
            if weight == 0:
                empty_clusters.append(cluster)
                continue
            for axis in range(self.points.dimensions):
                self.means[cluster, axis] = self.sums[cluster, axis] / weight
        return empty_clusters

    cdef bint relocate_empty_clusters(self, list empty_clusters) except -1:
        """Move the means of `empty_clusters` to the points with the largest errors, and return whether any moved."""
        errors = self.squared_distances * self.weights
        rank = min(len(empty_clusters), len(errors))
        indices = np.flatnonzero((errors >= np.partition(errors, -rank)[-rank]) & (errors > 0))
        indices = indices[np.argsort(-errors[indices], kind="stable")[:rank]]
        self.means.base[empty_clusters[: len(indices)]] = self.planes[:, indices].T
        return len(indices) > 0

    cdef double compute_gain(self) noexcept:
        """Return the inertia that moving to the means removes: each cluster's weight times its squared step."""
        cdef Py_ssize_t cluster, axis
        cdef double step
        cdef double gain = 0
        for cluster in range(self.k):
            for axis in range(self.points.dimensions):
                step = self.means[cluster, axis] - self.current_centroids[cluster, axis]
                gain += step * step * self.get_cluster_weight(cluster)
        return gain

    cdef void step_past_means(self) noexcept:
        cdef Py_ssize_t cluster, axis
        cdef double step
        for cluster in range(self.k):
            for axis in range(self.points.dimensions):
                step = self.means[cluster, axis] - self.current_centroids[cluster, axis]
                self.current_centroids[cluster, axis] += OVER_RELAXATION * step

    def run(self, Py_ssize_t max_iterations, double tolerance, map_chunks, observer):
        """Iterate until convergence, and return the number of iterations. See `clustering.lloyd.run_lloyd`."""
        cdef Py_ssize_t iteration = 0
        cdef bint relocated, is_over_relaxed
        cdef bint converged = False
        check_min_size("max_iterations", max_iterations, 1)
        while iteration < max_iterations and not converged:
            iteration += 1
            PyErr_CheckSignals()
            self.reassign_points(map_chunks)
            empty_clusters = self.compute_means()
            relocated = len(empty_clusters) > 0 and self.relocate_empty_clusters(empty_clusters)
            if observer is not None:
                observer(self.centroids.copy(), self.labels, self.means.base.copy())
            is_over_relaxed = tolerance > 0 and iteration < max_iterations and not relocated
            converged = self.moved_count == 0 and not relocated
            if is_over_relaxed and self.compute_gain() <= tolerance * self.inertia:
                converged = True
            if is_over_relaxed and not converged:
                self.step_past_means()
            else:
                self.current_centroids[:, :] = self.means
        return iteration
