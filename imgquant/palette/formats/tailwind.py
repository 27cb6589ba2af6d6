"""The conventions of a Tailwind configuration that is saved as JSON. `nested_colors` traverses it."""

from typing import Any

DEFAULT_SHADE_KEY = "DEFAULT"  # The shade that has its group's name.
THEME_KEYS = ("theme", "extend")  # Sections that also contain spacing, fonts and so on.
NON_COLOR_KEYWORDS = ("transparent", "currentcolor", "inherit", "initial", "unset", "none")
ALPHA_PLACEHOLDER = "<alpha-value>"  # Tailwind 3 replaces this with the opacity of a utility, which is 1 by default.


def is_non_color_keyword(value: Any) -> bool:
    """Return whether `value` is a CSS keyword that Tailwind lists among its colors but that has no RGB value."""
    return isinstance(value, str) and value.lower() in NON_COLOR_KEYWORDS


def replace_alpha_placeholder(text: str) -> str:
    """Return a color's text as it is in a utility without an opacity modifier."""
    return text.replace(ALPHA_PLACEHOLDER, "1")
