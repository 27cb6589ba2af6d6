"""Tests of `imgquant.clustering.macqueen`."""

import numpy as np

from imgquant.clustering.macqueen import run_macqueen
from tests.clustering.helpers import compute_reference_distances, make_blobs

POINTS = make_blobs(300)


def test_centroids_are_the_means_of_their_clusters():
    result = run_macqueen(POINTS, [0, 1, 2, 3])
    assert np.allclose(result.centroids, [POINTS[result.labels == cluster].mean(axis=0) for cluster in range(4)])


def test_passes_repeat_until_every_point_has_its_nearest_centroid():
    result = run_macqueen(POINTS, [0, 1, 2, 3])
    assert np.array_equal(result.labels, compute_reference_distances(POINTS, result.centroids).argmin(axis=1))


def test_first_pass_skips_the_initial_points():
    visits = []
    run_macqueen(np.array([[0], [1], [9]]), [0, 2], lambda pass_number, index, *_: visits.append((pass_number, index)))
    assert visits == [(1, 1), (2, 0), (2, 1), (2, 2)]
