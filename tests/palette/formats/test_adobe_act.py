"""Tests of `imgquant.palette.formats.adobe_act`."""

import struct

import pytest

import imgquant
from imgquant.palette.files import read_palette
from tests.palette.helpers import NAMED_PALETTE


def test_only_full_transparency_round_trips():
    restored = read_palette(NAMED_PALETTE.to_bytes("act"), "act")
    assert [color.alpha for color in restored.colors] == [255, 0, 255]


def test_transparent_index_0_as_aseprite_writes_it_stays_opaque():
    data = bytes([9, 8, 7]).ljust(768, b"\0") + struct.pack(">HH", 1, 0)
    assert read_palette(data, "act")[:].tolist() == [[9, 8, 7]]


def test_wrong_file_size_is_reported_with_its_offset():
    with pytest.raises(imgquant.InputError, match="offset 100"):
        read_palette(bytes(100), "act")
