import numpy as np

import imgquant
from tests.helpers import make_noise


def test_small_image_gets_fewer_than_256_colors_by_default():
    image = make_noise(32, 32, 3)
    assert len(imgquant.quantize(image).palette) <= 64
    assert len(imgquant.quantize(image, 256).palette) > 128


def test_palette_is_sorted_by_luminance():
    gray_levels = np.asarray(imgquant.quantize(make_noise(40, 40), 16, dither="none").palette)[:, 0]
    assert (np.diff(gray_levels.astype(int)) > 0).all()
