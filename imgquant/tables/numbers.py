"""Parsing of numbers in spreadsheet notation: decimal commas, digit grouping, currency and percent signs."""

import re
from collections.abc import Iterable

from imgquant.errors import InputError

MISSING_VALUES = frozenset(
    ("", "-", "--", "\u2013", "\u2014", "?", ".", "na", "n/a", "n.a.", "nan", "null", "none", "nil", "inf", "-inf")
)
SPREADSHEET_ERROR_PREFIXES = ("#N/A", "#DIV", "#VALUE", "#REF", "#NUM", "#NAME")
UNICODE_MINUS = "\u2212"
# Currency and percent signs, and apostrophes or spaces that group thousands.
DECORATION_PATTERN = re.compile(r"[$€£¥₹%]|\b(?:USD|EUR|GBP|CHF)\b|(?<=\d)['\u2019 \xa0\u202f\u2009](?=\d{3}\b)")
# The accounting notations "(2)", "2-" and "- 2". Exactly one group matches, and it captures the magnitude.
ACCOUNTING_NEGATIVE_PATTERN = re.compile(r"^\((.*)\)$|^(.*\d)-$|^-\s+(.*)$")
# A bound such as "<0.1" or "<LOD", or an abbreviation for a value below the detection limit.
CENSORED_PATTERN = re.compile(
    r"(?:[<>]=?|[≤≥~≈])\s*(?:[-+]?[\d.,]+(?:e[-+]?\d+)?|lo[dq]|m?dl)|n\.?d\.?|bdl|trace", re.IGNORECASE
)


def _compile_number_pattern(decimal: str, group_separator: str) -> re.Pattern[str]:
    """Return the pattern of a signed number with optional digit grouping and exponent."""
    # Inner groups of two digits occur in the Indian numbering system, as in 12,34,567.
    grouped_integer = rf"[1-9]\d{{0,2}}(?:[{group_separator}]\d{{2,3}})*[{group_separator}]\d{{3}}"
    mantissa = rf"(?:{grouped_integer}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"[-+]?(?:{mantissa})(?:[eE][-+]?\d+)?")


NUMBER_PATTERNS = frozendict({".": _compile_number_pattern(".", ","), ",": _compile_number_pattern(",", ".")})


def parse_number(cell: str, decimal: str) -> float | None:
    """Return the number in `cell`, given the decimal separator "." or ",", or None if there is none."""
    pattern = NUMBER_PATTERNS[decimal]
    if not pattern.fullmatch(cell):
        cell = _remove_decoration(cell)
        if not pattern.fullmatch(cell):
            return None
    if decimal == ".":
        return float(cell.replace(",", ""))
    return float(cell.replace(".", "").replace(",", "."))


def _remove_decoration(cell: str) -> str:
    """Remove units and Excel's text prefix from `cell`, and rewrite its negative sign as a leading hyphen."""
    cell = DECORATION_PATTERN.sub("", cell).strip()
    cell = cell.replace(UNICODE_MINUS, "-").removeprefix("'")
    return ACCOUNTING_NEGATIVE_PATTERN.sub(r"-\1\2\3", cell)


def is_number(cell: str) -> bool:
    """Return whether `cell` is a number with either decimal separator."""
    return parse_number(cell, ".") is not None or parse_number(cell, ",") is not None


def is_missing(cell: str) -> bool:
    """Return whether `cell` is empty, a placeholder such as "NA", or a spreadsheet error code."""
    return cell.lower() in MISSING_VALUES or cell.startswith(SPREADSHEET_ERROR_PREFIXES)


def is_censored(cell: str) -> bool:
    """Return whether `cell` is a bound instead of a measurement, such as "<0.1" or "BDL"."""
    return CENSORED_PATTERN.fullmatch(cell) is not None


def infer_decimal_separator(numbered_cells: Iterable[tuple[int, str]], delimiter: str) -> str:
    """Infer the decimal separator from the first cell that is a number with only one of the two.

    Parameters
    ----------
    numbered_cells : iterable of (int, str)
        The line number and the text of each cell. Iteration stops at the first decisive cell.
    delimiter : str
        The table's cell delimiter.

    Returns
    -------
    str
        "." or ",".

    Raises
    ------
    InputError
        If no cell is decisive and the value of some cell depends on the separator.
    """
    ambiguity_message = None
    for line_number, cell in numbered_cells:
        if "." not in cell and "," not in cell:
            continue
        point_value = parse_number(cell, ".")
        comma_value = parse_number(cell, ",")
        if point_value == comma_value:
            continue
        if comma_value is None:
            return "."
        if point_value is None:
            return ","
        # "1.234" is a plausible notation for 1234 only in locales that delimit cells with semicolons.
        if ambiguity_message is None and ("," in cell or delimiter == ";"):
            ambiguity_message = f"line {line_number}: {cell!r} could be {point_value:g} or {comma_value:g}"
    if ambiguity_message:
        raise InputError(f"{ambiguity_message}; specify --decimal . or --decimal ,")
    return "."
