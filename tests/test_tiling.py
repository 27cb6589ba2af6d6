"""Tests of `imgquant.tiling`."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from imgquant.tiling import split_range, split_rows, split_tiles


@given(st.integers(0, 500), st.integers(1, 60))
def test_split_range_covers_each_index_once_in_order(count, max_size):
    indices = list(range(count))
    assert [index for chunk in split_range(count, max_size) for index in indices[chunk]] == indices


def test_split_range_makes_the_fewest_near_equal_chunks():
    assert split_range(10, 4) == [slice(0, 3), slice(3, 6), slice(6, 10)]


def test_split_rows_respects_max_pixels():
    assert split_rows((4, 10), 25) == [slice(0, 2), slice(2, 4)]


def test_split_rows_takes_one_row_if_it_exceeds_max_pixels():
    assert split_rows((2, 100), 10) == [slice(0, 1), slice(1, 2)]


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 200), st.integers(1, 20))
def test_split_tiles_covers_each_pixel_once(height, width, max_pixels, max_width):
    coverage = np.zeros((height, width), int)
    for tile in split_tiles((height, width), max_pixels, max_width):
        coverage[tile] += 1
    assert (coverage == 1).all()
