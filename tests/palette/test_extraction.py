"""Tests of `imgquant.palette.extraction`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.color import deltaE_ciede2000, rgb2lab

import imgquant
from imgquant.palette.extraction import load_foreground
from tests.helpers import BRAND, PHOTO, encode_image, make_logo, make_noise, make_photo


@given(st.integers(1, 60), st.sampled_from([1, 32, 128]), st.integers(1, 40))
def test_palette_has_k_distinct_colors_with_exact_shares(k, level_divisor, height):
    image = make_noise(height, 30, 3) // level_divisor
    palette = imgquant.extract_palette(image, k, space="rgb")
    expected_count = min(k, len(np.unique(image.reshape(-1, 3), axis=0)))
    assert len(palette) == expected_count
    assert len(set(palette.hex)) == expected_count
    assert sum(palette.shares) == pytest.approx(1)
    assert palette.shares == sorted(palette.shares, reverse=True)

    # A pixel that is equally near to several colors may be counted for any of them.
    squared_distances = np.square(image.reshape(-1, 1, 3) - np.asarray(palette, float)).sum(axis=2)
    is_nearest = squared_distances == squared_distances.min(axis=1, keepdims=True)
    min_counts = is_nearest[is_nearest.sum(axis=1) == 1].sum(axis=0)
    max_counts = is_nearest.sum(axis=0)
    counts = np.rint(np.multiply(palette.shares, len(squared_distances)))
    assert (counts >= min_counts).all()
    assert (counts <= max_counts).all()


@pytest.mark.parametrize("k", [4, "auto", None])
def test_antialiased_logo_gives_its_exact_colors(k):
    assert imgquant.extract_palette(make_logo(), k).hex == BRAND


@pytest.mark.parametrize("k", [4, "auto"])
def test_jpeg_logo_gives_colors_within_delta_e_3(k):
    palette = imgquant.extract_palette(encode_image(make_logo().convert("RGB"), "JPEG", quality=75), k)
    expected = imgquant.load_palette(BRAND)
    assert deltaE_ciede2000(rgb2lab(np.asarray(palette)), rgb2lab(np.asarray(expected))).max() < 3


def test_explicit_k_exceeds_the_solid_color_count():
    assert len(imgquant.extract_palette(make_logo(), 6)) == 6


def test_jpeg_logo_gives_four_colors_by_default():
    assert len(imgquant.extract_palette(encode_image(make_logo().convert("RGB"), "JPEG"))) == 4


def test_photo_gives_six_colors_by_default():
    assert len(imgquant.extract_palette(PHOTO)) == 6


def test_auto_finds_thin_lines():
    chart = np.full((300, 400, 3), 255, np.uint8)
    chart[100:102] = (200, 0, 0)
    chart[200:202] = (0, 0, 200)
    assert sorted(imgquant.extract_palette(chart, "auto").hex) == ["#0000c8", "#c80000", "#ffffff"]


def test_auto_ignores_noise():
    assert len(imgquant.extract_palette(make_noise(99, 99, 3) // 16 + 100, "auto")) == 1


def test_transparent_pixels_are_excluded():
    palette = imgquant.extract_palette(make_logo((255, 0, 255, 0)), 3)
    assert palette.hex == BRAND[1:]
    assert sum(palette.shares) == pytest.approx(1)


def test_transparent_pixels_do_not_count_toward_shares():
    image = np.uint8([[[0, 0, 0, 255], [255, 255, 255, 255], [0, 0, 0, 0], [0, 0, 0, 0]]])
    assert imgquant.extract_palette(image, 2).shares == [0.5, 0.5]


def test_ignore_background_excludes_the_border_color():
    assert imgquant.extract_palette(make_logo(), ignore_background=True).hex == BRAND[1:]


def test_foreground_has_a_note_if_there_is_no_background():
    [note] = load_foreground(make_noise(20, 20, 3), max_pixels=400, ignore_background=True).notes
    assert "no plain background" in note


def test_small_accent_is_preserved():
    image = make_photo((600, 400))
    image[10:18, 10:18] = (30, 60, 230)
    assert "#1e3ce6" in imgquant.extract_palette(image, 8).hex


def test_shares_are_computed_over_all_sources():
    red = np.full((10, 30, 3), (255, 0, 0), np.uint8)
    blue = np.full((10, 10, 3), (0, 0, 255), np.uint8)
    assert imgquant.extract_palette([blue, red]).shares == [0.75, 0.25]


def test_drop_shadow_is_weighted_by_its_alpha():
    image = np.full((30, 30, 4), (0, 0, 0, 17), np.uint8)
    image[:10] = (0, 50, 101, 255)
    palette = imgquant.extract_palette(image)
    assert palette.roles["dominant"].hex == "#003265"
    assert palette.shares == pytest.approx([15 / 17, 2 / 17])


def test_faint_pixel_counts_for_its_own_color():
    image = np.uint8([[[255, 0, 0, 255], [128, 128, 128, 255], [255, 0, 0, 51]]])
    assert imgquant.extract_palette(image, 2).shares == pytest.approx([6 / 11, 5 / 11])


def test_foreground_has_a_note_if_everything_is_background():
    [note] = load_foreground(np.full((8, 8, 3), (1, 2, 3), np.uint8), max_pixels=64, ignore_background=True).notes
    assert "only its background colour, #010203" in note
