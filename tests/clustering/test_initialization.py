"""Tests of `imgquant.clustering.initialization`."""

import numpy as np
import pytest

from imgquant.clustering.initialization import INIT_METHODS, initialize_centroids, initialize_from_subsample
from tests.clustering.helpers import SIX_GROUPS, make_blobs, make_samples


def test_split_finds_the_means_of_separated_groups():
    centroids = initialize_centroids(make_samples(SIX_GROUPS), 6)
    assert np.sort(centroids[:, 0]) == pytest.approx([0, 10, 20, 30, 40, 50], abs=1e-9)


@pytest.mark.parametrize("method", INIT_METHODS)
def test_duplicate_and_weightless_samples_get_no_centroid(method):
    samples = make_samples([[1], [1], [4], [9]], np.array([1, 1, 1, 0]))
    assert sorted(initialize_centroids(samples, 4, method)[:, 0]) == [1, 4]


def test_kmeans_plus_plus_prefers_a_distant_sample():
    points = make_blobs(500)
    points[0] = 1e6
    assert initialize_centroids(make_samples(points), 2, "k-means++").max() == 1e6


def test_outlier_outside_the_subsample_gets_a_centroid():
    points = make_blobs(200_000, blob_count=3)
    points[7] = 3000
    assert initialize_from_subsample(make_samples(points), 4).max() == 3000
