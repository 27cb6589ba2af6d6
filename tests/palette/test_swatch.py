"""Tests of `imgquant.palette.swatch`."""

import pytest

from imgquant.palette.swatch import Swatch


@pytest.mark.parametrize(
    ("text", "expected"),
    [("#F008", (255, 0, 0, 136)), ("0x1a73e8", (26, 115, 232, 255)), (" Navy ", (0, 0, 128, 255))],
)
def test_hex_codes_and_css_names_are_parsed(text, expected):
    assert Swatch.parse(text).rgba == expected


@pytest.mark.parametrize("channels", [(1, 2), (1, 2, 256), (1, 2, 3.5), (1, 2, float("nan"))])
def test_invalid_channels_are_rejected(channels):
    with pytest.raises(ValueError, match="from 0 to 255"):
        Swatch.from_channels(channels)


def test_css_name_is_the_nearest_css_color():
    assert Swatch.parse("#fe0101").css_name == "red"


def test_text_contrast_is_truncated():
    assert Swatch.parse("#0000ff").text == ("#ffffff", 8.59)
    assert Swatch.parse("#ff0000").text == ("#000000", 5.25)
    assert Swatch.parse("#777777").text == ("#000000", 4.68)  # The exact ratio is 4.689.
