"""Tests of `imgquant.clustering.lloyd`."""

import numpy as np
import pytest

from imgquant.clustering.lloyd import run_lloyd
from imgquant.parallel import thread_limit
from tests.clustering.helpers import compute_reference_distances, make_blobs, make_samples

UNIFORM_SAMPLES = make_samples(np.linspace(0, 1, 4000)[:, None])
CLUMPED_CENTROIDS = np.linspace(0, 0.1, 10)[:, None]


def test_over_relaxation_lowers_the_inertia_faster():
    exact = run_lloyd(UNIFORM_SAMPLES, CLUMPED_CENTROIDS, 20)
    over_relaxed = run_lloyd(UNIFORM_SAMPLES, CLUMPED_CENTROIDS, 20, tolerance=1e-9)
    assert over_relaxed.inertia < 0.8 * exact.inertia


def test_larger_tolerance_stops_sooner():
    coarse = run_lloyd(UNIFORM_SAMPLES, CLUMPED_CENTROIDS, 1000, tolerance=1e-2)
    fine = run_lloyd(UNIFORM_SAMPLES, CLUMPED_CENTROIDS, 1000, tolerance=1e-5)
    assert coarse.iteration_count < fine.iteration_count


def test_last_update_is_not_over_relaxed():
    result = run_lloyd(UNIFORM_SAMPLES, np.zeros((1, 1)), 1, tolerance=1e-3)
    assert result.centroids.item() == pytest.approx(0.5)


def test_fixed_centroids_do_not_move_even_if_empty():
    result = run_lloyd(UNIFORM_SAMPLES, np.array([[0.0], [50.0], [0.2]]), 30, tolerance=1e-4, fixed_count=2)
    assert result.centroids[:2, 0].tolist() == [0, 50]


def test_empty_cluster_moves_to_the_sample_with_the_largest_error():
    result = run_lloyd(make_samples([[0], [1], [7]]), np.array([[0.0], [900.0]]), 1)
    assert result.centroids[1, 0] == 7


def test_cluster_weights_are_the_sums_of_the_sample_weights():
    samples = make_samples([[0], [1], [9]], np.array([2, 3, 4]))
    assert run_lloyd(samples, np.array([[0.0], [1.0]]), 10).cluster_weights.tolist() == [5, 4]


@pytest.mark.parametrize("dimensions", [1, 3, 4, 6, 9])
@pytest.mark.parametrize("k", [5, 100])
def test_iterations_equal_the_textbook_algorithm(dimensions, k):
    # Sorted points give small bounding boxes, so that the previous labels prune most centroids.
    points = np.sort(make_blobs(3000, dimensions), axis=0)
    initial_centroids = points[:: 3000 // k]
    expected = initial_centroids
    for _ in range(4):
        labels = compute_reference_distances(points, expected).argmin(axis=1)
        expected = np.array([points[labels == cluster].mean(axis=0) for cluster in range(k)])
    assert run_lloyd(make_samples(points), initial_centroids, 4).centroids == pytest.approx(expected)


def test_inertia_is_that_of_the_last_assignment():
    samples = make_samples([[0], [1], [9]], np.array([2, 3, 4]))
    assert run_lloyd(samples, np.array([[0.0], [7.0]]), 1).inertia == 3 * 1 + 4 * 4


def test_thread_count_does_not_change_the_centroids():
    points = make_blobs(300_000)
    with thread_limit.set(1):
        expected = run_lloyd(make_samples(points), points[:5], 3).centroids
    with thread_limit.set(3):
        assert np.array_equal(run_lloyd(make_samples(points), points[:5], 3).centroids, expected)
