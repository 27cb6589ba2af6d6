"""Tests of `imgquant.metrics.tile_sampling`."""

import numpy as np
import pytest

from imgquant.metrics.tile_sampling import sample_by_importance

IMPORTANCES = np.random.default_rng(0).pareto(1, 500)


def test_sample_has_the_requested_size():
    assert np.count_nonzero(sample_by_importance(IMPORTANCES, 32)) == 32


def test_weighted_sample_has_the_total_importance():
    assert sample_by_importance(IMPORTANCES, 32) @ IMPORTANCES == pytest.approx(IMPORTANCES.sum())


def test_dominant_item_is_selected_with_certainty():
    assert sample_by_importance(IMPORTANCES, 32)[IMPORTANCES.argmax()] == 1


def test_every_item_is_selected_if_few_are_important():
    assert sample_by_importance(np.array([0, 0, 5.0, 0, 1]), 2).tolist() == [1] * 5
