"""Tests of imgquant.codecs.compositing."""

import numpy as np
import pytest

from imgquant.codecs.compositing import Subframe, composite_frames
from imgquant.color import pack_rgba
from tests.helpers import encode_animation, load_frames

RED, GREEN, BLUE = 0xFF0000FF, 0xFF00FF00, 0xFFFF0000


@pytest.mark.parametrize(("disposal_method", "expected"), [("none", GREEN), ("background", 0), ("previous", RED)])
def test_disposal_method_sets_the_region_for_the_next_frame(disposal_method, expected):
    subframes = [
        Subframe(np.uint32([[RED, RED]]), 0, 0, 50, False, "none"),
        Subframe(np.uint32([[GREEN]]), 0, 0, 50, False, disposal_method),
        Subframe(np.uint32([[BLUE]]), 1, 0, 50, False, "none"),
    ]
    *_, last_frame = composite_frames(2, 1, iter(subframes), 3)
    assert pack_rgba(last_frame.samples).tolist() == [[expected, BLUE]]


def test_apng_blends_partial_alpha():
    layers = np.uint8([[[[255, 0, 0, 255]]], [[[0, 0, 255, 128]]]])
    assert load_frames(encode_animation(layers, blend=[0, 1]))[1, 0, 0].tolist() == [127, 0, 128, 255]
