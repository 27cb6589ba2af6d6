"""Quantizing to a very small palette."""

import numpy as np

import imgquant
from tests.helpers import get_result_rgba, make_noise


def test_four_color_palette_preserves_the_hue_of_a_vivid_subject():
    gradient = np.linspace(0.1, 1, 200)[:, None, None] * np.full((1, 300, 3), (235, 200, 170))
    image = np.uint8(gradient + make_noise(200, 300, 3) // 32)
    image[60:110, 40:110] = np.uint8([150, 25, 30]) + make_noise(50, 70, 3) // 12
    red, green, _ = get_result_rgba(imgquant.quantize(image, 4))[60:110, 40:110, :3].mean(axis=(0, 1))
    assert red > 3 * green
