"""Tests of `imgquant.palette.formats.theme`, over generated JSON and CSS."""

import json

from hypothesis import given
from hypothesis import strategies as st

import imgquant
from imgquant.palette.formats.css_channels import CHANNEL_FUNCTIONS
from tests.palette.helpers import read_text

CSS_ATOMS = (
    *("#f00", "#12", "red", "transparent", "none", "from", "in", "srgb", "oklch", "longer hue", "l", "alpha"),
    *("0", "1", "-5", "0.5", "50%", "1e999", "9" * 400, "20deg", "4px", "/", ",", "+", "*", "$a", "--a", "#{$a}"),
)
CSS_FUNCTIONS = (*sorted(CHANNEL_FUNCTIONS), "color-mix", "light-dark", "mix", "darken", "calc", "min", "var", "")
CSS_PUNCTUATION = (":", ";", "{", "}", "(", ")", "'", "\n", "//", "/*", "!", "$", "\\", "url(", "@use a with", "\0")
JSON_KEYS = (
    *("colors", "theme", "a", "name", "hex", "rgb", "r", "g", "b", "alpha", "share", "color", "value", "space"),
    *("$value", "$type", "$ref", "$root", "colorSpace", "components", "roles", "metric", "centroids"),
)


def format_call(name, arguments, separator):
    return f"{name}({separator.join(arguments)})"


def create_calls(arguments):
    return st.builds(
        format_call, st.sampled_from(CSS_FUNCTIONS), st.lists(arguments, max_size=5), st.sampled_from(" ,")
    )


def create_containers(members):
    return st.lists(members, max_size=4) | st.dictionaries(st.sampled_from(JSON_KEYS), members, max_size=4)


CSS_VALUES = st.recursive(st.sampled_from(CSS_ATOMS), create_calls, max_leaves=8)
JSON_SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["color", "hsl", "#/a"])
JSON_VALUES = st.recursive(JSON_SCALARS | CSS_VALUES, create_containers, max_leaves=12)


def check_palette_or_input_error(text, format_name):
    try:
        assert read_text(text, format_name).to_bytes("json")
    except imgquant.InputError as error:
        assert "\n" not in str(error)


@given(JSON_VALUES)
def test_any_json_gives_a_palette_or_a_one_line_input_error(document):
    check_palette_or_input_error(json.dumps(document), "json")


@given(st.dictionaries(st.sampled_from(JSON_KEYS), JSON_VALUES, max_size=4), st.sampled_from([1, 2]))
def test_any_native_json_gives_a_palette_or_a_one_line_input_error(fields, version):
    header = {"format": "imgquant-palette", "version": version, "colors": ["#f00"]}
    check_palette_or_input_error(json.dumps(header | fields), "json")


@given(st.lists(CSS_VALUES | st.sampled_from(["--a:", "$a:", *CSS_PUNCTUATION]), max_size=12))
def test_any_css_gives_a_palette_or_a_one_line_input_error(parts):
    check_palette_or_input_error(" ".join(parts), "scss")


@given(CSS_VALUES)
def test_no_value_prevents_reading_the_rest_of_a_stylesheet(value):
    assert read_text(f"$a: 1; a {{ --a: {value}; --sea: #00f }}", "scss").hex[-1] == "#0000ff"


@given(JSON_VALUES)
def test_no_token_value_prevents_reading_the_other_tokens(value):
    document = {"$type": "color", "a": {"$value": value}, "sea": {"$value": "#00f"}}
    assert read_text(json.dumps(document), "json").hex[-1] == "#0000ff"
