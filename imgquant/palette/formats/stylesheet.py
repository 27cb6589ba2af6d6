"""CSS custom properties (.css) and SCSS variables (.scss)."""

import re

from imgquant.palette.data import PaletteData
from imgquant.palette.formats.common import collapse_whitespace, encode_lines
from imgquant.palette.formats.css_color import has_color_syntax, parse_css_color
from imgquant.palette.formats.css_tokens import serialize_css
from imgquant.palette.formats.css_variables import Declaration, VariableTable
from imgquant.palette.formats.theme import ThemeBuilder
from imgquant.palette.formats.variable_names import assign_variable_names, slugify
from imgquant.palette.swatch import get_css_colors
from imgquant.text import decode_text, split_lines

# Channel lists that a stylesheet passes to a color function elsewhere, as in "hsl(var(--primary))".
HSL_CHANNELS_PATTERN = r"[\d.]+(deg)?,? +[\d.]+%,? +[\d.]+%"
RGB_CHANNELS_PATTERN = r"\d{1,3}(,? +|,)\d{1,3}\1\d{1,3}"
MAX_NON_COLOR_INTEGER = 8  # Three integers up to this, such as the flex shorthand "1 1 0", are not read as RGB.


def read_stylesheet(data: bytes) -> PaletteData:
    """Read each CSS or SCSS variable whose computed value is a color. An alias of another one adds no color."""
    variables = VariableTable("\n".join(split_lines(decode_text(data))))
    builder = ThemeBuilder()
    for declaration in variables.get_effective_declarations():
        _add_declaration(builder, declaration, variables)
    return builder.build_palette()


def write_css(palette: PaletteData, prefix: str = "", *, ramps: bool = False) -> bytes:
    """Write a `:root` rule with one custom property for each color and each role."""
    variables = assign_variable_names(palette, prefix, ramps=ramps)
    prefix_slug = slugify(prefix)
    property_prefix = f"--{prefix_slug}-" if prefix_slug else "--"
    lines = [":root {"]
    for name, color in variables.colors.items():
        lines.append(f"  {property_prefix}{name}: {color.css};")
    for role, name in variables.role_aliases.items():
        lines.append(f"  {property_prefix}{role}: var({property_prefix}{name});")
    lines.append("}")
    return encode_lines(lines)


def write_scss(palette: PaletteData, prefix: str = "", *, ramps: bool = False) -> bytes:
    """Write one SCSS variable for each color and each role."""
    variables = assign_variable_names(palette, prefix, ramps=ramps)
    lines = []
    for name, color in variables.colors.items():
        lines.append(f"{_format_scss_variable(prefix, name)}: {color.css};")
    for role, name in variables.role_aliases.items():
        lines.append(f"{_format_scss_variable(prefix, role)}: {_format_scss_variable(prefix, name)};")
    return encode_lines(lines)


def _add_declaration(builder: ThemeBuilder, declaration: Declaration, variables: VariableTable) -> None:
    """Add a declaration's color to `builder`, or its error if the value is meant as a color and is unreadable."""
    value = serialize_css(declaration.value)
    is_derived = "$" in value or "var(" in value.lower()
    try:
        if is_derived:
            value = variables.expand_value(declaration)
        value = _wrap_channel_list(collapse_whitespace(value))
        if has_color_syntax(value) or value.lower() in get_css_colors():
            name = declaration.name.removeprefix("$").removeprefix("--")
            builder.add_color(parse_css_color(value, name), is_derived=is_derived)
    except ValueError as error:
        if has_color_syntax(value):
            line_number, _ = declaration.position
            builder.add_error(f"line {line_number}", error)


def _wrap_channel_list(value: str) -> str:
    """Wrap a bare channel list in its color function, and return any other value unchanged."""
    if re.fullmatch(HSL_CHANNELS_PATTERN, value):
        return f"hsl({value})"
    if re.fullmatch(RGB_CHANNELS_PATTERN, value):
        max_channel = max(int(channel) for channel in re.findall(r"\d+", value))
        if MAX_NON_COLOR_INTEGER < max_channel <= 255:
            return f"rgb({value})"
    return value


def _format_scss_variable(prefix: str, name: str) -> str:
    """Return "$prefix-name", with "color-" before a leading digit, which SCSS does not allow."""
    identifier = slugify(f"{prefix} {name}")
    if identifier[:1].isdecimal():
        return f"$color-{identifier}"
    return f"${identifier}"
