"""Colors given as strings, lists of numbers or records, as in JSON and CSV.

Numbers may be on a scale of 0 to 1 or of 0 to 255, which one color cannot reveal. So each color is first parsed to
a `ColorRecord`, and `convert_records` then infers one scale from all of them.
"""

import math
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from imgquant.errors import InputError
from imgquant.palette.formats.common import locate_errors
from imgquant.palette.formats.css_color import parse_css_color
from imgquant.palette.swatch import MAX_QUOTED_LENGTH, Swatch, quote_excerpt

RGB_FIELDS = ("r", "g", "b")
FIELD_ALIASES = frozendict(
    {
        "red": "r",
        "green": "g",
        "blue": "b",
        "a": "alpha",
        "opacity": "alpha",
        "colour": "color",
        "hexcode": "hex",
        "hexvalue": "hex",
        "hexcolor": "hex",
        "hexcolour": "hex",
        "rgbhex": "hex",
        "html": "hex",
        "colorname": "name",
        "colourname": "name",
        "title": "name",
        "description": "name",
    }
)
# Matches "(1, 2, 3)" and "1 2 3", each with an optional fourth number.
CHANNEL_LIST_PATTERN = r"\s*\((?P<arguments>[^)]*)\)\s*|\s*(?P<numbers>[\d.]+%?(?:[ ,]+[\d.]+%?){2,3})\s*"
PLAIN_RGB_PATTERN = r"(?i)\s*rgba?\((?P<numbers>[\d.]+(?:,\s*[\d.]+){2,3})\)\s*"
AMBIGUOUS_MAX_ALPHA = 100  # This is opaque as a percentage, and translucent on a scale of 0 to 255.


class ColorRecord(NamedTuple):
    """A color whose numbers are not yet scaled.

    Attributes
    ----------
    location : str
        The position in the file, for error messages.
    color : Swatch or list
        The parsed color, or the red, green and blue values as the file has them.
    alpha : Any
        The alpha value as the file has it, or None.
    name : str
        The color's name, or "".
    share : float or None
        The color's share, from 0 to 1.
    """

    location: str
    color: Swatch | list[Any]
    alpha: Any = None
    name: str = ""
    share: float | None = None

    @property
    def raw_channels(self) -> list[Any]:
        """The red, green and blue values that need scaling. Empty if the color is already parsed."""
        return [] if isinstance(self.color, Swatch) else self.color


class Scales(NamedTuple):
    """Whether a file's color channels, and its alpha values, are from 0 to 1 and not from 0 to 255."""

    has_unit_channels: bool
    has_unit_alpha: bool


def parse_color_list(values: Iterable[Any], *, is_native: bool = False) -> tuple[Swatch, ...]:
    """Parse values as `parse_record` does, and scale them as `convert_records` does."""
    records = []
    for number, value in enumerate(values, start=1):
        location = f"colour {number}"
        with locate_errors(location):
            records.append(parse_record(location, value))
    return convert_records(records, is_native=is_native)


def normalize_field_name(field_name: str) -> str:
    """Return the canonical name of a JSON key or a CSV column, ignoring case, spaces and punctuation."""
    key = re.sub(r"[\W_]", "", field_name.lower())
    return FIELD_ALIASES.get(key, key)


def parse_record(location: str, value: Any) -> ColorRecord:
    """Parse a string, a list of channels or a mapping of fields. Raise ValueError if `value` is not a color."""
    if isinstance(value, str):
        return _parse_string(location, value)
    if isinstance(value, list):
        return _parse_channel_list(location, value)
    if isinstance(value, dict):
        return _parse_mapping(location, value)
    raise ValueError(f'{str(value)[:MAX_QUOTED_LENGTH]} is not a colour; write it like "#1a73e8"')


def convert_records(records: list[ColorRecord], *, is_native: bool = False) -> tuple[Swatch, ...]:
    """Convert records to swatches, inferring one scale for all color channels and one for all alpha values.

    `is_native` means that imgquant wrote the file, so alpha is from 0 to 255. An ambiguous scale raises InputError.
    """
    scales = infer_scales(records, is_native=is_native)
    colors = []
    for record in records:
        with locate_errors(record.location):
            colors.append(scale_record(record, scales))
    return tuple(colors)


def infer_scales(records: list[ColorRecord], *, is_native: bool = False) -> Scales:
    """Infer the scales of `convert_records`. A percentage states its own scale, so it is no evidence for them."""
    channels = [value for record in records for value in record.raw_channels if not _is_percentage(value)]
    alphas = [record.alpha for record in records if record.alpha is not None and not _is_percentage(record.alpha)]
    return Scales(_detect_unit_channels(channels), not is_native and _detect_unit_alpha(alphas))


