"""Tests of imgquant.compression.lossless."""

import numpy as np
import pytest

import imgquant
from tests.codecs.helpers import open_with_pillow
from tests.helpers import encode_image, make_photo, make_shadow


@pytest.mark.parametrize("format", ["PNG", "WEBP"])
def test_colors_under_transparent_pixels_are_zeroed_in_a_kept_file(format):
    rgba = np.dstack([make_photo((96, 96)), make_shadow()[..., 3]])
    result = imgquant.compress(encode_image(rgba, format, lossless=True, exact=True), quality=99.9)
    expected = np.where(rgba[..., 3:] > 0, rgba, 0)
    assert result.kept
    assert np.array_equal(open_with_pillow(result.data), expected)
