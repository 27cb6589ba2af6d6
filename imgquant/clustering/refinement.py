"""Escape local minima of k-means by adding centroids where the error is largest and merging the most redundant.

References
----------
Fritzke, "Breathing k-means", 2020.
Ward, "Hierarchical grouping to optimize an objective function", 1963.
"""

import numpy as np

from imgquant._kernels import refine as kernel
from imgquant.arrays import Array
from imgquant.clustering.lloyd import LloydResult, run_lloyd
from imgquant.clustering.samples import Samples

# The enlarged solution only has to reveal which centroids are redundant, so it is fitted coarsely.
EXPANDED_MAX_ITERATIONS = 6
EXPANDED_TOLERANCE = 2e-3
MERGED_MAX_ITERATIONS = 30
MERGED_TOLERANCE = 1e-4

CENTROIDS_PER_ADDITION = 6  # The first iteration adds one centroid for each six that can move,
MIN_INITIAL_ADDITIONS = 3  # and at least this many.
MAX_PROGRESS_RATIO = 0.999  # After an iteration that leaves more of the inertia than this, fewer are added.
RESTART_ADDITIONS = 4  # The number that is added again once it has fallen to zero.

SEED_MODULUS = 2**20  # Keeps the fractional part of a multiple of the golden ratio precise.
SEED_STRIDE = 7  # The number of terms of the golden-ratio sequence between consecutive seeds.


def refine_centroids(
    samples: Samples, result: LloydResult, iteration_count: int, *, fixed_count: int = 0, seed: int = 0
) -> LloydResult:
    """Search for a solution with the same number of centroids and a lower inertia.

    Each iteration adds centroids, runs Lloyd's algorithm, merges back to k centroids and runs it again.

    Parameters
    ----------
    samples : Samples
        The weighted samples.
    result : LloydResult
        The solution to improve.
    iteration_count : int
        The number of attempts.
    fixed_count : int, default 0
        The number of leading centroids that never move.
    seed : int, default 0
        Selects the samples at which centroids are added.

    Returns
    -------
    LloydResult
        The best solution, which is `result` itself if no attempt improved on it.
    """
    k = len(result.centroids)
    movable_count = k - fixed_count
    added_count = max(movable_count // CENTROIDS_PER_ADDITION, min(movable_count, MIN_INITIAL_ADDITIONS))
    best = result
    for iteration in range(iteration_count):
        if added_count == 0 or best.inertia == 0:
            break
        added_centroids = _draw_new_centroids(samples, best, added_count, seed + iteration)
        centroids = np.concatenate([best.centroids, added_centroids])
        expanded = run_lloyd(
            samples, centroids, EXPANDED_MAX_ITERATIONS, tolerance=EXPANDED_TOLERANCE, fixed_count=fixed_count
        )
        centroids = merge_centroids(expanded.centroids, expanded.cluster_weights, k, fixed_count)
        candidate = run_lloyd(
            samples, centroids, MERGED_MAX_ITERATIONS, tolerance=MERGED_TOLERANCE, fixed_count=fixed_count
        )
        if candidate.inertia > best.inertia * MAX_PROGRESS_RATIO:
            added_count = added_count * 2 // 3
            if added_count == 0:
                added_count = min(movable_count, RESTART_ADDITIONS)
        if candidate.inertia < best.inertia:
            best = candidate
    return best


def merge_centroids(centroids: Array, cluster_weights: Array, k: int, fixed_count: int = 0) -> Array:
    """Merge the pairs of clusters whose union adds the least inertia (Ward's criterion) until `k` remain.

    Parameters
    ----------
    centroids : ndarray of shape (m, d)
        The centroids, which are not modified.
    cluster_weights : ndarray of shape (m,)
        The total weight of each cluster.
    k : int
        The number of centroids to keep.
    fixed_count : int, default 0
        The number of leading centroids that are neither moved nor removed.

    Returns
    -------
    ndarray of shape (min(m, k), d)
        The remaining centroids, in their original order.
    """
    return kernel.merge_centroids(centroids, cluster_weights, k, fixed_count)


def _draw_new_centroids(samples: Samples, result: LloydResult, count: int, seed: int) -> Array:
    """Draw one sample, in proportion to its error, from each of the `count` clusters with the largest inertia."""
    k = len(result.centroids)
    first_term = seed % SEED_MODULUS * SEED_STRIDE + 1
    indices = kernel.draw_samples(
        samples.weights, result.squared_distances, result.labels, k, min(count, k), first_term
    )
    return samples.planes[:, indices].T
