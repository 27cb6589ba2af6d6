"""Properties of the k-means functions that `imgquant cluster` depends on."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import imgquant
from imgquant.clustering.macqueen import run_macqueen

problem_sizes = given(row_count=st.integers(3, 80), feature_count=st.integers(1, 4), k=st.integers(1, 3))


@problem_sizes
def test_sequential_centroids_are_cluster_means(row_count, feature_count, k):
    points = np.random.default_rng(row_count).normal(size=(row_count, feature_count))
    result = run_macqueen(points, list(range(k)))
    assert np.allclose(result.centroids, [points[result.labels == label].mean(axis=0) for label in range(k)])


@problem_sizes
def test_observer_does_not_change_sequential_labels(row_count, feature_count, k):
    points = np.random.default_rng(row_count).normal(size=(row_count, feature_count))
    observed_result = run_macqueen(points, list(range(k)), lambda *_: None)
    assert np.array_equal(observed_result.labels, run_macqueen(points, list(range(k))).labels)


def test_masked_array_is_rejected():
    with pytest.raises(imgquant.InputError, match="masked"):
        imgquant.kmeans(np.ma.masked_greater([[1.0], [2.0], [999.0]], 9), 2)
