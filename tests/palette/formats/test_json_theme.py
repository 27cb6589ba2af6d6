"""Tests of `imgquant.palette.formats.json_theme`, and of malformed JSON."""

import json

import pytest

import imgquant
from tests.palette.helpers import THEME_COLORS, get_named_colors, read_text

SEA_TOKEN = {"$type": "color", "$value": "#00f"}
BRAND = {"brand": {"500": "#f00"}}


def read_document(document):
    return read_text(json.dumps(document), "json")


def make_token(color_space, components):
    return {"$type": "color", "$value": {"colorSpace": color_space, "components": components}}


@pytest.mark.parametrize(
    "document",
    [
        {"colors": BRAND, "sea": SEA_TOKEN},
        {"color": BRAND | {"description": "Our colours", "sea": {"value": "#00f"}}},
        {"theme": {"transitionProperty": {"colors": "fill, stroke"}, "colors": BRAND | {"sea": "#00f"}}},
        {"colors": [{"name": "brand-500", "hex": "#f00"}], "sea": SEA_TOKEN},
        {"name": "Teal", "version": "100", "colors": BRAND | {"sea": "00f", "clear": "none"}},
        {"content": ["./src/**/*.html"], "darkMode": "class", "theme": {"colors": BRAND | {"sea": "#00f"}}},
        {"theme": {"fill": {"a": "#f00"}, "fontWeight": {"bold": "700"}, "colors": BRAND | {"sea": "#00f"}}},
        {"theme": {"colors": BRAND | {"sea": "rgb(0 0 255 / <alpha-value>)"}}},
        {"theme": {"brand-500": {"$type": "color", "$value": "red"}, "sea": SEA_TOKEN}},
        {"version": "2025", "resolutionOrder": [{"type": "set", "sources": [BRAND, {"sea": SEA_TOKEN}]}]},
        {"colors": BRAND, "sea": make_token("srgb", ["none", 0, 1])},
        {
            "brand-500": make_token("srgb", [1, 0, 0]),
            "sea": make_token("srgb", [0, 0, {"$ref": "#/brand-500/$value/components/0"}]),
            "link": {"$type": "color", "$value": {"$ref": "#/sea/$value"}},
            "other": {"$ref": "#/sea"},
        },
    ],
)
def test_theme_is_read_without_notes(document):
    palette = read_document(document)
    assert get_named_colors(palette) == THEME_COLORS
    assert palette.notes == ()


def test_list_of_shades_is_numbered():
    assert get_named_colors(read_document({"sea": ["#00f", "#008"]})) == [("sea-0", "#0000ff"), ("sea-1", "#000088")]


@pytest.mark.parametrize(
    "value",
    [
        "rgb(var(--accent) / <alpha-value>)",
        "#ggg",
        None,
        [1, 2],
        [300, 0, 0],
        {"rgb": []},
        make_token("hsl", []),
        make_token("srgb", [0, 0, {"$ref": "#/missing"}]),
        make_token("srgb", {"$ref": "#/colors/bad/$value/components"}),
    ],
)
def test_unreadable_theme_color_is_left_out_with_a_note(value):
    palette = read_document({"colors": BRAND | {"bad": value, "sea": "#00f"}})
    assert get_named_colors(palette) == THEME_COLORS
    [note] = palette.notes
    assert note.startswith("left out 1 unreadable colour, starting at 'bad': ")


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ([{"rgb": []}], "colour 1: a colour has 0 channels"),
        (["#f00", "#ggg"], "colour 2: '#ggg' is not a colour"),
        ({"sea": make_token("hsl", [])}, "'sea': components='\\[\\]'"),
        (5, "expected a list of colours"),
    ],
)
def test_invalid_document_is_rejected(document, message):
    with pytest.raises(imgquant.InputError, match=message):
        read_document(document)


@pytest.mark.parametrize("depth", [66, 2000, 200_000])
@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
def test_deep_nesting_is_rejected(depth, opening, closing):
    with pytest.raises(imgquant.InputError, match="limit of 64 levels"):
        read_text(f"{opening * depth}0{closing * depth}", "json")


def test_huge_integer_is_rejected():
    with pytest.raises(imgquant.InputError, match="too many digits"):
        read_text(f"[[{'1' * 5000}, 0, 0]]", "json")
