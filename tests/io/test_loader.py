"""Tests of imgquant.io.loader."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import imgquant
from imgquant.io.loader import load_image
from tests.codecs.helpers import PILLOW_FORMATS, make_png
from tests.helpers import encode_animation, encode_image, load_rgba, make_moving_square, make_photo


@pytest.mark.parametrize("format", PILLOW_FORMATS)
def test_pixels_match_pillow_whatever_the_extension(format):
    Path("wrong.name").write_bytes(encode_image(make_photo((33, 21)), format))
    assert np.array_equal(load_rgba("wrong.name"), Image.open("wrong.name").convert("RGBA"))


@pytest.mark.parametrize("format", PILLOW_FORMATS)
@pytest.mark.parametrize("fraction", [0.01, 0.5, 0.95])
def test_truncated_file_is_rejected(format, fraction):
    data = encode_image(make_photo(), format)
    with pytest.raises(imgquant.InputError):
        load_image(data[: int(len(data) * fraction)])


@given(
    st.sampled_from(["PNG", "GIF", "WEBP"]),
    st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), min_size=1, max_size=4),
)
def test_corrupted_file_gives_an_image_or_a_one_line_input_error(format, corruptions):
    data = bytearray(encode_animation(make_moving_square(3)[:, 28:, :20], format))
    for position, value in corruptions:
        data[int(position**2 * len(data))] = value  # Squaring favors the headers.
    try:
        assert imgquant.quantize(data, 8, max_pixels=200_000).labels.size
    except imgquant.InputError as error:
        assert "\n" not in str(error)


def test_pixel_limit_is_checked_from_the_header():
    with pytest.raises(imgquant.InputError, match=r"400,000,000 pixels.*--max-pixels"):
        load_image(make_png(20_000, 8, 2, [b""] * 20_000))


def test_pixel_limit_counts_every_frame():
    with pytest.raises(imgquant.InputError, match="--max-pixels"):
        load_image(encode_animation(make_moving_square()), max_pixels=72 * 48 * 5)


@pytest.mark.parametrize(
    "source",
    [
        np.zeros((0, 3)),
        np.zeros((2, 2, 5)),
        np.zeros((2, 2), int),
        np.full((2, 2), 255.0),
        np.full((2, 2), np.nan),
        7,
        b"",
    ],
)
def test_source_that_is_not_an_image_is_rejected(source):
    with pytest.raises(imgquant.InputError):
        load_image(source)
