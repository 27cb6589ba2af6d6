"""GIMP palettes (.gpl), including Aseprite's RGBA extension."""

import re

from imgquant.errors import InputError
from imgquant.palette.data import PaletteData
from imgquant.palette.formats.common import (
    collapse_whitespace,
    decode_lines,
    encode_lines,
    locate_errors,
    parse_decimal_color,
)
from imgquant.palette.swatch import Swatch

SIGNATURE = "GIMP Palette"
DEFAULT_NAME = "imgquant"
# Matches "Name: x", "Columns: 4" and "Channels: RGBA", and the comments "#Palette Name: x" and "# Alpha: 255 0".
HEADER_FIELD_PATTERN = r"(?i)(?:#\s*palette |# (?=alpha))?(?P<key>name|columns|channels|alpha)\s*:\s*(?P<value>.*)"


def read_gpl(data: bytes) -> PaletteData:
    """Read a GIMP palette."""
    lines = [line for line in decode_lines(data) if not _is_plain_comment(line.text)]
    if not lines or lines[0].text.lower().split() != SIGNATURE.lower().split():
        raise InputError(f"line 1: a .gpl file must start with {SIGNATURE!r}; add that line")
    header: dict[str, str] = {}
    colors = []
    for line in lines[1:]:
        field = re.fullmatch(HEADER_FIELD_PATTERN, line.text)
        if field:
            header[field["key"].lower()] = field["value"]
        elif not line.text.startswith("#"):
            channel_count = 4 if header.get("channels", "").upper() == "RGBA" else 3
            with locate_errors(line.location):
                colors.append(parse_decimal_color(line.text, channel_count))
    return PaletteData(_apply_alpha_comment(colors, header.get("alpha", "")), header.get("name", ""))


def write_gpl(palette: PaletteData) -> bytes:
    """Write a GIMP palette. Alpha is stored in a comment, because GIMP parses "Channels: RGBA" as a color."""
    lines = [SIGNATURE, f"Name: {collapse_whitespace(palette.name) or DEFAULT_NAME}"]
    if palette.has_alpha:
        lines.append("# Alpha: " + " ".join(str(color.alpha) for color in palette.colors))
    else:
        lines.append("#")
    for color in palette.colors:
        red, green, blue = color.rgb
        lines.append(f"{red:3} {green:3} {blue:3}\t{collapse_whitespace(color.label)}")
    return encode_lines(lines)


def _is_plain_comment(text: str) -> bool:
    """Return whether a line is a comment that cannot contain a header field."""
    return text.startswith("#") and not re.search(r"(?i)name:|alpha:", text)


def _apply_alpha_comment(colors: list[Swatch], comment: str) -> tuple[Swatch, ...]:
    """Set each color's alpha from the comment, unless the number of colors has changed since it was written."""
    alphas = re.findall(r"\d+", comment)
    if len(alphas) != len(colors):
        return tuple(colors)
    with locate_errors("the Alpha comment"):
        return tuple(
            Swatch.from_channels([*color.rgb, int(alpha)], color.name)
            for color, alpha in zip(colors, alphas, strict=True)
        )
