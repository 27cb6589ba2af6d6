"""Tests of imgquant.io.array_source."""

import numpy as np

from imgquant.io.loader import load_image


def test_loading_does_not_modify_the_array():
    rgba = np.uint8([[[10, 20, 30, 0]]])
    load_image(rgba)
    assert rgba.tolist() == [[[10, 20, 30, 0]]]
