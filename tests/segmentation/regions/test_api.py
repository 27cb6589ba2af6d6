"""Connectivity, count and boundaries of regions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import label as label_components

import imgquant
from tests.helpers import make_noise, make_photo


@given(st.integers(1, 60), st.integers(1, 60), st.sampled_from([1, 4, "auto"]), st.sampled_from([0, 30, 250, 255]))
def test_regions_are_connected_and_exclude_transparent_pixels(height, width, regions, alpha_threshold):
    image = make_noise(height, width, 4, seed=width)
    image[..., 3] = np.where(image[..., 3] >= alpha_threshold, 255, 0)
    result = imgquant.segment(image, regions=regions)
    assert np.array_equal(result.labels == 0, image[..., 3] == 0)
    assert label_components(result.labels, connectivity=1).max() == result.count
    assert len(result.stats) == result.count


@pytest.mark.parametrize("size", [(600, 400), (1801, 1203)])
def test_region_count_equals_the_requested_count(size):
    labels = imgquant.segment(make_photo(size), regions=12).labels
    assert labels.shape == size[::-1]
    assert labels.max() == 12
    assert label_components(labels, connectivity=1).max() == 12


@pytest.mark.parametrize("size", [200, 1300])
def test_region_boundary_follows_a_disc(size):
    is_disc = np.hypot(*np.mgrid[-1 : 1 : size * 1j, -1 : 1 : size * 1j]) < 0.6
    colors = np.where(is_disc[..., None], np.uint8([200, 70, 60]), np.uint8([40, 120, 50]))
    labels = imgquant.segment(make_noise(size, size, 3) // 8 + colors, regions="auto").labels
    assert labels.max() == 2
    assert np.mean((labels == 2) != is_disc) < 0.0005
