"""Detection of rows that hold totals or averages, which must not be clustered as points."""

import re

from imgquant.errors import InputError
from imgquant.tables.columns import get_cell
from imgquant.tables.numbers import is_number
from imgquant.tables.table import TableSource
from imgquant.text import PREVIEW_LINES, CsvRow, iterate_csv_rows, split_lines

SUMMARY_LABEL_PATTERN = re.compile(r"(?i)(grand |sub-?)?totals?( .*)?:?|.* total|sum:?|average:?|mean:?")
SUBTOTAL_PREFIXES = ("subtotal", "sub-total")
FOOTER_ROW_COUNT = 3  # The number of final rows with numbers that are searched for a summary label.
MAX_FOOTER_BYTES = 1 << 20  # Bounds the cost of reading the final rows of a very wide table.


def check_no_summary_rows(source: TableSource, preview_rows: list[CsvRow]) -> None:
    """Raise `InputError` for a label such as "Total" in the first or final rows, or "Subtotal" in the preview.

    Rows without a number, such as footnotes, are not counted. A label that other rows also have is a category.
    """
    leading_rows = _select_numeric_rows(source, preview_rows)
    footer_rows = _select_numeric_rows(source, _read_final_rows(source))[-FOOTER_ROW_COUNT:]
    body_cells = _collect_cells(leading_rows[:-FOOTER_ROW_COUNT])

    candidates = {cell for cell in body_cells if cell.lower().startswith(SUBTOTAL_PREFIXES)}
    candidates |= _collect_cells(leading_rows[:1]) - _collect_cells(leading_rows[1:])
    candidates |= _collect_cells(footer_rows) - body_cells
    for cell in sorted(candidates):
        if SUMMARY_LABEL_PATTERN.fullmatch(cell):
            raise InputError(f"the row with {cell!r} is a summary, not a data point; remove it")


def _select_numeric_rows(source: TableSource, rows: list[CsvRow]) -> list[CsvRow]:
    """Return the rows that have a number in a feature column and do not repeat the header."""
    return [
        row
        for row in rows
        if row[1] != source.header and any(is_number(get_cell(row, column)) for column in source.feature_columns)
    ]


def _collect_cells(rows: list[CsvRow]) -> set[str]:
    return {cell for _, cells in rows for cell in cells}


def _read_final_rows(source: TableSource) -> list[CsvRow]:
    """Return the rows of the last `PREVIEW_LINES` lines, without parsing the whole table."""
    start = max(source.body_offset, len(source.data) - MAX_FOOTER_BYTES)
    text = source.data[start:].decode(errors="replace")  # `start` may fall inside a multibyte character.
    lines = split_lines(text.rstrip("\r\n\t ,;|"))
    return list(iterate_csv_rows(lines[-PREVIEW_LINES:], source.delimiter))
