"""Tests of `imgquant.palette.formats.png_strip`."""

import imgquant


def test_order_duplicates_and_alpha_round_trip():
    palette = imgquant.load_palette("#123456,#abcdef80,#123456")
    palette.save("palette.png")
    restored = imgquant.load_palette("palette.png")
    assert restored.hex == palette.hex
    assert [color.alpha for color in restored.colors] == [255, 128, 255]
