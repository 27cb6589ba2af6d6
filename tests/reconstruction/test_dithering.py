"""Error diffusion and threshold dithering."""

import numpy as np
import pytest

import imgquant
from imgquant.reconstruction.dithering import DITHER_METHODS
from tests.helpers import compute_luminance, get_result_rgba, make_photo


def compute_mean_luminance(result):
    return compute_luminance(get_result_rgba(result)).mean()


@pytest.mark.parametrize("dither", ["auto", *DITHER_METHODS])
@pytest.mark.parametrize("color", [(40, 40, 40), (128, 128, 128), (230, 230, 230), (200, 30, 30)])
def test_black_and_white_preserve_mean_luminance(dither, color):
    result = imgquant.quantize(np.full((128, 128, 3), color, np.uint8), palette="bw", dither=dither)
    assert result.labels.mean() == pytest.approx(compute_luminance(color), abs=0.01)


@pytest.mark.parametrize("dither", DITHER_METHODS)
def test_two_fitted_colors_preserve_mean_luminance(dither):
    ramp = np.tile(np.linspace(0, 1, 512)[:, None], (64, 1, 3))
    result = imgquant.quantize(ramp, 2, dither=dither)
    assert compute_mean_luminance(result) == pytest.approx(compute_luminance(ramp * 255).mean(), abs=0.01)


@pytest.mark.parametrize("dither", DITHER_METHODS)
@pytest.mark.parametrize("palette", ["epaper7", "websafe", "pico8"])
def test_fixed_palette_preserves_mean_luminance_of_a_photo(dither, palette):
    photo = make_photo()
    result = imgquant.quantize(photo, palette=palette, dither=dither)
    assert compute_mean_luminance(result) == pytest.approx(compute_luminance(photo).mean(), abs=0.012)


def test_zero_strength_equals_nearest_mapping():
    result = imgquant.quantize(make_photo(), palette="pico8", dither="ordered", dither_strength=0)
    expected = imgquant.quantize(make_photo(), palette="pico8", dither="none")
    np.testing.assert_array_equal(result.labels, expected.labels)


def test_out_of_gamut_error_does_not_bleed_into_other_areas():
    image = np.full((80, 80, 3), 120, np.uint8)
    image[:40] = (0, 0, 255)
    labels = imgquant.quantize(image, palette="#000,#fff,#446").labels
    gray_labels = imgquant.quantize(image[40:], palette="#000,#fff,#446").labels
    assert abs((labels[43:49] == 2).mean() - (gray_labels[3:9] == 2).mean()) < 0.06


@pytest.mark.parametrize("dither", ["auto", "none", *DITHER_METHODS])
def test_palette_color_is_not_dithered(dither):
    image = make_photo((64, 64))
    image[20:40, 20:40] = 255
    labels = imgquant.quantize(image, palette="#fcfcfc,#ffffff,#000", dither=dither).labels
    assert (labels[20:40, 20:40] == 1).all()
