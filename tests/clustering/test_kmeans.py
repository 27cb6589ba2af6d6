"""Tests of `imgquant.clustering.kmeans`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans

import imgquant
from imgquant.parallel import thread_limit
from tests.clustering.helpers import LOCAL_MINIMUM, SIX_GROUPS, TEXTBOOK_POINTS, compute_reference_distances, make_blobs


def run_reference_lloyd(points, centroids):
    previous_labels = None
    while True:
        labels = compute_reference_distances(points, centroids).argmin(axis=1)
        if np.array_equal(labels, previous_labels):
            return centroids, labels
        centroids = np.array([points[labels == cluster].mean(axis=0) for cluster in range(len(centroids))])
        previous_labels = labels


def test_textbook_example_gives_the_published_result():
    result = imgquant.kmeans(TEXTBOOK_POINTS, k=3, init=TEXTBOOK_POINTS[[0, 3, 6]])
    assert result.labels.tolist() == [0, 2, 1, 0, 1, 1, 2, 0]
    assert result.centroids.round(2).tolist() == [[3.67, 9], [7, 4.33], [1.5, 3.5]]
    assert result.iterations == 4
    assert result.inertia == pytest.approx(43 / 3)


def test_html_representation_shows_the_inertia():
    assert "14.33" in imgquant.kmeans(TEXTBOOK_POINTS, k=3, init=TEXTBOOK_POINTS[[0, 3, 6]])._repr_html_()


@pytest.mark.parametrize("dimensions", [1, 3, 5, 20])
def test_exact_iterations_match_numpy(dimensions):
    points = make_blobs(dimensions=dimensions)
    expected_centroids, expected_labels = run_reference_lloyd(points, points[:12])
    result = imgquant.kmeans(points, init=points[:12])
    assert np.array_equal(result.labels, expected_labels)
    assert np.allclose(result.centroids, expected_centroids)


def test_result_matches_scikit_learn_from_the_same_centroids():
    points = make_blobs()
    weights = np.random.default_rng(1).random(len(points))
    expected = KMeans(20, init=points[:20], n_init=1, tol=0).fit(points, sample_weight=weights)
    result = imgquant.kmeans(points, 20, init=points[:20], weights=weights)
    assert np.array_equal(result.labels, expected.labels_)
    assert result.inertia == pytest.approx(expected.inertia_)


def test_weighted_samples_equal_repeated_samples():
    points = make_blobs(300)
    weights = np.arange(300) % 4
    weighted = imgquant.kmeans(points, init=points[:5], weights=weights)
    repeated = imgquant.kmeans(points.repeat(weights, axis=0), init=points[:5])
    assert np.allclose(weighted.centroids, repeated.centroids)


def test_empty_clusters_are_relocated():
    result = imgquant.kmeans(TEXTBOOK_POINTS, init=[[4, 6], [900, 900], [900, 900]])
    assert len(result.centroids) == 3
    assert np.bincount(result.labels).min() > 0


def test_clusters_that_stay_empty_are_removed():
    assert imgquant.kmeans([0, 0, 5], init=[900, 0, 5]).labels.tolist() == [0, 0, 1]


def test_max_effort_escapes_a_local_minimum():
    assert imgquant.kmeans(SIX_GROUPS, init=LOCAL_MINIMUM).inertia > 5000
    assert imgquant.kmeans(SIX_GROUPS, init=LOCAL_MINIMUM, effort="max").inertia < 110


def test_tiny_distant_group_in_a_large_set_gets_its_own_cluster():
    points = make_blobs(200_000, blob_count=3)
    points[[7, 9]] = 3000
    labels = imgquant.kmeans(points, 4).labels
    assert np.count_nonzero(labels == labels[7]) == 2


@pytest.mark.parametrize("weights", [[1e50] * 8, [1e-50] * 8, [1e18] + [1] * 7])
def test_extreme_weights_give_finite_centroids(weights):
    result = imgquant.kmeans(np.float32(TEXTBOOK_POINTS), 5, weights=weights)
    assert len(result.centroids) == 5
    assert np.isfinite(result.centroids).all()


def test_large_offsets_lose_no_precision():
    assert imgquant.kmeans(np.array([0, 1, 10, 11]) + 1.7e12, 2).inertia == pytest.approx(1)


def test_thread_count_does_not_change_the_result():
    points = make_blobs(300_000)
    with thread_limit.set(1):
        serial = imgquant.kmeans(points, 9)
    with thread_limit.set(3):
        threaded = imgquant.kmeans(points, 9)
    assert serial.centroids.tobytes() == threaded.centroids.tobytes()


@given(
    point_count=st.integers(1, 300),
    dimensions=st.integers(1, 10),
    k=st.integers(1, 40),
    level_count=st.sampled_from([2, 5, 1000]),
    init=st.sampled_from(["split", "k-means++", "random"]),
    dtype=st.sampled_from([np.float32, np.float64]),
    effort=st.sampled_from(["default", "max"]),
)
def test_every_point_has_its_nearest_centroid(point_count, dimensions, k, level_count, init, dtype, effort):
    points = np.random.default_rng(point_count).integers(level_count, size=(point_count, dimensions)).astype(dtype)
    result = imgquant.kmeans(points, k, init=init, seed=k, effort=effort)
    distances = compute_reference_distances(points, result.centroids)
    min_distances = distances.min(axis=1)
    assert len(result.centroids) == min(k, len(np.unique(points, axis=0)))
    assert np.allclose(distances[np.arange(point_count), result.labels], min_distances, rtol=1e-4, atol=1e-4)
    assert result.inertia == pytest.approx(min_distances.sum(), rel=1e-4, abs=1e-3)


@pytest.mark.parametrize(
    ("points", "options", "expected_message"),
    [
        ([[1, np.nan]], {"k": 1}, "points[0, 1]=nan must be finite"),
        ([], {"k": 1}, "points.shape=(0, 1) must be (n, d)"),
        ([["a"]], {"k": 1}, "points must be an array of real numbers"),
        ([[1, 2], [3]], {"k": 1}, "points must be an array of real numbers"),
        (np.ma.masked_equal([1, 2], 2), {"k": 1}, "points has masked values"),
        (TEXTBOOK_POINTS, {"k": 0}, "k=0 must be an integer of at least 1"),
        (TEXTBOOK_POINTS, {"k": 2.5}, "k=2.5 must be an integer"),
        (TEXTBOOK_POINTS, {"k": 2, "init": [[1, 2]]}, "init.shape=(1, 2) must equal (k, d)=(2, 2)"),
        (TEXTBOOK_POINTS, {"k": 2, "weights": [-1] * 8}, "weights[0]=-1.0 must not be negative"),
        (TEXTBOOK_POINTS, {"k": 2, "weights": [0] * 8}, "weights are all 0"),
        (TEXTBOOK_POINTS, {"k": 2, "weights": [1] * 3}, "weights.shape=(3,) must be (8,)"),
    ],
)
def test_error_names_the_invalid_parameter(points, options, expected_message):
    with pytest.raises(imgquant.ImgquantError) as error:
        imgquant.kmeans(points, **options)
    assert expected_message in str(error.value)
