"""Merging of small connected components."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import label as label_components

import imgquant
from imgquant.segmentation.connected_components import merge_small_components
from tests.helpers import make_noise


@given(st.integers(1, 50), st.integers(1, 50), st.integers(1, 9), st.integers(0, 60), st.sampled_from([0, 0.5]))
def test_no_component_is_smaller_than_min_size(height, width, k, min_size, spatial):
    labels = imgquant.segment(make_noise(height, width, 3), k, min_size=min_size, spatial=spatial).labels
    assert labels.min() >= 1
    assert labels.max() <= k
    component_sizes = np.bincount(label_components(labels, connectivity=1).ravel())[1:]
    assert component_sizes.min() >= min(min_size, labels.size)


def test_small_component_joins_the_most_similar_neighbor():
    labels = np.uint16([[1, 1, 1, 2, 3, 3]])
    merge_small_components(labels, np.array([[0.0], [0.0], [9.0], [10.0]]), 2)
    assert labels.tolist() == [[1, 1, 1, 3, 3, 3]]
