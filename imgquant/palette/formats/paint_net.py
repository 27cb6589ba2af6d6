"""Paint.NET palettes (.txt): lists of AARRGGBB codes, with alpha first."""

import re

from imgquant.palette.data import PaletteData
from imgquant.palette.formats.common import (
    check_color_count,
    collapse_whitespace,
    decode_lines,
    encode_lines,
    locate_errors,
)
from imgquant.palette.formats.hex_list import iterate_color_codes
from imgquant.palette.swatch import Swatch

MAX_COLOR_COUNT = 96  # Paint.NET ignores any further colors.
NAME_COMMENT_PATTERN = r"(?i);\s*Palette Name:\s*(?P<name>.*)"


def read_txt(data: bytes) -> PaletteData:
    """Read a Paint.NET palette."""
    colors = []
    for location, code in iterate_color_codes(data):
        with locate_errors(location):
            colors.append(_parse_argb(code))
    name_comments = (re.fullmatch(NAME_COMMENT_PATTERN, line.text) for line in decode_lines(data))
    name = next((comment["name"] for comment in name_comments if comment), "")
    return PaletteData(tuple(colors), name)


def write_txt(palette: PaletteData) -> bytes:
    """Write a Paint.NET palette."""
    check_color_count(palette, MAX_COLOR_COUNT, "txt")
    lines = [";paint.net Palette File"]
    if palette.name:
        lines.append(f";Palette Name: {collapse_whitespace(palette.name)}")
    lines.extend(bytes([color.alpha, *color.rgb]).hex().upper() for color in palette.colors)
    return encode_lines(lines, "\r\n")


def _parse_argb(code: str) -> Swatch:
    """Parse eight hex digits as AARRGGBB, and any other code as `Swatch.parse` does."""
    match = re.fullmatch(r"(?i)(?:#|0x)?(?P<alpha>[0-9a-f]{2})(?P<rgb>[0-9a-f]{6})", code)
    if match:
        return Swatch.parse(match["rgb"] + match["alpha"])
    return Swatch.parse(code)
