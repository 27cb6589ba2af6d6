"""The built-in palettes, which are selected by name."""

import itertools
import re
from collections.abc import Iterable

from imgquant.palette.palette import Palette
from imgquant.palette.swatch import Swatch

EGA_PRIMARY_LEVEL = 0xAA
EGA_SECONDARY_LEVEL = 0x55
CGA_COLOR_CODES = (0, 1, 2, 3, 4, 5, 20, 7, *range(56, 64))  # As EGA codes. These are also EGA's default palette.


def _format_gray_ramp(level_count: int) -> str:
    """Return the hex codes of evenly spaced grays from black to white."""
    levels = [255 * index // (level_count - 1) for index in range(level_count)]
    return " ".join(f"{level:02x}" * 3 for level in levels)


def _format_ega_colors(codes: Iterable[int]) -> str:
    """Return the hex codes of 6-bit EGA color codes."""
    return " ".join(_decode_ega_color(code).hex() for code in codes)


def _decode_ega_color(code: int) -> bytes:
    """Return the RGB of an EGA code, whose bits 2, 1 and 0 are primary RGB, and bits 5, 4 and 3 secondary RGB."""
    levels = []
    for bit_index in (2, 1, 0):
        primary_bit = (code >> bit_index) & 1
        secondary_bit = (code >> (bit_index + 3)) & 1
        levels.append(EGA_PRIMARY_LEVEL * primary_bit + EGA_SECONDARY_LEVEL * secondary_bit)
    return bytes(levels)


# Each value is a space-separated list of hex codes, in index order.
BUILTIN_PALETTES = frozendict(
    {
        "bw": _format_gray_ramp(2),
        "grey4": _format_gray_ramp(4),
        "grey16": _format_gray_ramp(16),
        "grey256": _format_gray_ramp(256),
        "websafe": " ".join("".join(digits) for digits in itertools.product("0369cf", repeat=3)),
        "gameboy": "0f380f 306230 8bac0f 9bbc0f",
        "pico8": (
            "000000 1d2b53 7e2553 008751 ab5236 5f574f c2c3c7 fff1e8 "
            "ff004d ffa300 ffec27 00e436 29adff 83769c ff77a8 ffccaa"
        ),
        # The index order of seven-color (ACeP) panels: black, white, green, blue, red, yellow, orange.
        "epaper7": "000000 ffffff 00ff00 0000ff ff0000 ffff00 ff8000",
        # The index order of Waveshare's driver for Spectra 6 panels. Index 4 is unused, so it repeats black.
        "spectra6": "000000 ffffff ffff00 ff0000 000000 0000ff 00ff00",
        "bwr": "000000 ffffff ff0000",
        "cga": _format_ega_colors(CGA_COLOR_CODES),
        "ega": _format_ega_colors(range(64)),
        # Philip Timmermann's 2001 measurement of the VIC-II.
        "c64": (
            "000000 ffffff 68372b 70a4b2 6f3d86 588d43 352879 b8c76f "
            "6f4f25 433900 9a6759 444444 6c6c6c 9ad284 6c5eb5 959595"
        ),
        # The 2C02 outputs composite video and defines no RGB values. This is the decoding that most emulators use.
        "nes": (
            "666666 002a88 1412a7 3b00a4 5c007e 6e0040 6c0600 561d00 "
            "333500 0b4800 005200 004f08 00404d 000000 000000 000000 "
            "adadad 155fd9 4240ff 7527fe a01acc b71e7b b53120 994e00 "
            "6b6d00 388700 0c9300 008f32 007c8d 000000 000000 000000 "
            "fffeff 64b0ff 9290ff c676ff f36aff fe6ecc fe8170 ea9e22 "
            "bcbe00 88d800 5ce430 45e082 48cdde 4f4f4f 000000 000000 "
            "fffeff c0dfff d3d2ff e8c8ff fbc2ff fec4ea feccc5 f7d8a5 "
            "e4e594 cfef96 bdf4ab b3f3cc b5ebf2 b8b8b8 000000 000000"
        ),
    }
)
# An index that must not be written, and its replacement. NES color $0D is below the black level and disturbs sync.
FORBIDDEN_INDICES = frozendict({"nes": (0x0D, 0x0F)})
PALETTE_ALIASES = frozendict(
    {
        "blackwhitered": "bwr",
        "commodore64": "c64",
        "blackwhite": "bw",
        "blackandwhite": "bw",
        "greys": "grey16",
        "epaper": "epaper7",
        "eink": "epaper7",
    }
)


def find_builtin_palette(name: str) -> Palette | None:
    """Look up a built-in palette.

    Parameters
    ----------
    name : str
        A name or an alias. Case, hyphens, underscores and spaces are ignored, and "gray" equals "grey".

    Returns
    -------
    Palette or None
        The palette under its canonical name, or None if `name` is unknown.
    """
    normalized_name = re.sub(r"[-_ ]", "", name.lower()).replace("gray", "grey")
    canonical_name = PALETTE_ALIASES.get(normalized_name, normalized_name)
    if canonical_name not in BUILTIN_PALETTES:
        return None
    colors = tuple(Swatch.parse(code) for code in BUILTIN_PALETTES[canonical_name].split())
    return Palette(colors, canonical_name)
