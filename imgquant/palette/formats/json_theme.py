"""Themes in JSON: objects of named colors, design tokens and Tailwind configurations."""

from typing import Any

from imgquant.palette.data import PaletteData
from imgquant.palette.formats import design_tokens, tailwind
from imgquant.palette.formats.nested_colors import NestedColor, contains_token, iterate_nested_colors
from imgquant.palette.formats.records import ColorRecord, infer_scales, parse_color_list, parse_record, scale_record
from imgquant.palette.formats.theme import ThemeBuilder
from imgquant.palette.swatch import quote_excerpt


def is_json_theme(document: dict[str, Any]) -> bool:
    """Return whether a JSON object has its colors anywhere else than in a list under "colors"."""
    return not isinstance(document.get("colors"), list) or contains_token(document)


def read_json_theme(document: dict[str, Any]) -> PaletteData:
    """Read an object of colors. A list under "colors" is indexed, so each of its items must be readable."""
    builder = ThemeBuilder()
    members = dict(document)
    name = members.pop("name") if "colors" in members and isinstance(members.get("name"), str) else ""
    if isinstance(members.get("colors"), list):
        for color in parse_color_list(members["colors"]):
            builder.add_color(color)
        members["colors"] = []

    parsed_colors = []
    for nested_color in iterate_nested_colors(members):
        location = quote_excerpt(nested_color.name)
        try:
            parsed_colors.append((_parse_nested_color(nested_color, location, document), nested_color.is_incidental))
        except ValueError as error:
            builder.add_error(location, error)
    scales = infer_scales([record for record, _ in parsed_colors])
    for record, is_incidental in parsed_colors:
        try:
            builder.add_color(scale_record(record, scales), is_derived=is_incidental)
        except ValueError as error:
            builder.add_error(record.location, error)
    return builder.build_palette(name)


def _parse_nested_color(color: NestedColor, location: str, document: dict[str, Any]) -> ColorRecord:
    """Parse one value of a theme. Raise ValueError if it is not a color."""
    value = color.value
    if design_tokens.has_components(value):
        value = design_tokens.format_css_color(value, document)
    if isinstance(value, str):
        value = tailwind.replace_alpha_placeholder(value)
    record = parse_record(location, value)
    return record._replace(name=record.name or color.name)
