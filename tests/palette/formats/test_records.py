"""Tests of `imgquant.palette.formats.records`."""

import pytest

import imgquant
from tests.palette.helpers import read_text


@pytest.mark.parametrize(
    ("format_name", "text"),
    [
        ("csv", "255,0,0,1\n0,0,255,0.5"),
        ("csv", "r,g,b,a\n255,0,0,255\n0,0,255,128"),
        ("csv", "hex,opacity\n#f00,100%\n#00f,50%"),
        ("json", '[{"r": 1.0, "g": 0, "b": 0, "a": 1}, {"r": 0, "g": 0, "b": 1.0, "a": 0.5}]'),
    ],
)
def test_alpha_scale_is_inferred_from_the_whole_file(format_name, text):
    assert read_text(text, format_name)[:].tolist() == [[255, 0, 0, 255], [0, 0, 255, 128]]


@pytest.mark.parametrize("format_name", ["csv", "json"])
@pytest.mark.parametrize("alpha", [1, 100])
def test_alpha_in_a_native_file_is_always_out_of_255(format_name, alpha):
    text = imgquant.load_palette([(255, 0, 0, alpha)]).to_bytes(format_name).decode()
    assert read_text(text, format_name).colors[0].alpha == alpha


@pytest.mark.parametrize(
    ("text", "message"), [("1,0,0\n0,0,1", "either scale"), ("r,g,b,a\n255,0,0,100", "could be opaque")]
)
def test_ambiguous_scale_is_rejected(text, message):
    with pytest.raises(imgquant.InputError, match=message):
        read_text(text, "csv")


@pytest.mark.parametrize(
    ("format_name", "text"),
    [
        ("json", '["rgb(100% 0% 0% / 50%)", [0, 0, 255, 255]]'),
        ("json", '["rgba(255, 0, 0, 0.5)", [0, 0, 1.0, 1]]'),
        ("json", '["rgba(1.0, 0, 0, 0.5)", "rgb(0, 0, 255)"]'),
        ("csv", "r,g,b,a\n100%,0%,0%,50%\n0,0,255,255"),
    ],
)
def test_value_with_its_own_scale_is_independent_of_the_others(format_name, text):
    assert read_text(text, format_name)[:].tolist() == [[255, 0, 0, 128], [0, 0, 255, 255]]
