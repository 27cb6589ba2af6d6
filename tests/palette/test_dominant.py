"""Tests of `imgquant.palette.dominant`."""

import numpy as np
import pytest

import imgquant
from imgquant.palette.files import read_palette


def extract_shaded_palette(k=None):
    """Extract the palette of a red gradient on 70% of an image, beside solid blue."""
    image = np.uint8(np.linspace(0.5, 1, 200)[:, None, None] * np.full((1, 200, 3), (230, 60, 40)))
    image[:, 140:] = (30, 60, 180)
    return imgquant.extract_palette(image, k)


@pytest.mark.parametrize("k", [None, 6])
def test_shaded_area_is_dominant_over_a_smaller_solid_area(k):
    palette = extract_shaded_palette(k)
    assert "#1e3cb4" in palette.hex
    assert np.argmax(palette.roles["dominant"].rgb) == 0


def test_dominant_color_need_not_have_the_largest_share():
    palette = extract_shaded_palette(6)
    assert palette.roles["dominant"].share < max(palette.shares)


@pytest.mark.parametrize("k", [None, 6])
def test_dominant_color_round_trips_through_json(k):
    palette = extract_shaded_palette(k)
    restored = read_palette(palette.to_bytes("json"), "json")
    assert restored.roles["dominant"].hex == palette.roles["dominant"].hex
