"""Tests of `imgquant.clustering.refinement`."""

import numpy as np
import pytest

from imgquant.clustering.lloyd import run_lloyd
from imgquant.clustering.refinement import merge_centroids, refine_centroids
from tests.clustering.helpers import LOCAL_MINIMUM, SIX_GROUPS, make_samples

SAMPLES = make_samples(SIX_GROUPS)


def test_refinement_moves_one_centroid_to_each_group():
    refined = refine_centroids(SAMPLES, run_lloyd(SAMPLES, LOCAL_MINIMUM, 100), 4)
    assert np.sort(refined.centroids[:, 0]) == pytest.approx([0, 10, 20, 30, 40, 50], abs=0.1)


def test_refinement_keeps_an_optimal_solution():
    optimum = run_lloyd(SAMPLES, np.arange(0.0, 60, 10)[:, None], 100)
    assert refine_centroids(SAMPLES, optimum, 4).inertia == pytest.approx(optimum.inertia)


def test_refinement_does_not_move_fixed_centroids():
    refined = refine_centroids(SAMPLES, run_lloyd(SAMPLES, LOCAL_MINIMUM, 100, fixed_count=2), 4, fixed_count=2)
    assert np.array_equal(refined.centroids[:2], LOCAL_MINIMUM[:2])


def test_merge_chooses_the_cheapest_pair_and_not_the_nearest():
    centroids = np.array([[0.0], [1.0], [10.0], [14.0]])
    merged = merge_centroids(centroids, np.array([1000.0, 1000.0, 3.0, 1.0]), 3)
    assert merged[:, 0] == pytest.approx([0, 1, 11])


def test_merge_into_a_fixed_centroid_does_not_move_it():
    merged = merge_centroids(np.array([[0.0], [1.0], [10.0]]), np.ones(3), 2, 1)
    assert merged[:, 0].tolist() == [0, 10]
