"""The big-endian fields, UTF-16 names and color models that Adobe's swatch formats share."""

import struct
from collections.abc import Sequence
from typing import Any

lazy from coloraide import Color

from imgquant.errors import InputError
from imgquant.palette.swatch import Swatch

MAX_NAME_LENGTH = 16_000  # In characters. Even as surrogate pairs, this many fit a 16-bit length field.


class BinaryReader:
    """Reads big-endian fields in sequence, and reports errors with the current offset."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.offset = 0

    def read_fields(self, field_format: str) -> tuple[Any, ...]:
        """Read the fields of a `struct` format string that has no byte order prefix."""
        big_endian_format = ">" + field_format
        end_offset = self.offset + struct.calcsize(big_endian_format)
        if end_offset > len(self.data):
            raise self.create_error("the file is truncated")
        fields = struct.unpack_from(big_endian_format, self.data, self.offset)
        self.offset = end_offset
        return fields

    def read_name(self, length_format: str) -> str:
        """Read a null-terminated UTF-16 string that is preceded by its length in code units."""
        (unit_count,) = self.read_fields(length_format)
        (encoded_name,) = self.read_fields(f"{2 * unit_count}s")
        return encoded_name.decode("utf-16-be", "replace").rstrip("\0")

    def skip_to(self, offset: int) -> None:
        """Advance to `offset`, unless it has been passed."""
        if offset > self.offset:
            self.read_fields(f"{offset - self.offset}x")

    def create_error(self, cause: str) -> InputError:
        """Return an error for a defect at the current offset."""
        return InputError(f"offset {self.offset}: {cause}; export the palette again")


def encode_name(name: str, length_format: str) -> bytes:
    """Encode a name as `BinaryReader.read_name` reads it."""
    encoded_name = (name[:MAX_NAME_LENGTH] + "\0").encode("utf-16-be", "replace")
    return struct.pack(">" + length_format, len(encoded_name) // 2) + encoded_name


def convert_to_swatch(color_model: str, components: Sequence[float], name: str) -> Swatch:
    """Convert an "RGB", "CMYK", "LAB" or "GRAY" color to sRGB. Components are from 0 to 1, except Lab's a and b."""
    if color_model == "CMYK":  # These files have no ICC profile, so the conversion is approximate.
        *inks, black = components
        rgb = [(1 - ink) * (1 - black) for ink in inks]
    elif color_model == "LAB":
        lightness, a, b = components
        rgb = Color("lab", [100 * lightness, a, b]).convert("srgb").clip().coords()
    elif color_model == "GRAY":
        rgb = [components[0]] * 3
    else:
        rgb = list(components)
    return Swatch.from_channels([round(255 * value) for value in rgb], name)
