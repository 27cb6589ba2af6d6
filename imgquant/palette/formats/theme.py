"""Assembling the palette of a theme file, such as a stylesheet or design tokens.

The colors of a theme are identified by name and not by index, so an unreadable one is omitted with a note.
"""

from imgquant.errors import InputError
from imgquant.palette.data import PaletteData
from imgquant.palette.swatch import Swatch
from imgquant.text import format_count
lazy from imgquant.palette.formats.variable_names import remove_ramp_variables


class ThemeBuilder:
    """Collects the colors of a theme in document order, and the errors of its unreadable values."""

    def __init__(self) -> None:
        self._entries: list[tuple[Swatch, bool]] = []
        self._errors: list[str] = []

    def add_color(self, color: Swatch, *, is_derived: bool = False) -> None:
        """Add a color. A derived color, such as an alias, is used only if the theme has no equal one."""
        self._entries.append((color, is_derived))

    def add_error(self, location: str, error: Exception) -> None:
        """Record that the value at `location` is meant as a color and is unreadable."""
        self._errors.append(f"{location}: {error}")

    def build_palette(self, name: str = "") -> PaletteData:
        """Return the palette. Raise InputError if the theme has unreadable values and no color."""
        known_colors = {color.rgba for color, is_derived in self._entries if not is_derived}
        colors = []
        for color, is_derived in self._entries:
            if not is_derived or color.rgba not in known_colors:
                colors.append(color)
                known_colors.add(color.rgba)
        if not self._errors:
            return PaletteData(remove_ramp_variables(colors), name)
        if not colors:
            raise InputError(self._errors[0])
        note = f"left out {format_count(len(self._errors), 'unreadable colour')}, starting at {self._errors[0]}"
        return PaletteData(remove_ramp_variables(colors), name, notes=(note,))
