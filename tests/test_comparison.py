"""Tests of `imgquant.comparison`."""

import math

import numpy as np
import pytest

import imgquant
from imgquant.comparison import compute_image_psnr, compute_image_score
from imgquant.core.image import Frame, Image
from imgquant.core.indexed_image import IndexedImage
from tests.helpers import load_rgba, make_photo

GRAYS = np.uint32([0xFF000000, 0xFF808080, 0xFFFFFFFF])


def make_flat_animation(color_indices, durations):
    indices = np.uint8(color_indices).repeat(16 * 16).reshape(-1, 16, 16)
    return IndexedImage(indices, GRAYS, durations).to_image()


def test_equal_images_have_perfect_scores():
    comparison = imgquant.compare(make_photo(), make_photo())
    scores = (comparison.psnr, comparison.ssim, comparison.delta_e_mean, comparison.quality)
    assert scores == pytest.approx((math.inf, 1, 0, 100))


def test_delta_e_95_is_the_percentile_of_the_differences():
    comparison = imgquant.compare(make_photo(), make_photo() & 0xF0)
    assert comparison.delta_e_95 == pytest.approx(np.percentile(comparison.differences, 95), abs=0.01)


def test_difference_map_runs_from_black_to_near_white():
    comparison = imgquant.compare(np.uint8([[0, 0]]), np.uint8([[0, 255]]))
    assert load_rgba(comparison.difference_map()).tolist() == [[[0, 0, 0, 255], [255, 255, 220, 255]]]


def test_different_sizes_are_named_in_the_error():
    with pytest.raises(imgquant.InputError, match="original is 30x20 and result is 20x30"):
        imgquant.compare(make_photo((30, 20)), make_photo((20, 30)))


def test_merged_frames_are_aligned_by_time():
    original = make_flat_animation([0, 0, 1, 2, 2], (10, 30, 20, 10, 10))
    merged = make_flat_animation([0, 1, 2], (40, 20, 20))
    assert compute_image_psnr(original, merged) == math.inf


def test_score_of_an_animation_includes_later_frames():
    original = make_flat_animation([0, 1], (10, 10))
    result = make_flat_animation([0, 2], (10, 10))
    assert compute_image_score(original, result) < 100


def test_psnr_includes_the_rounding_of_16_bit_samples():
    result = make_flat_animation([1], (0,))
    frame = Frame(np.full((16, 16, 3), 128 * 257 + 64, np.uint16), None, result.get_first_pixels)
    original = Image(16, 16, lambda: iter([frame]), kind="deep")
    assert compute_image_psnr(original, result) == pytest.approx(20 * math.log10(255 / (64 / 257)), abs=0.01)
