"""Conversion of samples to the packed 8-bit pixels that a browser would display."""

from imgquant.arrays import Array, fill_by_strips
from imgquant.codecs.samples import convert_to_pixels, scale_to_unit_range
from imgquant.color import MIN_VISIBLE, OPAQUE

__all__ = ["convert_to_pixels", "scale_to_unit_range", "zero_transparent_pixels"]


def zero_transparent_pixels(pixels: Array) -> Array:
    """Zero the color of (height, width) packed pixels whose alpha is 0, in place, and return the array."""
    if pixels.min() >= OPAQUE:
        return pixels
    # Multiplying by the mask has no branches, unlike `numpy.where`.
    return fill_by_strips(pixels, lambda rows: pixels[rows] * (pixels[rows] >= MIN_VISIBLE))
