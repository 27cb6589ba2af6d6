"""Adobe color tables (.act): 256 RGB triples, and an optional trailer with the count and the transparent index."""

import struct

from imgquant.errors import InputError
from imgquant.palette.data import PaletteData
from imgquant.palette.formats.common import check_color_count
from imgquant.palette.swatch import Swatch

MAX_COLOR_COUNT = 256
TABLE_SIZE = 3 * MAX_COLOR_COUNT
TRAILER = struct.Struct(">HH")
NO_TRANSPARENT_INDEX = 0xFFFF


def read_act(data: bytes) -> PaletteData:
    """Read an Adobe color table."""
    if len(data) == TABLE_SIZE:
        color_count = MAX_COLOR_COUNT
        transparent_index = NO_TRANSPARENT_INDEX
    elif len(data) == TABLE_SIZE + TRAILER.size:
        color_count, transparent_index = TRAILER.unpack_from(data, TABLE_SIZE)
    else:
        raise InputError(
            f"offset {min(len(data), TABLE_SIZE)}: the file has {len(data)} bytes, and an .act file has "
            f"{TABLE_SIZE} or {TABLE_SIZE + TRAILER.size}; export it again"
        )
    if color_count > MAX_COLOR_COUNT:
        raise InputError(
            f"offset {TABLE_SIZE}: the colour count is {color_count}, above the maximum of {MAX_COLOR_COUNT}; "
            "export it again"
        )
    colors = [Swatch.from_channels(data[offset : offset + 3]) for offset in range(0, 3 * color_count, 3)]
    # Aseprite writes transparent index 0 in every file, so index 0 stays opaque.
    if 0 < transparent_index < color_count:
        colors[transparent_index] = colors[transparent_index]._replace(alpha=0)
    return PaletteData(tuple(colors))


def write_act(palette: PaletteData) -> bytes:
    """Write an Adobe color table, in which only the first color with alpha 0 is transparent."""
    check_color_count(palette, MAX_COLOR_COUNT, "act")
    transparent_indices = (index for index, color in enumerate(palette.colors) if color.alpha == 0)
    transparent_index = next(transparent_indices, NO_TRANSPARENT_INDEX)
    table = b"".join(bytes(color.rgb) for color in palette.colors)
    return table.ljust(TABLE_SIZE, b"\0") + TRAILER.pack(len(palette.colors), transparent_index)
