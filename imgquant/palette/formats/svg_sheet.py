"""SVG swatch sheets: a grid of cards with each color's name, hex code and share."""

import math
lazy import html

from imgquant.palette.data import PaletteData
from imgquant.palette.formats.common import collapse_whitespace, encode_lines
from imgquant.palette.swatch import Swatch

MAX_COLUMN_COUNT = 6
# Lengths are in CSS pixels.
CARD_WIDTH = 160
CARD_HEIGHT = 96
FONT_SIZE = 13
TEXT_LEFT = 12
FIRST_BASELINE = 26
LINE_HEIGHT = 20


def write_svg(palette: PaletteData) -> bytes:
    """Write a labeled sheet. An empty palette gives a blank sheet with the size of one card."""
    card_count = max(len(palette.colors), 1)
    width = CARD_WIDTH * min(card_count, MAX_COLUMN_COUNT)
    height = CARD_HEIGHT * math.ceil(card_count / MAX_COLUMN_COUNT)
    title = collapse_whitespace(palette.name) or "Palette"
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="{FONT_SIZE}">',
        f"<title>{html.escape(title)}</title>",
    ]
    for index, color in enumerate(palette.colors):
        row, column = divmod(index, MAX_COLUMN_COUNT)
        lines.extend(_render_card(color, column * CARD_WIDTH, row * CARD_HEIGHT))
    lines.append("</svg>")
    return encode_lines(lines)


def _render_card(color: Swatch, left: int, top: int) -> list[str]:
    """Return the markup of one card. It is a nested <svg>, which clips a long name."""
    captions = [collapse_whitespace(color.label), color.css]
    if color.share is not None:
        captions.append(f"{color.share:.1%}")
    text_color, _ = color.text
    lines = [
        f'<svg x="{left}" y="{top}" width="{CARD_WIDTH}" height="{CARD_HEIGHT}" fill="{text_color}">',
        f'<rect width="100%" height="100%" fill="{color.hex}" fill-opacity="{color.alpha / 255:.3g}"/>',
    ]
    for index, caption in enumerate(captions):
        lines.append(f'<text x="{TEXT_LEFT}" y="{FIRST_BASELINE + LINE_HEIGHT * index}">{html.escape(caption)}</text>')
    lines.append("</svg>")
    return lines
