"""Tests of imgquant.codecs.gif.decoder."""

import numpy as np
import pytest

from imgquant.codecs.gif_blocks import ICC_PROFILE_PREFIX, TRAILER, encode_sub_blocks, split_blocks
from imgquant.codecs.profiles import build_code_point_profile
from imgquant.color import linear_to_srgb
from tests.helpers import encode_animation, load_frames, make_moving_square


def test_profile_converts_colors_and_preserves_transparency():
    untagged_data = encode_animation(make_moving_square(3, clear=True), "GIF", disposal=2)
    header, blocks = split_blocks(untagged_data)
    profile_block = ICC_PROFILE_PREFIX + encode_sub_blocks(build_code_point_profile(1, 8))
    frames = load_frames(b"".join([header, profile_block, *blocks, TRAILER]))
    expected_rgb = 255 * linear_to_srgb(np.array([20, 200, 250]) / 255)
    assert frames[2, 35, 25] == pytest.approx([*expected_rgb, 255], abs=1)
    assert np.array_equal(frames[..., 3], load_frames(untagged_data)[..., 3])


def test_long_animation_is_streamed_with_the_same_frames(monkeypatch):
    data = encode_animation(make_moving_square(), "GIF")
    expected = load_frames(data)
    monkeypatch.setattr("imgquant.codecs.gif.decoder.MAX_CACHED_SUBFRAME_PIXELS", 0)
    assert np.array_equal(load_frames(data), expected)
