"""Sequential k-means, which updates the centroids after every point.

References
----------
MacQueen, "Some methods for classification and analysis of multivariate observations", 1967.
"""

from collections.abc import Callable

import numpy as np

from imgquant._kernels import macqueen as kernel
from imgquant.arrays import Array
from imgquant.clustering.kmeans import Clustering

MAX_PASSES = 1000
UNASSIGNED = -1

# Receives the pass number (from 1), the point's index, its (k,) distances to the centroids, its previous label
# (-1 if it had none), its new label, and the (k, d) centroids after the update.
type StepObserver = Callable[[int, int, Array, int, int, Array], None]


def run_macqueen(rows: Array, initial_indices: list[int], observer: StepObserver | None = None) -> Clustering:
    """Cluster points sequentially, repeating passes over them until none changes cluster.

    Parameters
    ----------
    rows : ndarray of shape (n, d)
        The points.
    initial_indices : list of int
        The distinct indices of the k points that each start a cluster.
    observer : callable, optional
        Called after each point; see `StepObserver`.

    Returns
    -------
    Clustering
        Its `iterations` is the number of passes.
    """
    rows = np.ascontiguousarray(rows, np.float64)
    clusters = _SequentialClusters(rows, initial_indices)
    for pass_number in range(1, MAX_PASSES + 1):
        if observer:
            moved_count = clusters.run_observed_pass(pass_number, observer)
        else:
            moved_count = clusters.assign_points(slice(None), skip_assigned=pass_number == 1)
        if moved_count == 0:
            break
    inertia = float(np.square(rows - clusters.centroids[clusters.labels]).sum())
    return Clustering(clusters.centroids, clusters.labels, inertia, pass_number)


class _SequentialClusters:
    """The labels, centroids and cluster sizes that the kernel updates in place."""

    def __init__(self, rows: Array, initial_indices: list[int]) -> None:
        k = len(initial_indices)
        self.rows = rows
        self.centroids = rows[initial_indices]
        self.sizes = np.ones(k)
        self.labels = np.full(len(rows), UNASSIGNED, np.int32)
        self.labels[initial_indices] = np.arange(k)
        self.squared_distances = np.empty(k)  # Of the last point that was visited.

    def assign_points(self, points: slice, *, skip_assigned: bool) -> int:
        """Assign a range of points in order, and return the number that changed cluster."""
        return kernel.run_pass(
            self.rows[points], skip_assigned, self.centroids, self.sizes, self.labels[points], self.squared_distances
        )

    def run_observed_pass(self, pass_number: int, observer: StepObserver) -> int:
        """Run one pass, calling `observer` after each point, and return the number that changed cluster."""
        moved_count = 0
        for index in range(len(self.rows)):
            old_label = int(self.labels[index])
            if pass_number == 1 and old_label != UNASSIGNED:
                continue
            moved_count += self.assign_points(slice(index, index + 1), skip_assigned=False)
            new_label = int(self.labels[index])
            observer(pass_number, index, np.sqrt(self.squared_distances), old_label, new_label, self.centroids.copy())
        return moved_count
