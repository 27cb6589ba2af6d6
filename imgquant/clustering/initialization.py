"""Initial centroids for k-means.

References
----------
Wu, "Color quantization by dynamic programming and principal analysis", 1992 ("split").
Arthur and Vassilvitskii, "k-means++: the advantages of careful seeding", 2007.
"""

import numpy as np

from imgquant._kernels import split as kernel
from imgquant.arrays import Array
from imgquant.clustering.samples import NearestCentroidSearch, Samples

INIT_METHODS = ("split", "k-means++", "random")

# A larger subsample would hardly change the initial centroids.
BASE_SUBSAMPLE_SIZE = 30_000
SUBSAMPLE_SIZE_PER_CLUSTER = 20
SUBSAMPLE_STRIDE = 2654435761  # A prime near 2**32 / phi, whose multiples scatter evenly modulo the sample count.
OUTLIER_ERROR_RATIO = 2  # An outlier's error exceeds the subsample's largest by this factor.


def initialize_centroids(samples: Samples, k: int, method: str = "split", seed: int = 0) -> Array:
    """Choose initial centroids.

    Parameters
    ----------
    samples : Samples
        The samples, of which at least one has a positive weight.
    k : int
        The number of centroids.
    method : {"split", "k-means++", "random"}, default "split"
        "split" repeatedly divides a cluster across its principal axis, and is deterministic. "k-means++" draws
        samples in proportion to their weighted squared distance from those already drawn, and "random" draws
        distinct samples in proportion to their weight.
    seed : int, default 0
        The seed of the random methods.

    Returns
    -------
    ndarray of shape (k, d), float64
        The centroids. There are fewer than `k` if fewer samples are distinct.
    """
    if method == "split":
        return _split_principal_axes(samples, k)
    return _draw_centroids(samples, k, seed, weight_by_distance=method == "k-means++")


def initialize_from_subsample(samples: Samples, k: int) -> Array:
    """Apply the "split" method to a subsample of a large set, plus its outliers, so that no distant group is missed."""
    subsample_size = BASE_SUBSAMPLE_SIZE + SUBSAMPLE_SIZE_PER_CLUSTER * k
    if samples.size <= subsample_size:
        return _split_principal_axes(samples, k)
    indices = np.arange(subsample_size) * SUBSAMPLE_STRIDE % samples.size
    weights = samples.weights[indices]
    if not weights.any():
        return _split_principal_axes(samples, k)
    centroids = _split_principal_axes(Samples.from_planes(samples.planes[:, indices], weights), k)

    squared_distances = NearestCentroidSearch(samples.planes).assign(centroids).squared_distances
    errors = (squared_distances * samples.weights)[: samples.size]
    outliers = np.flatnonzero(errors > OUTLIER_ERROR_RATIO * errors[indices].max())
    if len(outliers) == 0:
        return centroids

    # The subsample represents the whole set, whereas each outlier represents only itself.
    weights = np.append(weights * (samples.size / subsample_size), samples.weights[outliers])
    indices = np.append(indices, outliers)
    return _split_principal_axes(Samples.from_planes(samples.planes[:, indices], weights), k)


def _split_principal_axes(samples: Samples, k: int) -> Array:
    """Return the means of up to `k` clusters that are made by repeated principal-axis splits."""
    return kernel.split_clusters(samples.planes, samples.weights, k)


def _draw_centroids(samples: Samples, k: int, seed: int, *, weight_by_distance: bool) -> Array:
    """Draw up to `k` distinct samples at random, by weight and optionally by squared distance."""
    rng = np.random.default_rng(seed)
    search = NearestCentroidSearch(samples.planes)
    weights = samples.weights.astype(np.float64)
    min_distances = np.full(len(weights), np.inf)
    draw_weights = weights
    indices: list[int] = []
    for _ in range(k):
        total_weight = draw_weights.sum()
        if not total_weight > 0:
            break
        index = int(rng.choice(len(draw_weights), p=draw_weights / total_weight))
        indices.append(index)
        search.assign(samples.get_rows([index]))
        np.minimum(min_distances, search.squared_distances, out=min_distances)
        draw_weights = weights * min_distances if weight_by_distance else np.where(min_distances > 0, weights, 0)
    return samples.get_rows(indices)
