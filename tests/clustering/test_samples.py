"""Tests of `imgquant.clustering.samples`."""

import numpy as np
import pytest

from imgquant.clustering.samples import NearestCentroidSearch, compute_squared_distances
from tests.clustering.helpers import TEXTBOOK_POINTS, compute_reference_distances, make_blobs, make_samples


def test_padding_has_no_weight():
    assert make_samples(TEXTBOOK_POINTS).weights.tolist() == [1] * 8 + [0] * 56


def test_get_rows_excludes_the_padding():
    assert np.array_equal(make_samples(TEXTBOOK_POINTS).get_rows(), TEXTBOOK_POINTS)


@pytest.mark.parametrize("dimensions", [1, 3, 4, 9])
@pytest.mark.parametrize("k", [2, 200])
def test_assignment_of_sorted_points_equals_brute_force(dimensions, k):
    # Sorted points give small bounding boxes, so that most centroids are pruned.
    points = np.sort(make_blobs(3000, dimensions), axis=0)
    centroids = make_blobs(k, dimensions, seed=1)
    search = NearestCentroidSearch(make_samples(points).planes).assign(centroids)
    assert np.array_equal(search.labels[:3000], compute_reference_distances(points, centroids).argmin(axis=1))


def test_tie_goes_to_the_lowest_index():
    search = NearestCentroidSearch(make_samples([[0]]).planes).assign(np.array([[5.0], [1.0], [-1.0]]))
    assert search.labels[0] == 1


def test_distance_matrix_equals_brute_force():
    rows = make_blobs(20)
    other_rows = make_blobs(37, seed=1)
    assert np.allclose(compute_squared_distances(rows, other_rows), compute_reference_distances(rows, other_rows))
