"""Data sets and a reference distance computation for the clustering tests."""

import numpy as np

from imgquant.clustering.samples import Samples

TEXTBOOK_POINTS = np.array([[2, 10], [2, 5], [8, 4], [5, 8], [7, 5], [6, 4], [1, 2], [4, 9]])

# Six tight groups, 10 apart, and centroids from which Lloyd's algorithm cannot reach them.
SIX_GROUPS = (np.arange(6).repeat(50) * 10 + np.tile(np.linspace(-1, 1, 50), 6))[:, None]
LOCAL_MINIMUM = np.array([[-0.5], [0.5], [9.5], [10.5], [25], [45]])


def make_blobs(point_count=2000, dimensions=3, blob_count=12, seed=0):
    rng = np.random.default_rng(seed)
    centers = rng.normal(size=(blob_count, dimensions)) * 3
    return centers[rng.integers(blob_count, size=point_count)] + rng.normal(size=(point_count, dimensions))


def make_samples(points, weights=1.0):
    return Samples.from_planes(np.asarray(points, np.float64).T, weights)


def compute_reference_distances(points, centroids):
    return np.square(points[:, None] - centroids).sum(axis=2)
