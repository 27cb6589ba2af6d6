"""Tests of `imgquant.palette.formats.paint_net`."""

import pytest

import imgquant
from tests.palette.helpers import RED_AND_BLUE, read_text


def test_comments_and_codes_without_alpha_are_accepted():
    assert read_text("; note\rFFff0000\r#0000FF", "txt").hex == RED_AND_BLUE


def test_more_than_96_colors_are_rejected():
    with pytest.raises(imgquant.OutputError, match="at most 96"):
        imgquant.load_palette("websafe").to_bytes("txt")


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
def test_name_is_read_with_any_line_ending(line_ending):
    text = line_ending.join([";paint.net Palette File", ";Palette Name: Sea side", "FF0000FF"])
    assert read_text(text, "txt").name == "Sea side"
