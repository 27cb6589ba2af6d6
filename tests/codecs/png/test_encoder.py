"""Tests of imgquant.codecs.png.encoder."""

from pathlib import Path

import pytest

import imgquant
from imgquant.codecs.png.chunks import COLOR_TYPE_INDEXED
from tests.helpers import make_noise, make_photo, run_tool


@pytest.mark.parametrize(("color_count", "bit_depth"), [(2, 1), (3, 2), (16, 4), (17, 8)])
def test_fixed_palette_is_indexed_at_the_minimum_depth(color_count, bit_depth):
    imgquant.quantize(make_photo((37, 21)), palette=make_noise(color_count, 3).tolist()).save("a.png")
    assert Path("a.png").read_bytes()[24:26] == bytes([bit_depth, COLOR_TYPE_INDEXED])
    assert "OK" in run_tool("pngcheck", "a.png").stdout
