"""The registry of palette file formats."""

import os
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from imgquant.errors import InputError, OptionError, check_choice
from imgquant.palette.data import PaletteData
from imgquant.palette.formats.adobe_aco import read_aco, write_aco
from imgquant.palette.formats.adobe_act import read_act, write_act
from imgquant.palette.formats.adobe_ase import read_ase, write_ase
from imgquant.palette.formats.design_tokens import write_tokens
from imgquant.palette.formats.gimp import read_gpl, write_gpl
from imgquant.palette.formats.hex_list import read_hex, write_hex
from imgquant.palette.formats.jasc import read_pal, write_pal
from imgquant.palette.formats.paint_net import read_txt, write_txt
from imgquant.palette.formats.palette_csv import read_csv, write_csv
from imgquant.palette.formats.palette_json import read_json, write_json
from imgquant.palette.formats.png_strip import write_png
from imgquant.palette.formats.stylesheet import read_stylesheet, write_css, write_scss
from imgquant.palette.formats.svg_sheet import write_svg
from imgquant.storage import FilePath, get_extension


class PaletteFormat(NamedTuple):
    """A palette file format.

    Attributes
    ----------
    extensions : tuple of str
        The file extensions without the leading dot. The first is used for generated file names.
    reader : callable or None
        `reader(data)` returns the PaletteData of a file. None if the format has no reader.
    writer : callable
        `writer(palette)` returns the contents of a file.
    accepts_prefix : bool
        Whether `writer` takes a prefix for variable names as the keyword `prefix`.
    accepts_ramps : bool
        Whether `writer` takes the keyword `ramps`, which adds the tonal ramp of each color.
    """

    extensions: tuple[str, ...]
    reader: Callable[[bytes], PaletteData] | None
    writer: Callable[..., bytes]
    accepts_prefix: bool = False
    accepts_ramps: bool = False


PALETTE_FORMATS = frozendict(
    {
        "gpl": PaletteFormat(("gpl",), read_gpl, write_gpl),
        "pal": PaletteFormat(("pal",), read_pal, write_pal),
        "hex": PaletteFormat(("hex",), read_hex, write_hex),
        "txt": PaletteFormat(("txt",), read_txt, write_txt),
        "ase": PaletteFormat(("ase",), read_ase, write_ase),
        "aco": PaletteFormat(("aco",), read_aco, write_aco),
        "act": PaletteFormat(("act",), read_act, write_act),
        "json": PaletteFormat(("json",), read_json, write_json, accepts_ramps=True),
        "csv": PaletteFormat(("csv",), read_csv, write_csv),
        "png": PaletteFormat(("png",), None, write_png),
        "css": PaletteFormat(("css",), read_stylesheet, write_css, accepts_prefix=True, accepts_ramps=True),
        "scss": PaletteFormat(("scss",), read_stylesheet, write_scss, accepts_prefix=True, accepts_ramps=True),
        "tokens": PaletteFormat(("tokens.json", "tokens"), read_json, write_tokens, accepts_ramps=True),
        "svg": PaletteFormat(("svg",), None, write_svg),
    }
)
READABLE_FORMATS = tuple(name for name, palette_format in PALETTE_FORMATS.items() if palette_format.reader)


def get_palette_format(path: FilePath) -> str:
    """Return the name of the format that `path` selects, or its extension if that is not a palette format's."""
    lowercase_path = os.fspath(path).lower()
    for format_name, palette_format in PALETTE_FORMATS.items():
        for extension in palette_format.extensions:
            # A compound extension, such as "tokens.json", takes precedence over its last part.
            if "." in extension and lowercase_path.endswith(f".{extension}"):
                return format_name
    return get_extension(path)


def decode_palette(data: bytes, format_name: str) -> PaletteData:
    """Decode the contents of a palette file.

    Parameters
    ----------
    data : bytes
        The contents of the file.
    format_name : str
        One of `READABLE_FORMATS`.

    Returns
    -------
    PaletteData
        A palette with at least one color.

    Raises
    ------
    InputError
        If the file is malformed or has no colors.
    """
    reader = PALETTE_FORMATS[format_name].reader
    if reader is None:
        raise InputError(f"format={format_name!r} has no palette reader; use one of {', '.join(READABLE_FORMATS)}")
    palette = reader(data)
    if not palette.colors:
        raise InputError("the file has no colours; add at least one")
    return palette


def encode_palette(palette: PaletteData, format_name: str, prefix: str = "", *, ramps: bool = False) -> bytes:
    """Encode a palette as the contents of a file.

    Parameters
    ----------
    palette : PaletteData
        The palette to encode.
    format_name : str
        A key of `PALETTE_FORMATS`.
    prefix : str, optional
        A prefix for variable names, in the formats that accept one.
    ramps : bool, default False
        Whether to add the tonal ramp of each color, in the formats that accept them.

    Returns
    -------
    bytes

    Raises
    ------
    OptionError
        If `format_name` is unknown, or the format does not accept `prefix` or `ramps`.
    OutputError
        If the format cannot store this number of colors.
    """
    check_choice("the palette format", format_name, PALETTE_FORMATS)
    palette_format = PALETTE_FORMATS[format_name]
    if prefix and not palette_format.accepts_prefix:
        raise OptionError(
            f"prefix={prefix!r} applies only to CSS and SCSS variables, not to format={format_name!r}; "
            "write .css or .scss, or omit the prefix"
        )
    if ramps and not palette_format.accepts_ramps:
        raise OptionError(
            f"ramps=True does not apply to format={format_name!r}; write .css, .scss, .tokens.json or .json, or omit it"
        )
    writer = partial(palette_format.writer, prefix=prefix) if prefix else palette_format.writer
    return writer(palette, ramps=True) if ramps else writer(palette)
