"""The CSS color syntax, which stylesheets, design tokens, JSON and CSV all use for values.

A color is computed as in CSS Color Level 5, and then clipped to sRGB, as a browser does on an sRGB display.
The common color functions of Sass and Bootstrap are computed too.
"""

import math
import re
from collections.abc import Sequence
from contextlib import suppress

lazy from coloraide import Color

from imgquant.palette.formats.css_channels import (
    CHANNEL_FUNCTIONS,
    LEGACY_ALIASES,
    SPACE_ALIASES,
    evaluate_channels,
)
from imgquant.palette.formats.css_math import evaluate_number
from imgquant.palette.formats.css_tokens import Token, get_keyword, remove_whitespace, split_tokens, tokenize_css
from imgquant.palette.swatch import Swatch, quote_excerpt

# Functions that return a color, besides `CHANNEL_FUNCTIONS` and those whose name has the word "color".
OTHER_COLOR_FUNCTIONS = frozenset(
    {"light-dark", "device-cmyk", "mix", "lighten", "darken", "saturate", "desaturate", "adjust-hue"}
    | {"complement", "opacify", "transparentize", "fade-in", "fade-out", "tint", "shade"}
)
FUNCTION_NAME_PATTERN = r"([\w.-]+)\("
DEFAULT_MIX_SPACE = "oklab"
ROUNDING_TOLERANCE = 1e-9  # Keeps floating-point error from rounding an exact half, such as 30% of 255, down.


def has_color_syntax(text: str) -> bool:
    """Return whether `text` starts as a hex code or a color function does. It may still be invalid."""
    match = re.match(FUNCTION_NAME_PATTERN, text.lower())
    if not match:
        return text.startswith("#")
    name = match[1]
    return name in CHANNEL_FUNCTIONS or name in OTHER_COLOR_FUNCTIONS or "color" in re.split(r"[.-]", name)


def parse_css_color(text: str, name: str = "") -> Swatch:
    """Compute a CSS color, and clip it to the sRGB gamut. Raise ValueError if `text` is not a color."""
    with suppress(ValueError):  # Hex codes and names need no import of coloraide.
        return Swatch.parse(text, name)
    try:
        color = _evaluate_color(remove_whitespace(tokenize_css(text))).convert("srgb")
        components = [*color.coords(nans=False), color.alpha(nans=False)]
        levels = [math.floor(255 * min(max(value, 0), 1) + 0.5 + ROUNDING_TOLERANCE) for value in components]
    except ValueError, ArithmeticError:
        raise ValueError(f"{quote_excerpt(text.strip())} is not a colour; write it like #1a73e8") from None
    return Swatch.from_channels(levels, name)


def _evaluate_color(tokens: Sequence[Token]) -> Color:
    """Evaluate tokens, without whitespace, that are one hex code, name or function."""
    match tokens:
        case [token] if token.type == "hash":
            return Color(f"#{token.value}")
        case [token] if token.type == "ident":
            return Color(token.lower_value)
        case [token] if token.type == "function":
            return _evaluate_function(token.lower_name, remove_whitespace(token.arguments))
        case [namespace, ".", token] if get_keyword(namespace) == "color" and token.type == "function":
            return _evaluate_sass_function(token.lower_name, split_tokens(remove_whitespace(token.arguments), ","))
    raise ValueError("expected one hex code, name or function")


def _evaluate_function(name: str, tokens: list[Token]) -> Color:
    """Evaluate a color function, given its arguments without whitespace."""
    arguments = split_tokens(tokens, ",")
    match name, arguments:
        case "light-dark", [light, _]:
            return _evaluate_color(light)
        case "color-mix", _:
            return _evaluate_color_mix(arguments)
        case _, [[keyword, origin, *channels]] if name in CHANNEL_FUNCTIONS and get_keyword(keyword) == "from":
            return evaluate_channels(name, channels, _evaluate_color([origin]))
        case _, [color, [alpha]] if LEGACY_ALIASES.get(name, name) == "rgb":  # As in Sass's "rgba(#000, 0.5)".
            return _evaluate_color(color).set("alpha", evaluate_number(alpha, 1))
        case _ if name in CHANNEL_FUNCTIONS:
            return evaluate_channels(name, tokens)
    return _evaluate_sass_function(name, arguments)


def _evaluate_color_mix(arguments: list[list[Token]]) -> Color:
    """Evaluate color-mix(), given its comma-separated arguments."""
    space = DEFAULT_MIX_SPACE
    hue_method = "shorter"
    match [get_keyword(token) for token in arguments[0]]:
        case ["in", space] | ["in", space, _, "hue"] as keywords:
            hue_method = keywords[2] if len(keywords) > 2 else hue_method
            arguments = arguments[1:]
    (first, first_weight), (second, second_weight) = (_evaluate_weighted_color(tokens) for tokens in arguments)
    if first_weight is None:
        first_weight = 0.5 if second_weight is None else 1 - second_weight
    if second_weight is None:
        second_weight = 1 - first_weight
    total_weight = first_weight + second_weight
    mixture = first.mix(second, second_weight / total_weight, space=SPACE_ALIASES.get(space, space), hue=hue_method)
    return mixture.set("alpha", mixture.alpha() * min(total_weight, 1))


def _evaluate_weighted_color(tokens: list[Token]) -> tuple[Color, float | None]:
    """Evaluate a color with an optional percentage before or after it."""
    if len(tokens) != 2:
        return _evaluate_color(tokens), None
    is_weight_first = tokens[0].type == "percentage"
    color_token, weight_token = reversed(tokens) if is_weight_first else tokens
    return _evaluate_color([color_token]), _evaluate_weight(weight_token)


def _evaluate_weight(token: Token, minimum: float = 0) -> float:
    """Evaluate a percentage as a fraction from `minimum` to 1. Sass allows the percent sign to be omitted."""
    weight = evaluate_number(token, 100) / 100
    if not minimum <= weight <= 1:
        raise ValueError(f"weight={weight} is outside the range {minimum} to 1")
    return weight


def _evaluate_sass_function(name: str, arguments: list[list[Token]]) -> Color:
    """Evaluate Sass's mix(), lighten() or darken(), or Bootstrap's tint-color(), shade-color() or shift-color()."""
    match name, arguments:
        case "mix", [first, second]:
            return _mix_opaque(_evaluate_color(first), _evaluate_color(second), 0.5)
        case "mix", [first, second, [weight]]:
            return _mix_opaque(_evaluate_color(first), _evaluate_color(second), _evaluate_weight(weight))
        case "tint-color" | "shade-color" | "shift-color", [color, [weight]]:
            shade = _evaluate_weight(weight, minimum=-1) * (-1 if name == "tint-color" else 1)
            return _mix_opaque(Color("black" if shade > 0 else "white"), _evaluate_color(color), abs(shade))
        case "lighten" | "darken", [color, [amount]]:
            hsl = _evaluate_color(color).convert("hsl")
            change = _evaluate_weight(amount) * (-1 if name == "darken" else 1)
            return hsl.set("lightness", min(max(hsl["lightness"] + change, 0), 1))
    raise ValueError(f"{name}() with {len(arguments)} arguments is not a supported color function")


def _mix_opaque(first: Color, second: Color, first_weight: float) -> Color:
    """Mix two colors in sRGB. They must be opaque, because Sass weights alpha differently from CSS."""
    if min(first.alpha(), second.alpha()) < 1:
        raise ValueError("Sass's mix() is supported only for opaque colors")
    return second.mix(first, first_weight, space="srgb")
