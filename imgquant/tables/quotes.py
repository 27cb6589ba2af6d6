"""Detection of a quote that is never closed, which would merge the following rows into one cell."""

import csv
import re

from imgquant.errors import InputError
from imgquant.text import split_lines


def check_quotes_are_closed(data: bytes, delimiter: str) -> None:
    """Raise `InputError`, with the line number, if a quoted cell of the UTF-8 table `data` is not closed.

    A cell may span several lines, but then its row must be valid CSV. Otherwise the opening quote of a later cell
    would be taken for the closing one.
    """
    if not _may_have_multiline_cell(data, delimiter):
        return
    # The empty final line makes a quote that is open on the last line span two lines.
    lines = [line + "\n" for line in [*split_lines(data.decode()), ""]]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    start = 0
    try:
        for _ in reader:
            if reader.line_num > start + 1:
                next(csv.reader(lines[start : reader.line_num], dialect=reader.dialect, strict=True))
            start = reader.line_num
    except csv.Error:
        raise InputError(f"line {start + 1} has a quote that is never closed; close it, or remove it") from None


def _may_have_multiline_cell(data: bytes, delimiter: str) -> bool:
    """Return whether a quote at the start of a cell is still open at the end of its line."""
    opening_quote = rb'"(?<![^%b\r\n ]")' % re.escape(delimiter.encode())
    return re.search(opening_quote + rb'(?:[^"\r\n]++|"")*+(?:[\r\n]|\Z)', data) is not None
