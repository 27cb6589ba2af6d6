"""Delimiter detection for numeric tables, in which a comma or a space may be part of a number."""

import re

from imgquant.errors import InputError
from imgquant.tables.header import YEAR_PATTERN
from imgquant.tables.numbers import is_number
from imgquant.text import detect_delimiter

# The ASCII unit separator does not occur in text, so as a delimiter it leaves each line as one cell.
SINGLE_COLUMN_DELIMITER = "\x1f"
SPACE_GROUPED_PATTERN = re.compile(r"-?\d{1,3} \d{3}")
DECIMAL_COMMA_PATTERN = re.compile(r"-?[\d.]+(,\d+)?")


def detect_table_delimiter(lines: list[str], decimal: str | None, header: bool | None) -> str:
    """Return the delimiter of a table's leading `lines`, or `SINGLE_COLUMN_DELIMITER` if each is one number.

    `decimal` and `header` are as in `read_table`. `InputError` is raised if a line could be one number or two.
    """
    delimiter = detect_delimiter(lines)
    if delimiter == "," and _is_single_column(lines, decimal, header):
        return SINGLE_COLUMN_DELIMITER
    return delimiter


def _is_single_column(lines: list[str], decimal: str | None, header: bool | None) -> bool:
    """Return whether lines such as "1,5" or "1 200" each hold one number."""
    nonblank_lines = [line.strip() for line in lines if line.strip()] or [""]
    first_line = nonblank_lines[0]
    starts_with_number = re.search(r"\d", first_line[:2]) is not None and is_number(first_line)
    header_line = None if starts_with_number else first_line
    data_lines = nonblank_lines if starts_with_number else nonblank_lines[1:]

    if not all(map(is_number, data_lines)):
        return False
    if any(map(SPACE_GROUPED_PATTERN.fullmatch, data_lines)):
        if decimal is None:
            _check_space_is_unambiguous(header_line, data_lines)
        return True
    if not all(map(DECIMAL_COMMA_PATTERN.fullmatch, data_lines)):
        return False
    return _is_comma_decimal(header_line, data_lines, decimal, header)


def _check_space_is_unambiguous(header_line: str | None, data_lines: list[str]) -> None:
    """Raise `InputError` if the lines could also be two columns that are separated by a space."""
    header_allows_two_columns = header_line is None or " " in header_line
    if header_allows_two_columns and all(line.count(" ") == 1 for line in data_lines):
        raise InputError(
            f"{data_lines[0]!r} could be one number or two; specify --decimal . for one, or separate two with a comma"
        )


def _is_comma_decimal(header_line: str | None, data_lines: list[str], decimal: str | None, header: bool | None) -> bool:
    """Return whether the comma in lines such as "1,5" is a decimal separator rather than a delimiter."""
    if header_line is not None and "," in header_line:
        return False
    if decimal == "," or any("," not in line for line in data_lines):
        return True
    if header_line is not None:
        return header is not False
    if decimal is not None or header is not None:
        return False

    first_line = data_lines[0]
    if all(map(YEAR_PATTERN.fullmatch, first_line.split(","))):
        return False
    raise InputError(f"{first_line!r} could be one number or two; specify --decimal , for one, or --decimal . for two")
