"""Tests of `imgquant.palette.formats.design_tokens`."""

import json

import pytest

import imgquant
from tests.palette.helpers import THEME_COLORS, get_named_colors, read_text


def read_token(token_type, components):
    document = {"sea": {"$type": token_type, "$value": {"colorSpace": "srgb", "components": components}}}
    return read_text(json.dumps(document), "json")


def test_aliases_and_tokens_of_other_types_are_skipped():
    document = {
        "brand": {"$type": "color", "500": {"$value": "#ff0000"}, "link": {"$value": "{brand.500}"}},
        "gap": {"$type": "dimension", "$value": {"value": 4, "unit": "px"}},
        "sea": {"$type": "color", "$value": {"colorSpace": "hsl", "components": [240, 100, 50]}},
    }
    assert get_named_colors(read_text(json.dumps(document), "json")) == THEME_COLORS


@pytest.mark.parametrize("token_type", ["Color", "", None])
def test_token_with_a_color_space_is_read_whatever_its_type(token_type):
    assert read_token(token_type, [0, 0, 1]).hex == ["#0000ff"]


def test_null_component_is_rejected():
    with pytest.raises(imgquant.InputError, match="not a colour"):
        read_token("color", [None, 0, 1])
