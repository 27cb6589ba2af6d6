"""Tests of `imgquant.palette.files`."""

from pathlib import Path

import pytest

import imgquant
from imgquant.palette.files import read_palette, read_palette_json


def test_error_starts_with_the_path():
    Path("invalid.hex").write_text("ff00zz")
    with pytest.raises(imgquant.InputError, match=r"^invalid\.hex: line 1"):
        read_palette("invalid.hex", "hex")


def test_empty_palette_file_is_rejected():
    with pytest.raises(imgquant.InputError, match="no colours"):
        read_palette(b"[]", "json")


def test_read_palette_json_accepts_an_empty_palette():
    assert read_palette_json(imgquant.Palette(()).to_bytes("json")) == imgquant.Palette(())
