"""Tests of `imgquant.color`."""

import numpy as np
import pytest
from skimage.color import rgb2lab

from imgquant.color import (
    DITHER_OKLAB,
    LAB,
    MIN_VISIBLE,
    OKLAB,
    OPAQUE,
    RGB,
    XYB,
    composite_over,
    linear_to_srgb,
    pack_rgba,
    srgb_to_linear,
    unpack_rgba,
)
from tests.helpers import make_noise

PIXELS = pack_rgba(make_noise(5000, 4))
SPACES = [RGB, LAB, OKLAB, DITHER_OKLAB, XYB]


def test_lab_matches_scikit_image():
    expected = rgb2lab(unpack_rgba(PIXELS)[:, :3])
    assert np.abs(LAB.to_vectors(PIXELS) - LAB.black - expected).max() < 0.002


def test_oklab_of_red_is_the_published_value():
    [red] = OKLAB.to_vectors(np.uint32([0xFF0000FF])) - OKLAB.black
    assert red == pytest.approx([0.62796, 0.22486, 0.12585], abs=1e-4)


@pytest.mark.parametrize("space", SPACES)
def test_opaque_colors_round_trip(space):
    assert np.array_equal(space.to_pixels(space.to_vectors(PIXELS)), PIXELS | OPAQUE)


@pytest.mark.parametrize("space", SPACES)
def test_translucent_colors_round_trip(space):
    visible = PIXELS[PIXELS >= MIN_VISIBLE]
    assert np.array_equal(space.to_pixels(space.to_vectors(visible, 4)), visible)


def test_transparent_color_converts_to_zero():
    assert OKLAB.to_pixels(OKLAB.to_vectors(np.uint32([0x00336699]), 4)).tolist() == [0]


def test_distance_with_alpha_is_the_mean_error_over_black_and_white():
    rgba = unpack_rgba(PIXELS[:2]).astype(float)
    opacity = rgba[:, 3:] / 255
    composites = [rgba[:, :3] * opacity + background * (1 - opacity) for background in (0, 255)]
    expected = np.mean([np.square(first - second).sum() for first, second in composites])
    first_vector, second_vector = RGB.to_vectors(PIXELS[:2], 4)
    assert np.square(first_vector - second_vector).sum() == pytest.approx(expected, rel=1e-5)


def test_scale_axes_multiplies_the_coordinates():
    scaled = OKLAB.scale_axes([1, 2, 3])
    assert np.allclose(scaled.to_vectors(PIXELS), OKLAB.to_vectors(PIXELS) * [1, 2, 3], atol=1e-5)


def test_srgb_transfer_functions_are_inverses():
    encoded = np.arange(256) / 255
    assert linear_to_srgb(srgb_to_linear(encoded)) == pytest.approx(encoded)


def test_composite_over_rounds_to_the_nearest_level():
    rgba = unpack_rgba(PIXELS)
    opacity = rgba[:, 3:] / 255
    expected = np.rint(rgba[:, :3] * opacity + np.array([10, 128, 250]) * (1 - opacity))
    assert np.array_equal(unpack_rgba(composite_over(PIXELS, (10, 128, 250)))[:, :3], expected)
