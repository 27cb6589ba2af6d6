"""Tests of `imgquant.palette.formats.gimp`."""

import pytest

import imgquant
from tests.palette.helpers import NAMED_PALETTE, RED_AND_BLUE, read_text


def test_bom_comments_and_irregular_whitespace_are_accepted():
    text = "\ufeffgimp palette\r\nName: x\r\n# c\r\n\r\n255\t0 0\r\n  0 0 255 Deep Blue"
    assert read_text(text, "gpl").hex == RED_AND_BLUE


def test_aseprite_alpha_channel_is_read():
    [color] = read_text("GIMP Palette\nChannels: RGBA\n1 2 3 4 soil", "gpl").colors
    assert color.rgba == (1, 2, 3, 4)


def test_out_of_range_channel_is_reported_with_its_line():
    with pytest.raises(imgquant.InputError, match="line 2"):
        read_text("GIMP Palette\n1 2 300", "gpl")


def test_only_comments_and_colors_follow_the_name_in_a_palette_with_alpha():
    lines = NAMED_PALETTE.to_bytes("gpl").decode().splitlines()[2:]
    channels = [line.split()[:3] for line in lines if not line.startswith("#")]
    assert channels == NAMED_PALETTE[:, :3].astype(str).tolist()
