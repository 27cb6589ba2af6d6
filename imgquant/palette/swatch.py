"""One color of a palette, with its derived names, coordinates and text contrast."""

import math
import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
lazy from PIL import ImageColor

from imgquant.arrays import Array
from imgquant.color import LAB, LUMINANCE_WEIGHTS, OKLAB, SRGB_TO_LINEAR, pack_rgba
lazy from imgquant.palette.color_names import get_descriptive_name

OPAQUE_ALPHA = 255
MAX_QUOTED_LENGTH = 40  # An error message quotes at most this many characters of its input.
WCAG_LUMINANCE_OFFSET = 0.05  # WCAG 2 adds this to both luminances of a contrast ratio.
CONTRAST_TOLERANCE = 1e-6  # Keeps floating-point error from truncating 21.00 to 20.99.


class Swatch(NamedTuple):
    """One sRGB color of a palette.

    Attributes
    ----------
    rgb : tuple of int
        Red, green and blue, each from 0 to 255.
    alpha : int
        From 0 (transparent) to 255 (opaque).
    name : str
        The name that the palette file stores, or "". `label` falls back to a descriptive name.
    share : float or None
        The fraction of the visible pixels that are nearest to this color, if it was measured.
    """

    rgb: tuple[int, int, int]
    alpha: int = OPAQUE_ALPHA
    name: str = ""
    share: float | None = None

    @classmethod
    def from_channels(cls, channels: Sequence[float], name: str = "") -> Swatch:
        """Create a swatch from red, green, blue and an optional alpha.

        Raises
        ------
        ValueError
            Unless there are three or four channels, each an integer from 0 to 255.
        """
        if len(channels) not in (3, 4):
            raise ValueError(f"a colour has {len(channels)} channels; give three or four integers from 0 to 255")
        for value in channels:
            if not 0 <= value <= 255 or value != int(value):
                raise ValueError(f"a colour has the channel value {value!r}; give an integer from 0 to 255")
        red, green, blue = (int(value) for value in channels[:3])
        alpha = int(channels[3]) if len(channels) == 4 else OPAQUE_ALPHA
        return cls((red, green, blue), alpha, name)

    @classmethod
    def parse(cls, text: str, name: str = "") -> Swatch:
        """Parse a CSS color name, or hexadecimal RGB, RGBA, RRGGBB or RRGGBBAA with an optional "#" or "0x".

        Raises
        ------
        ValueError
            If `text` has none of these forms.
        """
        normalized_text = text.strip().lower()
        match = re.fullmatch(r"(?:#|0x)?([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})", normalized_text)
        if match:
            digits = match[1]
            if len(digits) <= 4:
                digits = "".join(digit * 2 for digit in digits)
            return cls.from_channels(bytes.fromhex(digits), name)
        css_colors = get_css_colors()
        if normalized_text not in css_colors:
            raise ValueError(f"{quote_excerpt(text.strip())} is not a colour; write it like #1a73e8")
        return cls.from_channels(css_colors[normalized_text], name)

    @property
    def rgba(self) -> tuple[int, int, int, int]:
        """Red, green, blue and alpha, each from 0 to 255."""
        return (*self.rgb, self.alpha)

    @property
    def hex(self) -> str:
        """The color as "#rrggbb", without alpha."""
        return "#" + bytes(self.rgb).hex()

    @property
    def css(self) -> str:
        """The color as "#rrggbb", or as "#rrggbbaa" if it is not opaque."""
        if self.alpha == OPAQUE_ALPHA:
            return self.hex
        return f"{self.hex}{self.alpha:02x}"

    @property
    def css_name(self) -> str:
        """The name of the CSS color that is nearest in CIELAB."""
        names, lab_vectors = _get_css_lab_vectors()
        squared_distances = np.square(lab_vectors - LAB.to_vectors(_pack_opaque([self.rgb]))).sum(axis=1)
        return names[int(squared_distances.argmin())]

    @property
    def label(self) -> str:
        """The stored name, or a descriptive name such as "dark brown" if there is none."""
        return self.name or get_descriptive_name(*self.oklch)

    @property
    def oklch(self) -> tuple[float, float, float]:
        """Lightness from 0 to 1, chroma, and hue in degrees, which is 0 for a gray."""
        oklab = OKLAB.to_vectors(_pack_opaque([self.rgb]))[0] - OKLAB.black
        lightness, a, b = oklab.tolist()
        lightness = abs(round(lightness, 4))  # Black would otherwise round to -0.0.
        chroma = round(math.hypot(a, b), 4)
        hue = round(math.degrees(math.atan2(b, a)) % 360, 1) if chroma else 0.0
        return lightness, chroma, hue

    @property
    def text(self) -> tuple[str, float]:
        """The text color with the higher contrast, "#000000" or "#ffffff", and its WCAG 2 contrast ratio."""
        luminance = float(SRGB_TO_LINEAR[list(self.rgb)] @ LUMINANCE_WEIGHTS) + WCAG_LUMINANCE_OFFSET
        black_contrast = luminance / WCAG_LUMINANCE_OFFSET
        white_contrast = (1 + WCAG_LUMINANCE_OFFSET) / luminance
        text_color = "#000000" if black_contrast > white_contrast else "#ffffff"
        contrast = max(black_contrast, white_contrast)
        # Truncate to two decimals, because WCAG forbids rounding up to a threshold.
        return text_color, math.floor(contrast * 100 + CONTRAST_TOLERANCE) / 100


def quote_excerpt(text: str) -> str:
    """Return the start of `text` in quotes, for an error message."""
    return repr(text[:MAX_QUOTED_LENGTH])


@cache
def get_css_colors() -> dict[str, tuple[int, ...]]:
    """Return the RGB channels of each CSS color name."""
    names = list(ImageColor.colormap)  # `getrgb` writes to the mapping.
    return {name: ImageColor.getrgb(name) for name in names}


@cache
def _get_css_lab_vectors() -> tuple[list[str], Array]:
    """Return the CSS color names and their (n, 3) CIELAB coordinates."""
    css_colors = get_css_colors()
    return list(css_colors), LAB.to_vectors(_pack_opaque(list(css_colors.values())))


def _pack_opaque(rgb_colors: Sequence[Sequence[int]]) -> Array:
    """Return RGB colors as (n,) packed opaque pixels."""
    return pack_rgba(np.array([[*rgb, OPAQUE_ALPHA] for rgb in rgb_colors]))
