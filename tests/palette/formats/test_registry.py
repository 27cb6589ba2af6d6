"""Tests of `imgquant.palette.formats.registry`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import imgquant
from imgquant.palette.files import read_palette
from imgquant.palette.formats.registry import READABLE_FORMATS, get_palette_format
from tests.palette.helpers import NAMED_PALETTE


def save_and_load(palette, extension):
    palette.save(f"palette.{extension}")
    return imgquant.load_palette(f"palette.{extension}")


@pytest.mark.parametrize("extension", READABLE_FORMATS)
def test_color_order_round_trips(extension):
    assert save_and_load(NAMED_PALETTE, extension).hex == NAMED_PALETTE.hex


@pytest.mark.parametrize("extension", ["gpl", "ase", "aco", "json", "csv"])
def test_names_round_trip(extension):
    restored = save_and_load(NAMED_PALETTE, extension)
    assert [color.name for color in restored.colors] == [color.name for color in NAMED_PALETTE.colors]


@pytest.mark.parametrize("extension", [name for name in READABLE_FORMATS if name not in ("ase", "aco", "act")])
def test_alpha_round_trips(extension):
    assert [color.alpha for color in save_and_load(NAMED_PALETTE, extension).colors] == [255, 0, 128]


@given(st.sampled_from(sorted(READABLE_FORMATS)), st.floats(0, 0.999), st.binary(max_size=3))
def test_corrupt_file_gives_a_palette_or_a_one_line_input_error(format_name, relative_offset, replacement):
    data = NAMED_PALETTE.to_bytes(format_name)
    offset = int(relative_offset * len(data))
    corrupt_data = data[:offset] + replacement + data[offset + 1 :]
    try:
        assert read_palette(corrupt_data, format_name).to_dict()["colors"]
    except imgquant.InputError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize(("path", "expected"), [("a.Tokens.JSON", "tokens"), ("a.json", "json"), ("a.xyz", "xyz")])
def test_extension_selects_the_format(path, expected):
    assert get_palette_format(path) == expected


def test_prefix_is_rejected_by_a_format_without_variables():
    with pytest.raises(imgquant.OptionError, match="prefix='brand'"):
        NAMED_PALETTE.to_bytes("gpl", "brand")
