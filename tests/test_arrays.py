"""Tests of `imgquant.arrays`."""

import numpy as np
import pytest

from imgquant.arrays import (
    CACHE_LINE_BYTES,
    allocate_planes,
    downsample_by_two,
    fill_by_strips,
    find_bounding_box,
    select_branchless,
)
from tests.helpers import make_noise


@pytest.mark.parametrize(("count", "padded_count"), [(1, 64), (64, 64), (65, 128)])
def test_allocate_planes_pads_to_whole_blocks(count, padded_count):
    assert allocate_planes(3, count).shape == (3, padded_count)


def test_allocate_planes_aligns_to_a_cache_line():
    arrays = [allocate_planes(3, count) for count in range(1, 1000, 50)]
    assert {planes.ctypes.data % CACHE_LINE_BYTES for planes in arrays} == {0}


def test_downsample_by_two_repeats_an_odd_edge():
    assert downsample_by_two(np.arange(9.0).reshape(3, 3)).tolist() == [[2, 3.5], [6.5, 8]]


def test_bounding_box_encloses_the_true_pixels():
    mask = np.zeros((8, 9), bool)
    mask[[2, 5], [7, 3]] = True
    assert find_bounding_box(mask) == (slice(2, 6), slice(3, 8))


def test_bounding_box_of_an_empty_mask_is_the_first_pixel():
    assert find_bounding_box(np.zeros((8, 9), bool)) == (slice(0, 1), slice(0, 1))


def test_select_branchless_equals_numpy_where():
    selector, if_true, if_false = make_noise(3, 500)
    mask = selector > 127
    assert np.array_equal(select_branchless(mask, if_true, if_false), np.where(mask, if_true, if_false))


def test_fill_by_strips_fills_every_row():
    source = make_noise(900, 700)
    assert np.array_equal(fill_by_strips(np.zeros_like(source), lambda rows: source[rows]), source)
