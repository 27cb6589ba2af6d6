"""Tests of `imgquant.clustering.model_selection`."""

import numpy as np
import pytest
from sklearn.metrics import silhouette_score

from imgquant.clustering.kmeans import kmeans
from imgquant.clustering.model_selection import (
    compute_silhouette_scores,
    estimate_class_count,
    estimate_graphic_color_count,
    estimate_swatch_count,
)
from tests.clustering.helpers import make_blobs, make_samples

UNIFORM_COLORS = make_samples(np.random.default_rng(0).random((3000, 3)))


def make_distinct_colors(color_count):
    corners = np.array([[0, 0, 0], [1, 1, 1], [1, 0, 0], [0, 1, 0], [0, 0, 1]])[:color_count]
    colors = corners.repeat(200, axis=0)
    return make_samples(colors + np.random.default_rng(0).normal(scale=0.005, size=colors.shape))


def test_silhouette_scores_match_scikit_learn():
    points = make_blobs(300)
    expected = {k: silhouette_score(points, kmeans(points, k).labels) for k in range(2, 11)}
    assert compute_silhouette_scores(points) == pytest.approx(expected)


def test_silhouette_omits_k_above_the_number_of_distinct_points():
    assert list(compute_silhouette_scores(np.repeat([[0.0], [5.0], [9.0]], 4, axis=0))) == [2, 3]


@pytest.mark.parametrize("estimate_count", [estimate_class_count, estimate_swatch_count])
@pytest.mark.parametrize("color_count", [1, 2, 3, 5])
def test_estimate_equals_the_number_of_distinct_colors(estimate_count, color_count):
    assert estimate_count(make_distinct_colors(color_count), 1) == color_count


def test_uniform_colors_get_the_most_swatches():
    assert estimate_swatch_count(UNIFORM_COLORS, 1) == 12


def test_graphic_gets_fewer_colors_than_the_limit():
    assert estimate_graphic_color_count(make_distinct_colors(3), 1, 6) == 3


def test_uniform_colors_are_not_a_graphic():
    assert estimate_graphic_color_count(UNIFORM_COLORS, 1, 6) == 6
