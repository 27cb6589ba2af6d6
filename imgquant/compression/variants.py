"""Compress one decoded image to several widths and formats."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from imgquant.compression.api import Compressed, compress_image
from imgquant.compression.options import AUTO_FORMAT, CompressOptions, resolve_compress_options
from imgquant.compression.request import DEFAULT_QUALITY
from imgquant.core.image import Image
from imgquant.errors import OptionError, TargetError, check_number
from imgquant.palette.palette import Palette

type WidthsLike = int | str | Sequence[int]


class VariantOptions(NamedTuple):
    """The widths and formats to write for each image, and the options that they share."""

    options: CompressOptions  # Its `format` is the first of `formats`.
    formats: tuple[str, ...] = ()  # Empty if the format follows from the input.
    widths: tuple[int, ...] = ()  # Ascending. Empty for one output at the size that `options` gives.

    def describe_variant_option(self) -> str | None:
        """Return the option under which an input's outputs are not one file of a known name, if there is one."""
        if self.widths:
            return f"widths={','.join(map(str, self.widths))}"
        if len(self.formats) > 1 or AUTO_FORMAT in self.formats:
            return f"format={','.join(self.formats)!r}"
        return None


def resolve_variant_options(arguments: dict[str, Any]) -> VariantOptions:
    """Parse and validate the keyword arguments of `imgquant.compress`, with `widths` and a list as `format`.

    Raises
    ------
    OptionError
        If a value is out of range, or conflicts with another.
    """
    shared_arguments = {name: value for name, value in arguments.items() if name not in ("widths", "format")}
    widths = parse_widths(arguments.get("widths"))
    if widths and arguments.get("resize") is not None:
        raise OptionError(f"widths={arguments['widths']!r} conflicts with resize={arguments['resize']!r}; drop one")

    # Each format is resolved with the other options, because it may conflict with them.
    format_names = _split_list(arguments.get("format")) or [None]
    options_by_format = [resolve_compress_options(**shared_arguments, format=name) for name in format_names]
    formats = tuple(dict.fromkeys(options.format for options in options_by_format if options.format))
    if AUTO_FORMAT in formats and len(formats) > 1:
        raise OptionError(f"format={arguments['format']!r} has auto in a list; give auto alone, or list the formats")
    return VariantOptions(options_by_format[0], formats, widths)


def parse_widths(widths: WidthsLike | None) -> tuple[int, ...]:
    """Convert a width, a sequence of widths or text such as "400,800" to distinct widths in ascending order."""
    values = [int(item) if isinstance(item, str) and item.isdecimal() else item for item in _split_list(widths)]
    for value in values:
        check_number("widths", value, 1)
    return tuple(sorted(set(map(int, values))))


def _split_list(value: object) -> list[Any]:
    """Return the items of a sequence or of comma-separated text. Any other value except None is one item."""
    if value is None:
        return []
    if isinstance(value, str):
        return [item.strip() for item in value.split(",")]
    return list(value) if isinstance(value, Sequence) else [value]


def limit_widths(widths: Sequence[int], image_width: int) -> list[int]:
    """Replace the `widths` above `image_width` by one width that equals it."""
    return sorted({min(width, image_width) for width in widths})


def compress_widths(
    image: Image,
    options: CompressOptions,
    format: str,
    widths: Sequence[int],
    shared_palette: Palette | None = None,
    symbol: str = "image",
) -> list[Compressed]:
    """Compress an image to each of several widths, in one format.

    Parameters
    ----------
    image : Image
        The decoded input.
    options : CompressOptions
        The resolved options, without `resize`.
    format : str
        The output format. "auto" is resolved at the largest width, because a `srcset` lists one format.
    widths : sequence of int
        The widths in pixels. The image is never enlarged.
    shared_palette, symbol
        As in `compress_image`.

    Returns
    -------
    list of Compressed
        One result for each of `limit_widths`, in ascending order.
    """

    def compress_width(width: int, width_options: CompressOptions, width_format: str) -> Compressed:
        resized_options = replace(width_options, resize=(width, None), no_upscale=True)
        return compress_image(image, resized_options, width_format, shared_palette, symbol=symbol)

    *smaller_widths, largest_width = limit_widths(widths, image.width)
    largest = compress_width(largest_width, options, format)
    if format != AUTO_FORMAT:
        return [*(compress_width(width, options, format) for width in smaller_widths), largest]

    results = []
    for width in smaller_widths:
        try:
            results.append(compress_width(width, _fix_auto_format(options, largest.format), largest.format))
        except TargetError:  # At this width, the target needs another coding.
            results.append(compress_width(width, options, AUTO_FORMAT))
    return [*results, largest]


def _fix_auto_format(options: CompressOptions, format: str) -> CompressOptions:
    """Return the options that have the target of "auto" in the `format` that it chose."""
    if options.has_target or options.lossless or options.requires_palette:
        return replace(options, format=format)
    return replace(options, format=format, quality=max(DEFAULT_QUALITY, options.min_quality))
