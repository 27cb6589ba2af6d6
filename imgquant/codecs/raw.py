"""Packed indices for firmware, as raw bytes or as a C header."""

import math
import re

from imgquant.codecs.animation import find_transparent_index
from imgquant.codecs.interface import EncodeOptions
from imgquant.color import unpack_rgba
from imgquant.core.indexed_image import IndexedImage, get_index_bit_depth, pack_indices
from imgquant.errors import OutputError

BYTES_PER_LINE = 16


def encode_raw(image: IndexedImage, options: EncodeOptions) -> bytes:
    """Pack the rows of each frame from the top, with the first pixel in the high bits and each row padded to a byte."""
    rows = image.indices.reshape(-1, image.indices.shape[2])
    return pack_indices(rows, _resolve_bit_depth(image, options.bit_depth)).tobytes()


def encode_c_header(image: IndexedImage, options: EncodeOptions) -> bytes:
    """Return a C header that defines the dimensions, the palette, any frame durations and the raw indices."""
    symbol = _sanitize_identifier(options.symbol)
    include_guard = f"IMGQUANT_{symbol.upper()}_H"
    sections = [
        [
            "/* Rows from the top, the first pixel in the high bits, each row padded to a byte. */",
            f"#ifndef {include_guard}",
            f"#define {include_guard}",
        ],
        ["#include <stdint.h>"],
        _format_macros(image, symbol, _resolve_bit_depth(image, options.bit_depth)),
        _format_palette(image, symbol),
    ]
    if len(image.indices) > 1:
        sections.append(_format_durations(image, symbol))
    sections.append(_format_data(encode_raw(image, options), symbol))
    sections.append(["#endif"])
    text = "\n\n".join("\n".join(lines) for lines in sections)
    return f"{text}\n".encode()


def _resolve_bit_depth(image: IndexedImage, requested_depth: int | None) -> int:
    """Return the requested bit depth, or the smallest sufficient one. Raise OutputError if it is too small."""
    min_depth = get_index_bit_depth(len(image.colors))
    if not requested_depth:
        return min_depth
    if requested_depth < min_depth:
        raise OutputError(
            f"{len(image.colors)} entries do not fit in {requested_depth} bits; raise --bits, or add --background"
        )
    return requested_depth


def _sanitize_identifier(name: str) -> str:
    """Reduce `name` to a C identifier of lowercase ASCII letters, digits and underscores, so it cannot inject code.

    A character outside ASCII becomes its code point, so that names in any script stay distinct.
    """
    ascii_name = "".join(character if character.isascii() else f"_u{ord(character):04x}_" for character in name)
    words = re.findall("[a-z0-9]+", ascii_name.lower())
    if not words or words[0][0].isdigit():
        words.insert(0, "image")
    return "_".join(words)


def _format_macros(image: IndexedImage, symbol: str, bit_depth: int) -> list[str]:
    frame_count, height, width = image.indices.shape
    macros = {
        "WIDTH": width,
        "HEIGHT": height,
        "FRAMES": frame_count,
        "BITS": bit_depth,
        "STRIDE": math.ceil(width * bit_depth / 8),
        "COLORS": len(image.colors),
    }
    transparent_index = find_transparent_index(image.colors)
    if transparent_index is not None:
        macros["TRANSPARENT"] = transparent_index
    return [f"#define {symbol.upper()}_{name} {value}" for name, value in macros.items()]


def _format_palette(image: IndexedImage, symbol: str) -> list[str]:
    entries = [f"    {{{red}, {green}, {blue}}}," for red, green, blue, _ in unpack_rgba(image.colors).tolist()]
    return [f"static const uint8_t {symbol}_palette[{len(entries)}][3] = {{", *entries, "};"]


def _format_durations(image: IndexedImage, symbol: str) -> list[str]:
    values = ", ".join(str(round(duration)) for duration in image.durations)
    return [f"static const uint32_t {symbol}_milliseconds[{len(image.indices)}] = {{{values}}};"]


def _format_data(data: bytes, symbol: str) -> list[str]:
    lines = [f"static const uint8_t {symbol}_data[{len(data)}] = {{"]
    for offset in range(0, len(data), BYTES_PER_LINE):
        values = data[offset : offset + BYTES_PER_LINE].hex(" ").replace(" ", ", 0x")
        lines.append(f"    0x{values},")
    lines.append("};")
    return lines
