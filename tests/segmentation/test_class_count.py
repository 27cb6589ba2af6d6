"""The automatic number of classes."""

import imagecodecs
import numpy as np
import pytest
import skimage.data
from scipy import ndimage

import imgquant
from benchmarks.draw_samples import field


@pytest.mark.parametrize("soil_color", [(150, 120, 92), (135, 128, 120)])
def test_auto_finds_small_blurred_leaves_on_real_texture(soil_color):
    noise = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=(512, 512)), 3)
    coverage = ndimage.gaussian_filter(1.0 * (noise > np.quantile(noise, 0.984)), 1)[..., None]
    soil = (0.15 + skimage.data.gravel()[..., None] / 200) * soil_color
    leaves = (0.45 + skimage.data.grass()[..., None] / 280) * (92, 135, 60)
    image = np.uint8((soil + coverage * (leaves - soil)).clip(0, 255))
    assert imgquant.segment(imagecodecs.jpeg8_encode(image, 88), "auto").stats[-1]["share"] == pytest.approx(
        0.016, abs=0.006
    )


def test_auto_finds_a_rare_plant_on_unevenly_lit_soil():
    image, is_plant = field(3, 0.016, (240, 320))
    assert np.mean((imgquant.segment(image, "auto").labels == 2) != is_plant) < 0.001
