"""Tests of `imgquant.palette.formats.jasc`."""

import pytest

import imgquant
from tests.palette.helpers import RED_AND_BLUE, read_text


def test_blank_lines_and_repeated_spaces_are_accepted():
    assert read_text("JASC-PAL\n0100\n2\n\n255 0 0\n0  0  255\n\n", "pal").hex == RED_AND_BLUE


def test_wrong_color_count_is_reported_with_its_line():
    with pytest.raises(imgquant.InputError, match="line 3"):
        read_text("JASC-PAL\n0100\n3\n1 2 3", "pal")
