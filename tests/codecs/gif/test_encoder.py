"""Tests of imgquant.codecs.gif.encoder."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import imgquant
from imgquant.codecs import lzw
from imgquant.codecs.encode import encode_indexed
from imgquant.color import OPAQUE
from imgquant.core.indexed_image import IndexedImage
from tests.codecs.helpers import open_with_pillow
from tests.helpers import get_result_rgba, make_noise, make_photo, run_tool


@pytest.mark.parametrize("effort", ["fast", "default", "max"])
@pytest.mark.parametrize("color_count", [2, 40, 256])
def test_gifsicle_reads_the_same_pixels(effort, color_count):
    result = imgquant.quantize(make_photo((400, 300)), color_count, effort=effort)
    result.save("a.gif")
    assert not run_tool("gifsicle", "a.gif", "-o", "b.gif").stderr
    assert np.array_equal(Image.open("b.gif").convert("RGBA"), get_result_rgba(result))


@given(st.integers(1, 200), st.integers(1, 200), st.sampled_from([2, 3, 16, 256]), st.sampled_from([150, 10**6]))
def test_any_indices_round_trip_when_coded_in_strips(height, width, color_count, strip_pixels):
    indices = make_noise(height, width, seed=color_count).astype(int) % color_count
    pixels = make_noise(color_count, 3)[indices]
    with mock.patch.object(lzw, "MAX_STRIP_PIXELS", strip_pixels):
        data = imgquant.quantize(pixels, effort="max").to_bytes("gif")
    assert np.array_equal(open_with_pillow(data).convert("RGB"), pixels)


def test_unchanged_pixels_inside_the_changed_rectangle_are_skipped():
    indices = np.repeat(make_noise(1, 64, 64) % 16, 2, axis=0)
    indices[1, [0, -1], [0, -1]] ^= 1
    colors = np.arange(16, dtype=np.uint32) | OPAQUE
    still_size = len(encode_indexed(IndexedImage(indices[:1], colors), "gif"))
    assert len(encode_indexed(IndexedImage(indices, colors, (50, 50)), "gif")) < 1.2 * still_size
