"""Adobe Swatch Exchange (.ase): a header, followed by typed blocks for colors and groups."""

import struct

from imgquant.palette.data import PaletteData
from imgquant.palette.formats.adobe_common import BinaryReader, convert_to_swatch, encode_name
from imgquant.palette.swatch import Swatch

SIGNATURE = b"ASEF"
VERSION = (1, 0)
COLOR_BLOCK = 0x0001
GROUP_START_BLOCK = 0xC001
GROUP_END_BLOCK = 0xC002
NAME_LENGTH_FORMAT = "H"
COMPONENT_COUNTS = frozendict({"RGB": 3, "CMYK": 4, "LAB": 3, "GRAY": 1})
NORMAL_COLOR_TYPE = 2  # Neither a global color (0) nor a spot color (1).


def read_ase(data: bytes) -> PaletteData:
    """Read the colors of all groups. If there is exactly one named group, its name is the palette's."""
    reader = BinaryReader(data)
    if not data.startswith(SIGNATURE):
        raise reader.create_error("not an Adobe Swatch Exchange file (Aseprite sprites have the same extension)")
    (block_count,) = reader.read_fields("8xI")  # Skips the signature and the version.
    colors = []
    group_names: list[str] = []
    for _ in range(block_count):
        # Tolerate a block count that is too large, if the file ends by closing a group.
        if group_names and reader.offset == len(data) and data.endswith(_encode_block(GROUP_END_BLOCK, b"")):
            break
        block_type, block_size = reader.read_fields("HI")
        end_offset = reader.offset + block_size
        if block_type == GROUP_START_BLOCK and block_size > 0:
            group_names.append(reader.read_name(NAME_LENGTH_FORMAT))
        elif block_type == COLOR_BLOCK:
            colors.append(_read_color(reader))
        reader.skip_to(end_offset)
    name = group_names[0] if len(group_names) == 1 else ""
    return PaletteData(tuple(colors), name)


def write_ase(palette: PaletteData) -> bytes:
    """Write RGB colors without alpha, inside a group if the palette has a name."""
    blocks = [_encode_block(COLOR_BLOCK, _encode_color(color)) for color in palette.colors]
    if palette.name:
        group_start = _encode_block(GROUP_START_BLOCK, encode_name(palette.name, NAME_LENGTH_FORMAT))
        blocks = [group_start, *blocks, _encode_block(GROUP_END_BLOCK, b"")]
    return struct.pack(">4sHHI", SIGNATURE, *VERSION, len(blocks)) + b"".join(blocks)


def _read_color(reader: BinaryReader) -> Swatch:
    """Read the name, color model and components of a color block."""
    name = reader.read_name(NAME_LENGTH_FORMAT)
    (model_tag,) = reader.read_fields("4s")
    color_model = model_tag.decode("latin-1").strip().upper()
    if color_model not in COMPONENT_COUNTS:
        raise reader.create_error(f"swatch {name!r} has the unknown colour model {color_model!r}")
    components = reader.read_fields(f"{COMPONENT_COUNTS[color_model]}f")
    try:
        return convert_to_swatch(color_model, components, name)
    except ValueError, OverflowError:
        raise reader.create_error(f"swatch {name!r} has the invalid {color_model} components {components}") from None


def _encode_color(color: Swatch) -> bytes:
    """Return the payload of a color block."""
    components = [level / 255 for level in color.rgb]
    return encode_name(color.label, NAME_LENGTH_FORMAT) + struct.pack(">4s3fH", b"RGB ", *components, NORMAL_COLOR_TYPE)


def _encode_block(block_type: int, payload: bytes) -> bytes:
    """Return `payload` preceded by its type and size."""
    return struct.pack(">HI", block_type, len(payload)) + payload
