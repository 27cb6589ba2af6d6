"""Unique identifiers for the colors and roles of a palette, for stylesheets and design tokens."""

import re
from collections.abc import Container, Sequence
from typing import NamedTuple

from imgquant.palette.color_names import get_descriptive_name
from imgquant.palette.data import PaletteData
from imgquant.palette.ramps import RAMP_STEPS, compute_ramp
from imgquant.palette.swatch import Swatch

RAMP_VARIABLE_COUNT = len(RAMP_STEPS) + 1  # The steps and the text color.


class ThemeVariables(NamedTuple):
    """The color of each variable name, and the variable name to which each role refers."""

    colors: dict[str, Swatch]
    role_aliases: dict[str, str]


def slugify(text: str) -> str:
    """Reduce `text` to lowercase letters, digits and hyphens, so that it cannot contain any syntax."""
    return "-".join(re.findall(r"[^\W_]+", text.lower()))


def assign_variable_names(palette: PaletteData, prefix: str = "", *, ramps: bool = False) -> ThemeVariables:
    """Name each color uniquely. A role has no alias if a color has its name.

    The caller adds `prefix`, so it is removed from names that already have it. With `ramps`, each color is followed
    by its steps, "NAME-50" to "NAME-950", and by its text color, "on-NAME".
    """
    colors: dict[str, Swatch] = {}
    for color in palette.colors:
        base_name = slugify(color.label).removeprefix(f"{slugify(prefix)}-")
        if not base_name:
            base_name = slugify(get_descriptive_name(*color.oklch))
        name = _make_unique(base_name, colors, ramps=ramps)
        colors[name] = color
        if ramps:
            colors |= zip(_get_ramp_names(name), _get_ramp_colors(color), strict=True)
    role_aliases = {}
    for role, role_color in palette.roles.items():
        if role not in colors:
            role_aliases[role] = next(name for name, color in colors.items() if color is role_color)
    return ThemeVariables(colors, role_aliases)


def remove_ramp_variables(colors: Sequence[Swatch]) -> tuple[Swatch, ...]:
    """Remove the steps and text colors that `assign_variable_names` added, unless they have been edited."""
    base_colors = []
    index = 0
    while index < len(colors):
        color = colors[index]
        base_colors.append(color)
        index += 1
        if _is_generated_ramp(colors[index : index + RAMP_VARIABLE_COUNT], color):
            index += RAMP_VARIABLE_COUNT
    return tuple(base_colors)


def _is_generated_ramp(candidates: Sequence[Swatch], base_color: Swatch) -> bool:
    """Return whether `candidates` are exactly the ramp variables of `base_color`."""
    step_names = [candidate.name for candidate in candidates[:-1]]
    if step_names != _get_ramp_names(base_color.name)[:-1]:  # A prefix comes before the "on" of the last name.
        return False
    return [candidate.rgba for candidate in candidates] == [color.rgba for color in _get_ramp_colors(base_color)]


def _get_ramp_names(name: str) -> list[str]:
    """Return the variable names of the steps and of the text color of the color `name`."""
    return [*(f"{name}-{step}" for step in RAMP_STEPS), f"on-{name}"]


def _get_ramp_colors(color: Swatch) -> list[Swatch]:
    """Return the colors for `_get_ramp_names`."""
    text_hex, _ = color.text
    return [*compute_ramp(color).values(), Swatch.parse(text_hex)]


def _make_unique(base_name: str, used_names: Container[str], *, ramps: bool) -> str:
    """Return the first of `base_name`, `base_name`-2 and so on that is unused, as are the names of its ramp."""
    name = base_name
    suffix = 2
    while name in used_names or (ramps and any(ramp_name in used_names for ramp_name in _get_ramp_names(name))):
        name = f"{base_name}-{suffix}"
        suffix += 1
    return name
