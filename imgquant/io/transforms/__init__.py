"""Transforms that are applied to an image before clustering: resizing, and operations on alpha and background.

No transform modifies its input.
"""

from imgquant.io.transforms.alpha import binarize_alpha, composite_on_background, remove_background
from imgquant.io.transforms.pixel_art import is_pixel_art
from imgquant.io.transforms.resize import FIT_MODES, RESAMPLE_METHODS, parse_resize, resize_image

__all__ = [
    "FIT_MODES",
    "RESAMPLE_METHODS",
    "binarize_alpha",
    "composite_on_background",
    "is_pixel_art",
    "parse_resize",
    "remove_background",
    "resize_image",
]
