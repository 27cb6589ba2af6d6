"""Conversion between dots per inch and the pixels per meter that PNG and BMP store."""

from collections.abc import Iterable

INCHES_PER_METER = 1 / 0.0254


def convert_to_pixels_per_meter(dpi: Iterable[float]) -> list[int]:
    """Convert the resolution of each axis from dots per inch, rounding to integers."""
    return [round(value * INCHES_PER_METER) for value in dpi]


def convert_to_dpi(pixels_per_meter: Iterable[int]) -> list[float]:
    """Convert the resolution of each axis from pixels per meter."""
    return [value / INCHES_PER_METER for value in pixels_per_meter]
