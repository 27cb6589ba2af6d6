"""A sample palette, and a reader for palette text."""

from imgquant import Palette
from imgquant.palette.files import read_palette
from imgquant.palette.swatch import Swatch

RED_AND_BLUE = ["#ff0000", "#0000ff"]
# It has a repeated color, three alpha levels, and names that contain the syntax of CSV, XML and CSS.
NAMED_PALETTE = Palette(
    (
        Swatch((26, 115, 232), 255, 'Sky, "light" é'),
        Swatch((0, 0, 1), 0, "=1+1"),
        Swatch((26, 115, 232), 128, "</text><b>;}"),
    ),
    "Brand",
)
THEME_COLORS = [("brand-500", "#ff0000"), ("sea", "#0000ff")]


def read_text(text, format_name):
    return read_palette(text.encode(), format_name)


def get_named_colors(palette):
    return [(color.name, color.css) for color in palette.colors]