def scale_record(record: ColorRecord, scales: Scales) -> Swatch:
    """Create the swatch of `record`. Raise ValueError if a number is out of range."""
    color = record.color
    if not isinstance(color, Swatch):
        color = Swatch.from_channels([_scale_number(value, scales.has_unit_channels) for value in color])
    if record.alpha is not None:
        color = Swatch.from_channels([*color.rgb, _scale_number(record.alpha, scales.has_unit_alpha)])
    return color._replace(name=record.name, share=record.share)


def _parse_string(location: str, text: str) -> ColorRecord:
    """Parse a list of channels in a string, or any CSS color."""
    match = re.fullmatch(CHANNEL_LIST_PATTERN, _remove_unit_rgb_name(text))
    if not match:
        return ColorRecord(location, parse_css_color(text))
    channel_text = match["arguments"] or match["numbers"] or ""
    return _parse_channel_list(location, re.findall(r"[^\s,/]+", channel_text))


def _remove_unit_rgb_name(text: str) -> str:
    """Reduce "rgb(0.2, 0.4, 1.0)" to its list. Plotting tools write this for a scale of 0 to 1, and never for black."""
    match = re.fullmatch(PLAIN_RGB_PATTERN, text)
    if not match:
        return text
    channels = match["numbers"].split(",")[:3]
    is_unit_scale = any("." in channel for channel in channels) and max(map(_parse_number, channels)) <= 1
    return f"({match['numbers']})" if is_unit_scale else text


def _parse_channel_list(location: str, channels: list[Any]) -> ColorRecord:
    """Parse red, green, blue and an optional alpha."""
    if len(channels) not in (3, 4):
        raise ValueError(f"a colour has {len(channels)} channels; give three or four numbers")
    for value in channels:
        _parse_number(value)  # A value that is not a number is an error of this record, and not of the file's scales.
    alpha = channels[3] if len(channels) == 4 else None
    return ColorRecord(location, channels[:3], alpha)


def _parse_mapping(location: str, mapping: dict[str, Any]) -> ColorRecord:
    """Parse a JSON object or a CSV row. Empty fields are ignored."""
    fields = {normalize_field_name(key): value for key, value in mapping.items() if value not in (None, "")}
    record = parse_record(location, _pop_color_value(fields))
    share = _parse_number(fields["share"]) if "share" in fields else None
    if share is not None and not 0 <= share <= 1:
        raise ValueError(f"share={share} is out of range; give a fraction from 0 to 1")
    if "alpha" in fields:
        _parse_number(fields["alpha"])
    # A "color" field that did not supply the value is the name.
    name = str(fields.get("name", fields.get("color", "")))
    return record._replace(alpha=fields.get("alpha", record.alpha), name=name, share=share)


def _pop_color_value(fields: dict[str, Any]) -> Any:
    """Remove and return the color's value: "hex", or else "r", "g" and "b", or else "rgb", or else "color"."""
    if "hex" in fields:
        return fields.pop("hex")
    if all(field in fields for field in RGB_FIELDS):
        return [fields.pop(field) for field in RGB_FIELDS]
    for field in ("rgb", "color"):
        if field in fields:
            return fields.pop(field)
    raise ValueError("the colour value is missing; give hex, or r, g and b")


def _parse_number(value: Any) -> float:
    """Parse a number with a decimal point or comma. A percentage becomes a fraction."""
    text = str(value).replace(",", ".")
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = math.nan
    if not math.isfinite(255 * number):
        raise ValueError(f"{quote_excerpt(str(value))} is not a number; correct it")
    return number / 100 if text.endswith("%") else number


def _is_percentage(value: Any) -> bool:
    """Return whether a number is written with a percent sign."""
    return str(value).endswith("%")


def _scale_number(value: Any, has_unit_scale: bool) -> float:
    """Convert a channel or an alpha value to a scale of 0 to 255."""
    number = _parse_number(value)
    return round(255 * number) if has_unit_scale or _is_percentage(value) else number


def _detect_unit_channels(channels: list[Any]) -> bool:
    """Return whether the color channels are on a scale of 0 to 1."""
    if not 0 < max(map(_parse_number, channels), default=0) <= 1:
        return False
    if all(str(value).isdecimal() for value in channels):
        raise InputError(
            "every channel is 0 or 1, which is valid on either scale (0 to 1, or 0 to 255); "
            "write full intensity as 1.0 or 255"
        )
    return True


def _detect_unit_alpha(alphas: list[Any]) -> bool:
    """Return whether the alpha values are on a scale of 0 to 1."""
    max_alpha = max(map(_parse_number, alphas), default=0)
    if max_alpha == AMBIGUOUS_MAX_ALPHA:
        raise InputError("the largest alpha is 100, which could be opaque or 100/255; write opaque as 255, 1 or 100%")
    return max_alpha <= 1
