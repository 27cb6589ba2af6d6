"""Tests of imgquant.codecs.heif.avif."""

from imgquant.io.loader import load_image
from tests.codecs.helpers import encode_moving_shadow


def test_repeating_edit_list_loops_without_limit():
    assert load_image(encode_moving_shadow("AVIF", "RGB")).metadata.loop_count == 0


def test_edit_list_without_the_repeat_flag_plays_once():
    data = bytearray(encode_moving_shadow("AVIF", "RGB"))
    data[data.index(b"elst") + 7] = 0
    assert load_image(data).metadata.loop_count == 1
