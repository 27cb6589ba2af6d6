"""Tests of `imgquant.palette.formats.palette_csv`."""

import pytest

import imgquant
from tests.palette.helpers import NAMED_PALETTE, RED_AND_BLUE, read_text


@pytest.mark.parametrize(
    "text",
    [
        "Brand colours;;\n\nName;HEX;\nRed;#ff0000;\n;;\nBlue;0000FF;\n",
        "sep=;\nRed;Green;Blue\n255;0;0\n0,0;0;255\n",
        "255,0,0,red\n0,0,255,blue",
        "Colour\tHex code\nPoppy\tff0000\nSea\t#00f",
        "1.0,0.0,0.0\n0.0,0.0,1.0",
        "name,hex\n# 1 red,#f00\n# 2 blue,#00f",
    ],
)
def test_spreadsheet_variants_are_read(text):
    assert read_text(text, "csv").hex == RED_AND_BLUE


def test_missing_color_is_reported_with_its_line():
    with pytest.raises(imgquant.InputError, match="line 3"):
        read_text("hex,name\n#fff,a\n,b", "csv")


def test_possible_index_column_without_a_header_is_rejected():
    with pytest.raises(imgquant.InputError, match="index or red"):
        read_text("0,255,0,0\n1,0,0,255", "csv")


def test_formula_in_a_name_is_escaped():
    assert b",'=1+1," in NAMED_PALETTE.to_bytes("csv")
