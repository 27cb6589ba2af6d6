import numpy as np
import pytest

import imgquant
from tests.helpers import BRAND, get_result_rgba, make_logo, make_photo, make_shadow


def test_solid_colors_are_exact_and_undithered():
    image = np.asarray(make_logo())
    result = imgquant.quantize(image, 4)
    is_solid = (image[:, :, None, :3] == np.asarray(result.palette)).all(axis=3).any(axis=2)
    assert sorted(result.palette.hex) == sorted(BRAND)
    assert np.array_equal(get_result_rgba(result)[is_solid], image[is_solid])


@pytest.mark.parametrize("side", [4, 8])
@pytest.mark.parametrize("color", [(30, 60, 230), (20, 190, 70)])
def test_small_accent_keeps_its_color(side, color):
    image = make_photo((600, 400))
    patch = np.s_[101 : 101 + side, 51 : 51 + side, :3]
    image[patch] = color
    assert np.abs(get_result_rgba(imgquant.quantize(image, 8))[patch] - np.array(color)).max() < 12


def test_accent_does_not_merge_solid_colors_that_are_as_far_apart():
    colors = np.uint8([[0, 51, 102], [0, 0, 0], [255, 255, 255], [255, 204, 153], [255, 0, 0], [255, 51, 153]])
    stripes = colors.repeat([100, 30, 20, 40, 50, 1], axis=0)[None].repeat(200, axis=0)
    stripes[50:, -1] = colors[4]
    stripes[:14, -14:] = colors[5]
    assert set(imgquant.quantize(stripes, 5).palette.hex) == {"#003366", "#000000", "#ffffff", "#ffcc99", "#ff0000"}


def test_one_color_cannot_be_both_transparent_and_opaque():
    with pytest.raises(imgquant.TargetError, match="k=1 is below the 2 entries"):
        imgquant.quantize(make_shadow(), 1)


def test_palette_for_a_named_dither_reaches_the_darkest_and_lightest_pixels():
    ramp = np.arange(256, dtype=np.uint8)[None].repeat(20, axis=0)
    levels = np.asarray(imgquant.quantize(ramp, 3, dither="floyd-steinberg").palette)[:, 0]
    assert levels.min() < 10
    assert levels.max() > 245
