"""Tests of `imgquant.palette.ramps`, and of ramps in palette files and in the results of `palette_files`."""

import itertools
import json
import re

import pytest
from coloraide import Color
from hypothesis import example, given
from hypothesis import strategies as st

import imgquant
from imgquant.palette.files import read_palette
from imgquant.palette.ramps import RAMP_STEPS, compute_ramp
from imgquant.palette.swatch import Swatch
from tests.helpers import BRAND, make_logo
from tests.palette.helpers import get_named_colors, read_text

COLORS = st.tuples(*[st.integers(0, 255)] * 3).map(Swatch)
SEA_PALETTE = imgquant.Palette((Swatch.parse("#1a73e8", "sea"),))


@given(COLORS)
@example(Swatch((255, 255, 255)))
@example(Swatch((0, 0, 255)))
@example(Swatch((255, 255, 0)))
def test_lightness_decreases_at_every_step(color):
    lightness = [step.oklch[0] for step in compute_ramp(color).values()]
    assert min(lighter - darker for lighter, darker in itertools.pairwise(lightness)) > 0.01


@given(COLORS)
def test_ramp_contains_the_color(color):
    assert color in compute_ramp(color).values()


@pytest.mark.parametrize(("hex_code", "step"), [("#fff", 50), ("#ffc200", 300), ("#2b7fff", 500), ("#000", 950)])
def test_color_is_on_the_step_of_its_lightness(hex_code, step):
    assert compute_ramp(Swatch.parse(hex_code))[step] == Swatch.parse(hex_code)


@given(COLORS)
def test_steps_have_the_hue_of_the_color(color):
    for step in compute_ramp(color).values():
        _, chroma, hue = step.oklch
        hue_difference = abs((hue - color.oklch[2] + 180) % 360 - 180)
        assert hue_difference * chroma < 0.2  # In degrees times chroma: the error of rounding to 8 bits.


def test_ramp_of_a_gray_is_neutral():
    assert all(len(set(step.rgb)) == 1 for step in compute_ramp(Swatch((90, 90, 90))).values())


@given(COLORS)
def test_text_colors_meet_wcag_aa(color):
    [record] = json.loads(imgquant.Palette((color,)).to_bytes("json", ramps=True))["colors"]
    pairs = [(record["hex"], record["text"]), *zip(record["ramp"].values(), record["ramp_text"].values(), strict=True)]
    assert min(Color(background).contrast(text) for background, text in pairs) >= 4.5


@pytest.mark.parametrize(
    ("format_name", "pattern"),
    [("css", r"--([\w-]+): #"), ("scss", r"\$([\w-]+): #"), ("tokens", r'"([\w-]*sea[\w-]*)": {')],
)
def test_variables_are_named_by_step(format_name, pattern):
    names = re.findall(pattern, SEA_PALETTE.to_bytes(format_name, ramps=True).decode())
    assert names == ["sea", *(f"sea-{step}" for step in RAMP_STEPS), "on-sea"]


def test_step_does_not_replace_a_color_of_the_same_name():
    palette = read_text("$sea-500: #f00; $sea: #00f; $sea-2-50: #0f0;", "scss")
    assert read_palette(palette.to_bytes("css", ramps=True), "css").hex == palette.hex


@pytest.mark.parametrize(
    ("extension", "prefix"), [("css", ""), ("css", "a"), ("scss", "a"), ("tokens", ""), ("json", "")]
)
def test_file_with_ramps_is_read_as_its_base_colors(extension, prefix):
    imgquant.load_palette(BRAND).save(f"theme.{extension}", prefix, ramps=True)
    assert imgquant.load_palette(f"theme.{extension}").hex == BRAND


def test_edited_ramp_is_read_whole():
    text = re.sub(r"sea-50: #\w+", "sea-50: #123456", SEA_PALETTE.to_bytes("css", ramps=True).decode())
    assert get_named_colors(read_text(text, "css"))[:2] == [("sea", "#1a73e8"), ("sea-50", "#123456")]


def test_format_without_ramps_is_rejected_before_any_work():
    with pytest.raises(imgquant.OptionError, match="ramps=True does not apply to format='gpl'"):
        imgquant.palette_files("c64", "theme.gpl", ramps=True)


@pytest.mark.parametrize("shared_palette", [False, True])
def test_results_have_ramps(shared_palette):
    make_logo().save("logo.png")
    [result] = imgquant.palette_files("logo.png", ramps=True, shared_palette=shared_palette)
    assert result.details["colors"][0]["ramp"]["50"] == "#ffffff"
