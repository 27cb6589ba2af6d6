"""Tests of `imgquant.palette.formats.palette_json`."""

import json

import pytest

import imgquant
from imgquant.palette.class_parameters import ClassParameters
from imgquant.palette.formats.palette_json import read_json, write_minimal_json
from imgquant.palette.swatch import Swatch
from tests.palette.helpers import RED_AND_BLUE, read_text


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff{"colors": ["ff0000", [0, 0, 255]]}',
        '[[1.0, 0, 0], "rgb(0%, 0%, 100%)"]',
        '{"poppy": "#f00", "sea": "blue"}',
    ],
)
def test_lists_and_objects_of_colors_are_read(text):
    assert read_text(text, "json").hex == RED_AND_BLUE


def test_version_1_is_read():
    document = {
        "format": "imgquant-palette",
        "version": 1,
        "name": "n",
        "space": "lab",
        "colors": [{"hex": "#010203", "rgb": [1, 2, 3], "alpha": 4, "share": 1.0, "name": "soil"}],
    }
    expected = imgquant.Palette((Swatch((1, 2, 3), 4, "soil", 1.0),), "n", class_parameters=ClassParameters("lab"))
    assert read_text(json.dumps(document), "json") == expected


def test_newer_version_is_rejected():
    with pytest.raises(imgquant.InputError, match="upgrade"):
        read_text('{"format": "imgquant-palette", "version": 4, "colors": []}', "json")


def test_minimal_json_adds_no_names():
    palette = imgquant.load_palette("f00,00f8")
    assert read_json(write_minimal_json(palette)).colors == palette.colors
