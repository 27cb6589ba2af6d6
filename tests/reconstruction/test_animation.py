"""The mapping of changed areas between frames."""

import numpy as np
import pytest

import imgquant
from tests.helpers import encode_animation, make_moving_square, make_photo


@pytest.mark.parametrize("dither", ["auto", "floyd-steinberg", "blue-noise"])
@pytest.mark.parametrize("format", ["png", "gif", "webp"])
def test_static_areas_neither_flicker_nor_are_stored_again(dither, format):
    frames = make_moving_square()[:, ::-1]
    animation = imgquant.quantize(encode_animation(frames), 16, dither=dither)
    first_frame = imgquant.quantize(frames[0], 16, dither=dither)
    assert (animation.labels[:, 17:] == animation.labels[0, 17:]).all()
    assert len(animation.to_bytes(format)) < 2 * len(first_frame.to_bytes(format))


@pytest.mark.parametrize("dither", ["none", "ordered", "blue-noise"])
def test_changed_area_is_mapped_as_in_a_whole_frame(dither):
    frames = np.stack([make_photo((300, 260))] * 2)
    for y, x in [(5, 5), (70, 131), (150, 20), (255, 290)]:
        frames[1, y : y + 9, x : x + 9] ^= 0x55
    animation = imgquant.quantize(encode_animation(frames), palette="pico8", dither=dither)
    second_frame = imgquant.quantize(frames[1], palette="pico8", dither=dither)
    np.testing.assert_array_equal(animation.labels[1], second_frame.labels)
