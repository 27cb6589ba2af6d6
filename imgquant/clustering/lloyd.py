"""Lloyd's algorithm, with optional over-relaxation.

References
----------
Lloyd, "Least squares quantization in PCM", 1982.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from imgquant._kernels import lloyd as kernel
from imgquant.arrays import Array
from imgquant.clustering.samples import Samples, split_blocks
from imgquant.parallel import thread_map

# Receives the centroids before an iteration, the labels, and the centroids after it.
type Observer = Callable[[Array, Array, Array], None]


class LloydResult(NamedTuple):
    """The result of `run_lloyd`. All fields but `centroids` describe the assignment before the last update.

    Attributes
    ----------
    centroids : ndarray of shape (k, d), float64
        The centroids after the last update.
    cluster_weights : ndarray of shape (k,), float64
        The total weight of each cluster.
    labels : ndarray of shape (padded_size,), int32
        The cluster of each sample.
    squared_distances : ndarray of shape (padded_size,)
        The squared distance from each sample to its cluster's centroid.
    inertia : float
        The weighted sum of `squared_distances`.
    iteration_count : int
        The number of iterations that were run.
    """

    centroids: Array
    cluster_weights: Array
    labels: Array
    squared_distances: Array
    inertia: float
    iteration_count: int


def run_lloyd(
    samples: Samples,
    initial_centroids: Array,
    max_iterations: int,
    *,
    tolerance: float = 0.0,
    fixed_count: int = 0,
    observer: Observer | None = None,
) -> LloydResult:
    """Alternate between assigning samples to centroids and moving the centroids to their clusters' means.

    Parameters
    ----------
    samples : Samples
        The weighted samples.
    initial_centroids : ndarray of shape (k, d)
        The starting centroids, which are not modified.
    max_iterations : int
        The most iterations to run; at least 1.
    tolerance : float, default 0
        If 0, updates are exact and stop when no sample changes cluster. Otherwise they are over-relaxed, and
        also stop when an update would remove at most this fraction of the inertia.
    fixed_count : int, default 0
        The number of leading centroids that never move.
    observer : callable, optional
        Called in each iteration with the current centroids, the labels and the clusters' means.

    Returns
    -------
    LloydResult
        The centroids and the last assignment.
    """

    def observe_unpadded(centroids: Array, labels: Array, means: Array) -> None:
        assert observer is not None
        observer(centroids, labels[: samples.size], means)

    chunks = split_blocks(samples.planes)
    solver = kernel.LloydSolver(samples.planes, samples.weights, initial_centroids, fixed_count, chunks)
    iteration_count = solver.run(max_iterations, tolerance, thread_map, observe_unpadded if observer else None)
    return LloydResult(
        solver.centroids,
        solver.cluster_weights,
        solver.labels,
        solver.squared_distances,
        solver.inertia,
        iteration_count,
    )


def compute_inertia(squared_distances: Array, weights: Array) -> float:
    """Return the weighted sum of squared distances, accumulated in float64."""
    return float((squared_distances * weights).sum(dtype=np.float64))
