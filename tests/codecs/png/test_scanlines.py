"""Tests of imgquant.codecs.png.scanlines."""

import numpy as np

from imgquant.codecs.png.scanlines import FILTER_UP, select_row_layout
from tests.helpers import make_noise


def test_vertical_gradient_selects_the_up_filter():
    indices = make_noise(1, 256) + np.arange(64, dtype=np.uint8)[:, None]
    assert select_row_layout(indices, 8, has_fixed_depth=False) == (8, FILTER_UP)
