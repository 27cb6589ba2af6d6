"""JASC palettes (.pal) of Paint Shop Pro, with an optional fourth number for alpha."""

import re

from imgquant.errors import InputError
from imgquant.palette.data import PaletteData
from imgquant.palette.formats.common import Line, decode_lines, encode_lines, locate_errors, parse_decimal_color
from imgquant.palette.swatch import Swatch

SIGNATURE = "JASC-PAL"
VERSION = "0100"
HEADER_LINE_COUNT = 3  # The signature, the version and the color count.


def read_pal(data: bytes) -> PaletteData:
    """Read a JASC palette."""
    if data.startswith(b"RIFF"):
        raise InputError("offset 0: Microsoft RIFF palettes are not supported; export it as JASC .pal")
    lines = [line for line in decode_lines(data) if not line.text.startswith(("#", ";"))]
    if len(lines) < HEADER_LINE_COUNT or lines[0].text.upper() != SIGNATURE or not lines[2].text.isdecimal():
        raise InputError(
            f"line 1: a .pal file must start with the lines {SIGNATURE!r}, {VERSION!r} and the colour count; add them"
        )
    colors = tuple(_parse_color_line(line) for line in lines[HEADER_LINE_COUNT:])
    count_line = lines[2]
    if int(count_line.text) != len(colors):
        raise InputError(
            f"{count_line.location}: the colour count is {count_line.text}, but {len(colors)} follow; correct it"
        )
    return PaletteData(colors)


def write_pal(palette: PaletteData) -> bytes:
    """Write a JASC palette."""
    channel_count = palette.channel_count
    lines = [SIGNATURE, VERSION, str(len(palette.colors))]
    for color in palette.colors:
        lines.append(" ".join(str(value) for value in color.rgba[:channel_count]))
    return encode_lines(lines, "\r\n")


def _parse_color_line(line: Line) -> Swatch:
    """Parse exactly four integers as RGBA, and anything else as RGB with an optional name."""
    channel_count = 4 if re.fullmatch(r"(\d+\s+){3}\d+", line.text) else 3
    with locate_errors(line.location):
        return parse_decimal_color(line.text, channel_count)
