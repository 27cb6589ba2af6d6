"""Tests of imgquant.codecs.png.decoder."""

import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import imgquant
from imgquant.io.loader import load_image
from tests.codecs.helpers import make_png, open_with_pillow
from tests.helpers import load_rgba, make_noise

CHANNEL_COUNTS = {0: 1, 2: 3, 4: 2, 6: 4}  # By color type.


@given(st.integers(1, 20), st.lists(st.integers(0, 4), min_size=1, max_size=8), st.sampled_from([2, 6]))
def test_row_filters_match_pillow(width, row_filters, color_type):
    scanlines = [
        bytes([row_filter]) + make_noise(width * CHANNEL_COUNTS[color_type], seed=row + width).tobytes()
        for row, row_filter in enumerate(row_filters)
    ]
    data = make_png(width, 8, color_type, scanlines)
    assert np.array_equal(load_rgba(data), load_rgba(open_with_pillow(data).convert("RGBA")))


@pytest.mark.parametrize(
    ("bit_depth", "color_type", "row", "transparent_color"),
    [
        (2, 0, "60", "0001"),
        (4, 0, "5a", "0005"),
        (16, 0, "12341235", "1234"),
        (8, 2, "010203010204", "000100020003"),
        (16, 2, "123456789abc123456789abd", "123456789abc"),
    ],
)
def test_transparent_color_is_compared_at_the_stored_depth(bit_depth, color_type, row, transparent_color):
    data = make_png(2, bit_depth, color_type, [bytes.fromhex("00" + row)], tRNS=bytes.fromhex(transparent_color))
    assert load_rgba(data)[0, :, 3].tolist() == [0, 255]


@pytest.mark.parametrize("color_type", [0, 2, 4])
def test_missing_rows_are_rejected(color_type):
    with pytest.raises(imgquant.InputError, match="Not enough image data"):
        load_image(make_png(4, 8, color_type, [b"\0" + b"a" * 4 * CHANNEL_COUNTS[color_type], b""]))


def test_long_text_chunk_does_not_prevent_decoding():
    data = make_png(1, 8, 0, [b"\0a"], zTXt=b"Comment\0\0" + zlib.compress(bytes(3 << 20)))
    assert load_rgba(data)[0, 0, 0] == ord("a")
