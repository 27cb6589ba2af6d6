"""Tests of `imgquant.metrics.delta_e`."""

import numpy as np
from skimage.color import deltaE_ciede2000, rgb2lab

from imgquant.metrics.delta_e import compute_delta_e
from tests.helpers import make_photo
from tests.metrics.helpers import pack_rgb


def test_delta_e_matches_scikit_image():
    original = make_photo()
    result = original.copy()
    result[::2] &= 0xF0
    expected = deltaE_ciede2000(rgb2lab(original), rgb2lab(result))
    assert np.allclose(compute_delta_e(pack_rgb(original), pack_rgb(result), 0), expected, atol=0.01)


def test_transparent_pixels_equal_the_background():
    transparent = pack_rgb(make_photo((8, 8)), alpha=0)
    gray = pack_rgb(np.full((8, 8, 3), 26, np.uint8))
    assert not compute_delta_e(transparent, gray, 26).any()
