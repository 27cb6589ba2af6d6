"""Tests of `imgquant.palette.formats.adobe_aco`."""

import struct

import pytest

import imgquant
from imgquant.palette.files import read_palette
from tests.palette.helpers import NAMED_PALETTE


def test_hsb_cmyk_lab_and_gray_are_converted_to_srgb():
    records = [(1, 0, 65535, 65535, 0), (2, 0, 65535, 65535, 65535), (7, 5429, 8080, 6989, 0), (8, 10000, 0, 0, 0)]
    data = struct.pack(">HH", 1, 4) + b"".join(struct.pack(">5H", *record) for record in records)
    assert read_palette(data, "aco").hex == ["#ff0000", "#00ffff", "#ff0000", "#000000"]


def test_lab_chroma_is_signed():
    data = struct.pack(">4H2hH", 1, 1, 7, 2957, 6829, -11203, 0)
    assert read_palette(data, "aco").hex == ["#0000ff"]


def test_truncation_is_reported_with_its_offset():
    with pytest.raises(imgquant.InputError, match="offset"):
        read_palette(NAMED_PALETTE.to_bytes("aco")[:-3], "aco")
