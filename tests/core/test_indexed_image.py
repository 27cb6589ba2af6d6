"""Tests of `imgquant.core.indexed_image`."""

import numpy as np
import pytest

from imgquant.core.indexed_image import IndexedImage, count_indices, get_index_bit_depth, pack_indices, remap_indices
from tests.helpers import make_noise


def test_to_image_looks_up_colors_and_zeroes_transparent_ones():
    indexed_image = IndexedImage(np.uint8([[[1, 0, 2]]]), np.uint32([0x00123456, 0xFF0000FF, 0x01020304]))
    assert indexed_image.to_image().get_first_pixels().tolist() == [[0xFF0000FF, 0, 0x01020304]]


def test_to_image_keeps_the_durations():
    image = IndexedImage(np.zeros((2, 1, 1), np.uint8), np.uint32([0]), (40, 70)).to_image()
    assert [frame.duration for frame in image.iterate_frames()] == [40, 70]


@pytest.mark.parametrize(("color_count", "expected"), [(1, 1), (2, 1), (3, 2), (4, 2), (5, 4), (16, 4), (17, 8)])
def test_index_bit_depth_is_the_smallest_that_fits(color_count, expected):
    assert get_index_bit_depth(color_count) == expected


def test_count_indices_equals_bincount_across_chunks():
    indices = make_noise(1100, 1001)
    assert np.array_equal(count_indices(indices), np.bincount(indices.ravel()))


def test_remap_indices_works_in_place():
    indices = np.uint8([[0, 1], [2, 1]])
    remap_indices(indices, np.array([5, 6, 7]))
    assert indices.tolist() == [[5, 6], [7, 6]]


@pytest.mark.parametrize("bit_depth", [1, 2, 4, 8])
def test_pack_indices_equals_numpy_packbits(bit_depth):
    indices = make_noise(3, 13) >> (8 - bit_depth)
    bits = np.unpackbits(indices[..., None], axis=-1)[..., -bit_depth:]
    assert np.array_equal(pack_indices(indices, bit_depth), np.packbits(bits.reshape(3, -1), axis=1))
