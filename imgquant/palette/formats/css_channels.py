"""The CSS functions that define a color by its channels, such as rgb(), oklch() and color() (CSS Color Level 4)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

lazy from coloraide import Color

from imgquant.palette.formats.css_math import evaluate_number
from imgquant.palette.formats.css_tokens import Token, get_keyword, split_tokens


class Channel(NamedTuple):
    """One argument of a color function."""

    keyword: str  # Its name in a relative color.
    percentage_basis: float  # The number that 100% stands for.
    minimum: float = -math.inf
    maximum: float = math.inf
    divisor: float = 1  # Converts the CSS number to coloraide's coordinate.


ALPHA = Channel("alpha", 1, 0, 1)
HUE = Channel("h", 360)
# The key is the function's name, and also that of coloraide's space, except for "rgb".
FUNCTION_CHANNELS = frozendict(
    rgb=tuple(Channel(keyword, 255, 0, 255, 255) for keyword in "rgb"),
    hsl=(HUE, Channel("s", 100, 0, 100, 100), Channel("l", 100, 0, 100, 100)),
    hwb=(HUE, Channel("w", 100, 0, divisor=100), Channel("b", 100, 0, divisor=100)),
    lab=(Channel("l", 100, 0, 100), Channel("a", 125), Channel("b", 125)),
    lch=(Channel("l", 100, 0, 100), Channel("c", 150, 0), HUE),
    oklab=(Channel("l", 1, 0, 1), Channel("a", 0.4), Channel("b", 0.4)),
    oklch=(Channel("l", 1, 0, 1), Channel("c", 0.4, 0), HUE),
)
LEGACY_ALIASES = frozendict(rgba="rgb", hsla="hsl")
CHANNEL_FUNCTIONS = frozenset({*FUNCTION_CHANNELS, *LEGACY_ALIASES, "color"})
SPACE_ALIASES = frozendict(rgb="srgb", xyz="xyz-d65")


def evaluate_channels(function_name: str, arguments: Sequence[Token], origin: Color | None = None) -> Color:
    """Evaluate a call to one of `CHANNEL_FUNCTIONS`.

    Parameters
    ----------
    function_name : str
        The function's name in lowercase.
    arguments : sequence of Token
        Its arguments, without whitespace and without the "from" clause.
    origin : Color, optional
        The color of the "from" clause, whose channels the arguments may use.

    Returns
    -------
    Color
        The color in the function's own space. A channel that is "none" is NaN.

    Raises
    ------
    ValueError
        If the arguments are invalid.
    """
    space_name = LEGACY_ALIASES.get(function_name, function_name)
    if function_name == "color":
        space_token, *arguments = arguments
        space_name = get_keyword(space_token)
        channels = tuple(Channel(keyword, 1) for keyword in ("xyz" if space_name.startswith("xyz") else "rgb"))
    else:
        channels = FUNCTION_CHANNELS[space_name]
    space = SPACE_ALIASES.get(space_name, space_name)
    keywords = {"none": math.nan}
    default_alpha = 1.0
    if origin is not None:
        default_alpha = origin.alpha(nans=False)
        keywords[ALPHA.keyword] = default_alpha
        for channel, coordinate in zip(channels, origin.convert(space).coords(nans=False), strict=True):
            keywords[channel.keyword] = coordinate * channel.divisor
    channel_tokens, alpha_token = _split_alpha(arguments)
    coordinates = [_evaluate_channel(*pair, keywords) for pair in zip(channel_tokens, channels, strict=True)]
    alpha = default_alpha if alpha_token is None else _evaluate_channel(alpha_token, ALPHA, keywords)
    return Color(space, coordinates, alpha)


def _split_alpha(arguments: Sequence[Token]) -> tuple[list[Token], Token | None]:
    """Return the channels and the alpha of "a b c / alpha", or of the legacy form "a, b, c, alpha"."""
    match split_tokens(arguments, "," if "," in arguments else "/"):
        case [[first, second, third]] | [[first], [second], [third]]:
            return [first, second, third], None
        case [[first, second, third], [alpha]] | [[first], [second], [third], [alpha]]:
            return [first, second, third], alpha
    raise ValueError("expected three channels and an optional alpha")


def _evaluate_channel(token: Token, channel: Channel, keywords: dict[str, float]) -> float:
    """Return the coordinate that `token` gives a channel, clamped to the channel's range."""
    value = evaluate_number(token, channel.percentage_basis, keywords)
    if math.isnan(value):
        return value
    return min(max(value, channel.minimum), channel.maximum) / channel.divisor
