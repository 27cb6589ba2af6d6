"""Physical lengths: their units, and the size of a pixel."""

import re
from typing import NamedTuple

MICROMETER_PATTERN = r"(?i)([\xb5\u03bcu]|\\u00b5)m|microns?|micromet(er|re)s?"
UNIT_SYMBOLS = frozendict(
    {"picometer": "pm", "nanometer": "nm", "millimeter": "mm", "centimeter": "cm", "meter": "m", "kilometer": "km"}
    | {"\xc5": "angstrom", "\u212b": "angstrom"}
)
METERS_PER_UNIT = frozendict(
    {"pm": 1e-12, "angstrom": 1e-10, "nm": 1e-9, "um": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1.0, "km": 1e3}
)
SIGNIFICANT_DIGITS = 12  # Removes the binary rounding error of a conversion between decimal units.


class PixelSize(NamedTuple):
    """The physical width and height of one pixel, in `unit`."""

    width: float
    height: float
    unit: str


def normalize_unit(unit: str) -> str:
    """Return the ASCII symbol of a metric unit, such as "um" for "micron", and any other unit unchanged."""
    return "um" if re.fullmatch(MICROMETER_PATTERN, unit) else UNIT_SYMBOLS.get(unit, unit)


def convert_length(length: float, unit: str, target_unit: str) -> float | None:
    """Convert `length` between two normalized units. Return None if they differ and either is not metric."""
    if unit == target_unit:
        return length
    if unit not in METERS_PER_UNIT or target_unit not in METERS_PER_UNIT:
        return None
    return float(f"{length * METERS_PER_UNIT[unit] / METERS_PER_UNIT[target_unit]:.{SIGNIFICANT_DIGITS}g}")
