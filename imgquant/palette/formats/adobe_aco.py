"""Photoshop swatches (.aco): a version 1 section without names, a version 2 section with names, or both."""

import colorsys
import struct
from collections.abc import Sequence

from imgquant.palette.data import PaletteData
from imgquant.palette.formats.adobe_common import BinaryReader, convert_to_swatch, encode_name
from imgquant.palette.formats.common import check_color_count
from imgquant.palette.swatch import Swatch

UNNAMED_VERSION = 1
NAMED_VERSION = 2
NAME_LENGTH_FORMAT = "I"
MAX_COLOR_COUNT = 0xFFFF  # The count is a 16-bit field.

RGB_SPACE = 0
HSB_SPACE = 1
CMYK_SPACE = 2
LAB_SPACE = 7
GRAY_SPACE = 8

MAX_COMPONENT = 0xFFFF  # Full scale of RGB, HSB and CMYK components.
LEVEL_SCALE = MAX_COMPONENT // 255
MAX_PERCENTAGE = 10_000  # Lab's lightness and gray are stored in hundredths of a percent.
LAB_CHROMA_SCALE = 100  # Lab's a and b are stored in signed hundredths.


def read_aco(data: bytes) -> PaletteData:
    """Read Photoshop swatches, preferring the section with names."""
    reader = BinaryReader(data)
    version, colors = _read_section(reader)
    if version == UNNAMED_VERSION and data.startswith(struct.pack(">H", NAMED_VERSION), reader.offset):
        _, colors = _read_section(reader)
    return PaletteData(colors)


def write_aco(palette: PaletteData) -> bytes:
    """Write both sections, as Photoshop does, with RGB colors and no alpha."""
    check_color_count(palette, MAX_COLOR_COUNT, "aco")
    unnamed_section = [struct.pack(">HH", UNNAMED_VERSION, len(palette.colors))]
    named_section = [struct.pack(">HH", NAMED_VERSION, len(palette.colors))]
    for color in palette.colors:
        components = [LEVEL_SCALE * level for level in color.rgb]
        record = struct.pack(">4H2x", RGB_SPACE, *components)  # The fourth component is unused.
        unnamed_section.append(record)
        named_section.append(record + encode_name(color.label, NAME_LENGTH_FORMAT))
    return b"".join(unnamed_section + named_section)


def _read_section(reader: BinaryReader) -> tuple[int, tuple[Swatch, ...]]:
    """Return the version and the colors of the next section."""
    version, color_count = reader.read_fields("HH")
    if version not in (UNNAMED_VERSION, NAMED_VERSION):
        raise reader.create_error(f"not a Photoshop swatch file: its version is {version}, not 1 or 2")
    return version, tuple(_read_color(reader, has_name=version == NAMED_VERSION) for _ in range(color_count))


def _read_color(reader: BinaryReader, *, has_name: bool) -> Swatch:
    """Read a color space identifier, four 16-bit components and, in version 2, a name."""
    color_space, *components = reader.read_fields("5H")
    name = reader.read_name(NAME_LENGTH_FORMAT) if has_name else ""
    fractions = [component / MAX_COMPONENT for component in components]
    if color_space == RGB_SPACE:
        return convert_to_swatch("RGB", fractions[:3], name)
    if color_space == HSB_SPACE:
        return convert_to_swatch("RGB", colorsys.hsv_to_rgb(*fractions[:3]), name)
    if color_space == CMYK_SPACE:  # A stored 0 is full ink coverage.
        return convert_to_swatch("CMYK", [1 - fraction for fraction in fractions], name)
    if color_space == LAB_SPACE:
        return convert_to_swatch("LAB", _decode_lab(components), name)
    if color_space == GRAY_SPACE:  # The stored value is the coverage of black ink.
        return convert_to_swatch("GRAY", [1 - min(components[0] / MAX_PERCENTAGE, 1)], name)
    raise reader.create_error(f"colour space {color_space} is a spot colour library; convert the swatch to RGB")


def _decode_lab(components: Sequence[int]) -> list[float]:
    """Return lightness from 0 to 1, a and b from the unsigned 16-bit components."""
    a, b = struct.unpack(">2h", struct.pack(">2H", *components[1:3]))
    return [components[0] / MAX_PERCENTAGE, a / LAB_CHROMA_SCALE, b / LAB_CHROMA_SCALE]
