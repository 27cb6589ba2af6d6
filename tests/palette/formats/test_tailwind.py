"""Tests of `imgquant.palette.formats.tailwind`."""

import json

import pytest

from tests.palette.helpers import THEME_COLORS, get_named_colors, read_text


@pytest.mark.parametrize(
    "document",
    [
        {
            "theme": {
                "spacing": {"1": "4px"},
                "extend": {"colors": {"brand": {"500": "#f00"}, "sea": {"DEFAULT": "#00f"}}},
            }
        },
        {"colors": {"transparent": "transparent", "brand": {"500": "#f00"}, "sea": "#00f"}},
    ],
)
def test_nested_colors_are_named_by_their_keys(document):
    assert get_named_colors(read_text(json.dumps(document), "json")) == THEME_COLORS
