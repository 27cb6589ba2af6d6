"""Tests of imgquant.codecs.jpeg.optimizer."""

import struct

import imagecodecs
import numpy as np

from imgquant.codecs.jpeg.segments import START_OF_SCAN, Segment, join_segments, split_segments
from imgquant.compression.lossless import optimize_losslessly
from imgquant.core.effort import DEFAULT_EFFORT
from imgquant.io.loader import load_image
from tests.helpers import encode_image, load_rgba, make_photo

BASELINE_FRAME = 0xC0
LOSSLESS_FRAME = 0xC3
HUFFMAN_TABLE = 0xC4
QUANTIZATION_TABLE = 0xDB


def optimize(data):
    optimized, *_ = optimize_losslessly(load_image(data), DEFAULT_EFFORT, recompress=True, keep_embedded=True)
    return optimized


def make_jpeg_with_redefined_quantization_table():
    """Return a baseline JPEG with one scan for each component, each after its own definition of table 0."""
    photo = make_photo((64, 48))
    components = b"".join(bytes([identifier, 0x11, 0]) for identifier in (1, 2, 3))
    segments = [Segment(BASELINE_FRAME, struct.pack(">BHHB", 8, 48, 64, 3) + components)]
    for channel, quality in enumerate((90, 60, 30)):
        gray_segments, _ = split_segments(encode_image(photo[..., channel], "JPEG", quality=quality))
        segments += [segment for segment in gray_segments if segment.marker in (QUANTIZATION_TABLE, HUFFMAN_TABLE)]
        segments.append(Segment(START_OF_SCAN, bytes([1, channel + 1, 0, 0, 63, 0]), gray_segments[-1].scan_data))
    return join_segments(segments)


def test_transcoding_reduces_the_size_and_preserves_the_pixels():
    data = encode_image(make_photo(), "JPEG")
    optimized = optimize(data)
    assert len(optimized) < len(data)
    assert np.array_equal(load_rgba(optimized), load_rgba(data))


def test_quantization_table_redefined_between_scans_preserves_the_pixels():
    data = make_jpeg_with_redefined_quantization_table()
    optimized = optimize(data)
    assert len(optimized) <= len(data)
    assert np.array_equal(load_rgba(optimized), load_rgba(data))


def test_lossless_jpeg_is_unchanged():
    data = bytes(imagecodecs.jpeg8_encode(np.ascontiguousarray(make_photo((64, 48))[..., 0]), lossless=True))
    segments, _ = split_segments(data)
    assert LOSSLESS_FRAME in [segment.marker for segment in segments]
    assert optimize(data) == data
