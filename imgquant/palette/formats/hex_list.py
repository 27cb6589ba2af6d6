"""Lists of RRGGBB or RRGGBBAA codes (.hex), as Lospec exports them."""

import re
from collections.abc import Iterator

from imgquant.palette.data import PaletteData
from imgquant.palette.formats.common import decode_lines, encode_lines, locate_errors
from imgquant.palette.swatch import Swatch

# A comment starts at ";", at "//", or at a "#" that is followed by whitespace and then not by a hex code.
COMMENT_PATTERN = r"(;|//|#(?=\s+(?![0-9a-fA-F]{6}\b)|$)).*"
# A semicolon between two hex codes is a separator, and does not start a comment.
SEMICOLON_SEPARATOR_PATTERN = r"(?i)(?<=[0-9a-f]{6});(?=\s*#?[0-9a-f]{6}\b)"


def read_hex(data: bytes) -> PaletteData:
    """Read a list of hex codes."""
    colors = []
    for location, code in iterate_color_codes(data):
        with locate_errors(location):
            colors.append(Swatch.parse(code))
    return PaletteData(tuple(colors))


def write_hex(palette: PaletteData) -> bytes:
    """Write one hex code to a line, without "#"."""
    return encode_lines(color.css.removeprefix("#") for color in palette.colors)


def iterate_color_codes(data: bytes) -> Iterator[tuple[str, str]]:
    """Yield the location and the text of each token outside comments."""
    for line in decode_lines(data):
        text = re.sub(SEMICOLON_SEPARATOR_PATTERN, ",", line.text)
        text = re.sub(COMMENT_PATTERN, "", text)
        text = re.sub(r"#\s+", "#", text)
        for code in re.findall(r"[^\s,]+", text):
            yield line.location, code
