"""Resolving a palette argument: a built-in name, a palette file, an image or a list of colors."""

import os
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from imgquant.arrays import Array
from imgquant.color import MIN_VISIBLE, OKLAB
from imgquant.core.effort import MAX_EFFORT
from imgquant.core.image import MAX_COLORS, Image
from imgquant.errors import InputError, OptionError
from imgquant.features.histogram import compute_histogram, find_distinct_colors
from imgquant.io.loader import load_image
from imgquant.palette.fit_problem import build_fit_problem
from imgquant.palette.fitting import fit_palette
from imgquant.palette.palette import Palette
from imgquant.palette.swatch import Swatch
from imgquant.storage import FilePath, get_extension, is_url, read_bytes
lazy from imgquant.palette.builtin import BUILTIN_PALETTES, find_builtin_palette
lazy from imgquant.palette.files import read_palette
lazy from imgquant.palette.formats.records import parse_color_list
lazy from imgquant.palette.formats.registry import READABLE_FORMATS

type ColorLike = str | Sequence[int]
type PaletteLike = Palette | FilePath | Sequence[ColorLike] | Array


def load_palette(source: PaletteLike, k: int | None = None) -> Palette:
    """Load a palette from any source that `--palette` accepts.

    Parameters
    ----------
    source : Palette, str, path-like, sequence or ndarray
        A built-in name, the path or URL of a palette file or an image, a string of hex codes, or a sequence of
        colors. An array has shape (n, 3) or (n, 4), with integers from 0 to 255 or floats from 0 to 1.
    k : int, optional
        The number of colors to fit to an image that has more than 256. The default is 256.

    Returns
    -------
    Palette
        A palette with at least one color.

    Raises
    ------
    OptionError
        If `source` is empty, or is neither a name, a file nor a list of colors.
    InputError
        If the file is unreadable or malformed.
    """
    palette = _resolve_source(source, k)
    if not palette.colors:
        raise OptionError("the palette has no colours; give at least one")
    return palette


def parse_colors(colors: str | Sequence[ColorLike] | Array) -> Palette:
    """Parse a list of colors.

    Parameters
    ----------
    colors : str, sequence or ndarray
        Strings of hex codes or CSS names, separated by whitespace, commas or semicolons, and sequences of three or
        four channels, as integers from 0 to 255 or floats from 0 to 1.

    Returns
    -------
    Palette

    Raises
    ------
    OptionError
        If an item is not a color.
    """
    try:
        items = _split_color_items(colors)
        if any(_has_float_channel(item) for item in items):
            return Palette(parse_color_list(items))
        return Palette(tuple(_parse_color_item(item) for item in items))
    except (ValueError, InputError) as error:
        raise OptionError(str(error)) from None
    except TypeError:
        raise OptionError("a colour has an unsupported type; give each as a hex string or as (r, g, b)") from None


def read_swatch_strip(image: Image) -> Palette | None:
    """Return the colors of a PNG that is one row of uniform squares, with duplicates, or None for any other image."""
    if image.format != "png" or image.frame_count > 1:
        return None
    square_size = image.height
    if image.width % square_size or image.width == square_size:
        return None
    pixels = image.get_first_pixels()
    colors = pixels[0, ::square_size]
    is_visible = colors >= MIN_VISIBLE
    if not is_visible.any() or not (pixels == colors.repeat(square_size)).all():
        return None
    return Palette.from_pixels(colors, counts=is_visible)


def _resolve_source(source: PaletteLike, k: int | None) -> Palette:
    """Dispatch on the kind of `source`. A built-in name takes precedence over a file of the same name."""
    if isinstance(source, Palette):
        return source
    if not isinstance(source, str | os.PathLike):
        return parse_colors(source)
    if isinstance(source, str):
        builtin_palette = find_builtin_palette(source)
        if builtin_palette is not None:
            return builtin_palette
    text = os.fspath(source)
    if os.path.isfile(text) or get_extension(text) or is_url(text):
        return _load_file(text, k)
    return _parse_inline_palette(text)


def _parse_inline_palette(text: str) -> Palette:
    """Parse a palette argument that is neither a built-in name nor a file."""
    alternatives = f"or name a file or one of {', '.join(BUILTIN_PALETTES)}"
    try:
        palette = parse_colors(text)
    except OptionError as error:
        raise OptionError(f"palette: {error}, {alternatives}") from None
    if len(palette) == 1 and "#" not in text:  # A word such as "red" or "c65" is more likely a mistyped name.
        raise OptionError(f"palette={text!r} would be a single colour; write that as hex with its #, {alternatives}")
    return palette


def _split_color_items(colors: str | Sequence[ColorLike] | Array) -> list[Any]:
    """Return one string, or one list of Python numbers, for each color."""
    if isinstance(colors, str):
        colors = [colors]
    items: list[Any] = []
    for color in colors:
        if isinstance(color, str):
            items.extend(re.findall(r"[^\s,;]+", color))
        else:
            items.append(np.asarray(color).tolist())
    return items


def _has_float_channel(item: str | list[Any]) -> bool:
    """Return whether `item` is a list with a float, whose scale must be inferred from all the colors."""
    return not isinstance(item, str) and any(isinstance(channel, float) for channel in item)


def _parse_color_item(item: str | list[int]) -> Swatch:
    """Parse a hex code, a CSS name or a list of integer channels."""
    return Swatch.parse(item) if isinstance(item, str) else Swatch.from_channels(item)


def _load_file(path: str, k: int | None) -> Palette:
    """Load a palette file, or the palette of an image if the extension is not that of a palette format."""
    extension = get_extension(path)
    if extension in READABLE_FORMATS:
        return read_palette(path, extension)
    data = read_bytes(path)
    try:
        image = load_image(data)
    except InputError as error:
        extensions = ", ".join(f".{format_name}" for format_name in READABLE_FORMATS)
        raise InputError(f"{path}: {error}, or a palette file ({extensions})") from None
    return read_swatch_strip(image) or Palette.from_pixels(_get_image_colors(image, k))


def _get_image_colors(image: Image, k: int | None) -> Array:
    """Return the image's color table, its distinct visible colors, or `k` fitted colors if it has over 256."""
    histogram = compute_histogram(image, MAX_EFFORT)
    if len(histogram.keys) > MAX_COLORS:
        problem = build_fit_problem(histogram.drop_transparent(), OKLAB, "nearest")
        return fit_palette(problem, k or MAX_COLORS).colors
    if image.format != "gif" and image.load_indexed:  # A GIF's color table is padded to a power of two.
        indexed = image.load_indexed()
        if indexed is not None:
            _, color_table = indexed
            return color_table
    colors = np.concatenate([find_distinct_colors(frame.pixels) for frame in image.iterate_frames()])
    return find_distinct_colors(colors[colors > 0])
