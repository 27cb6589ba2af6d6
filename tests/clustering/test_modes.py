"""Tests of `imgquant.clustering.modes`."""

import numpy as np
import pytest

from imgquant.clustering.modes import MAX_MODES, find_modes


@pytest.mark.parametrize("dimensions", [1, 3, 8])
def test_rare_separated_group_is_a_mode(dimensions):
    points = np.random.default_rng(0).normal(size=(50_000, dimensions))
    points[:250, 0] += 12
    labels = find_modes(points, np.ones(50_000), 0.1)
    rare_members = np.flatnonzero(labels == labels[0])
    assert rare_members.max() < 250
    assert len(rare_members) >= 245


def test_group_below_the_minimum_weight_is_not_a_mode():
    points = np.random.default_rng(0).normal(size=(5000, 1))
    points[:5] += 12
    assert not find_modes(points, np.ones(5000), 0.1).any()


def test_uniform_gradient_is_one_mode():
    assert not find_modes(np.linspace(0, 100, 5000)[:, None], np.ones(5000), 0.5).any()


@pytest.mark.parametrize(("noise", "expected_count"), [(0.05, 2), (1, 1)])
def test_groups_closer_than_the_noise_are_one_mode(noise, expected_count):
    points = np.repeat([[0.0], [1.0]], 100, axis=0)
    assert len(set(find_modes(points, np.ones(200), noise))) == expected_count


def test_number_of_modes_is_limited():
    points = (np.arange(15.0) * 100).repeat(20)[:, None]
    assert len(set(find_modes(points, np.ones(300), 1))) == MAX_MODES
