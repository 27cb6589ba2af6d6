"""PNG swatch strips: one row of uniform squares.

A strip is decoded as an image, so its reader is `imgquant.palette.lookup.read_swatch_strip`.
"""

import io

import numpy as np
lazy import PIL.Image

from imgquant.errors import OutputError
from imgquant.palette.data import PaletteData

SQUARE_SIZE = 32  # Pixels.


def write_png(palette: PaletteData) -> bytes:
    """Write an RGB or RGBA PNG with one square for each color."""
    if not palette.colors:
        raise OutputError("the palette has no colours, and a PNG cannot be empty; choose another format")
    row = np.array([[color.rgba for color in palette.colors]], np.uint8)[..., : palette.channel_count]
    strip = row.repeat(SQUARE_SIZE, axis=0).repeat(SQUARE_SIZE, axis=1)
    buffer = io.BytesIO()
    PIL.Image.fromarray(strip).save(buffer, "PNG")
    return buffer.getvalue()
