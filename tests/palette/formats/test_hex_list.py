"""Tests of `imgquant.palette.formats.hex_list`."""

import pytest

import imgquant
from tests.palette.helpers import RED_AND_BLUE, read_text


@pytest.mark.parametrize(
    "text", ["\ufeff#FF0000\r\n\r\n  0000ff  \r\n", "# my colours\n#f00, # 0000FF ; blue\n", "ff0000;0000ff"]
)
def test_syntax_variants_are_read(text):
    assert read_text(text, "hex").hex == RED_AND_BLUE


def test_invalid_code_is_reported_with_its_line():
    with pytest.raises(imgquant.InputError, match="line 3"):
        read_text("ff0000\n\nff00zz", "hex")
