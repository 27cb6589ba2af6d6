"""Tests of `imgquant.palette.palette`."""

import pickle

import numpy as np

import imgquant
from tests.palette.helpers import NAMED_PALETTE


def test_hue_order_puts_grays_last():
    palette = imgquant.load_palette("888,00f,0f0,f00")
    assert palette.sorted("hue").hex == ["#ff0000", "#00ff00", "#0000ff", "#888888"]


def test_from_pixels_preserves_colors_and_normalizes_counts():
    pixels = np.uint32([0xFF0000FF, 0x80FF0000])
    palette = imgquant.Palette.from_pixels(pixels, np.array([3, 1]))
    assert np.array_equal(palette.pixels, pixels)
    assert palette.shares == [0.75, 0.25]


def test_array_has_an_alpha_column_only_if_a_color_is_not_opaque():
    assert np.asarray(imgquant.load_palette("f00,00f")).shape == (2, 3)
    assert np.asarray(imgquant.load_palette("f00,00f8")).shape == (2, 4)


def test_palette_round_trips_through_pickle():
    assert pickle.loads(pickle.dumps(NAMED_PALETTE)) == NAMED_PALETTE
