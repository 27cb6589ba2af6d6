"""Tests of `imgquant.palette.lookup`."""

from pathlib import Path

import pytest

import imgquant
from tests.helpers import encode_image, make_photo
from tests.palette.helpers import RED_AND_BLUE


@pytest.mark.parametrize("source", ["f00; blue", ["#f00", (0, 0, 255)], [(1.0, 0, 0), (0, 0, 1.0)]])
def test_color_lists_are_parsed(source):
    assert imgquant.load_palette(source).hex == RED_AND_BLUE


@pytest.mark.parametrize(("source", "message"), [("c65", "single colour"), ([], "no colours"), ([1, 2, 3], "type")])
def test_invalid_source_is_rejected(source, message):
    with pytest.raises(imgquant.OptionError, match=message):
        imgquant.load_palette(source)


def test_image_with_over_256_colors_gives_k_colors():
    Path("photo.png").write_bytes(encode_image(make_photo()))
    assert len(imgquant.load_palette("photo.png", 5)) == 5
