"""Reading of CSV tables as spreadsheets export them."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from imgquant.errors import InputError
from imgquant.tables.columns import find_numeric_columns, select_feature_columns, select_name_column
from imgquant.tables.delimiter import detect_table_delimiter
from imgquant.tables.header import split_header
from imgquant.tables.numbers import infer_decimal_separator
from imgquant.tables.quotes import check_quotes_are_closed
from imgquant.tables.summary_rows import check_no_summary_rows
from imgquant.tables.table import Table, TableSource
from imgquant.tables.values import parse_values
from imgquant.text import PREVIEW_LINES, CsvRow, decode_text_with_notes, iterate_csv_rows, split_lines

# The layout is inferred from a preview of the leading rows. The upper limits bound its cost in a very wide table, and
# the lower limits take precedence so that it always extends past the header.
MAX_PREVIEW_LINES = 2 * PREVIEW_LINES  # Allows a blank line after each row.
MAX_PREVIEW_BYTES = 1 << 20
MAX_PREVIEW_CELLS = 100_000
MIN_PREVIEW_LINES = 21
MIN_PREVIEW_ROWS = 6

LINE_ENDING_PATTERN = re.compile(rb"\r\n?|\n")


def read_table(
    data: bytes,
    *,
    columns: Sequence[str] = (),
    exclude: Sequence[str] = (),
    decimal: str | None = None,
    header: bool | None = None,
    skip_missing: bool = False,
) -> Table:
    """Parse a table of points, inferring its encoding, delimiter, header and decimal separator.

    Parameters
    ----------
    data : bytes
        The file's content, in UTF-8, UTF-16 or Windows-1252.
    columns : sequence of str, optional
        Names or 1-based numbers of the columns to use. The default is all numeric columns except identifiers.
    exclude : sequence of str, optional
        Names or 1-based numbers of columns to omit.
    decimal : {".", ","}, optional
        The decimal separator. By default it is inferred.
    header : bool, optional
        Whether the first row holds column names. By default this is inferred.
    skip_missing : bool, default False
        Omit rows with a missing value instead of raising an error.

    Returns
    -------
    Table
        The table, with `values` of shape (n_rows, n_features) and at least one row.

    Raises
    ------
    InputError
        If the table is empty, malformed or ambiguous, or has a summary row.
    OptionError
        If an entry of `columns` or `exclude` does not identify exactly one column.
    """
    notes: tuple[str, ...] = ()
    if not data.isascii():
        text, notes = decode_text_with_notes(data)
        data = text.encode()
    line_offsets = _find_line_offsets(data)
    preview_lines = _decode_preview(data, line_offsets)
    delimiter = detect_table_delimiter(preview_lines, decimal, header)
    check_quotes_are_closed(data, delimiter)
    column_names, preview_rows = split_header(_parse_preview(preview_lines, delimiter), header)
    if not preview_rows:
        raise InputError("the table has a header but no rows; add a row for each point")

    numeric_columns = find_numeric_columns(preview_rows, len(column_names))
    feature_columns = select_feature_columns(column_names, numeric_columns, columns, exclude)
    body_line_number = _get_first_line_number(preview_rows[0])
    source = TableSource(
        data=data,
        body_offset=line_offsets[body_line_number - 1],
        body_line_number=body_line_number,
        delimiter=delimiter,
        header=column_names,
        feature_columns=feature_columns,
        name_column=select_name_column(column_names, preview_rows, numeric_columns, feature_columns),
        skip_missing=skip_missing,
        notes=notes,
    )
    check_no_summary_rows(source, preview_rows)

    table = parse_values(source, decimal or _detect_decimal_separator(source, preview_rows))
    if not len(table.values):
        raise InputError("every row has a missing value; omit the sparsest columns with --exclude-columns")
    return table


def _find_line_offsets(data: bytes) -> list[int]:
    """Return 0 and the byte offset after each of the first `MAX_PREVIEW_LINES` line endings."""
    line_endings = islice(LINE_ENDING_PATTERN.finditer(data), MAX_PREVIEW_LINES)
    return [0, *(match.end() for match in line_endings)]


def _decode_preview(data: bytes, line_offsets: list[int]) -> list[str]:
    """Return the leading complete lines of `data`, within the preview's limits."""
    default_end = line_offsets[-1] if len(line_offsets) > MAX_PREVIEW_LINES else len(data)
    end = next((offset for offset in line_offsets[MIN_PREVIEW_LINES:] if offset > MAX_PREVIEW_BYTES), default_end)
    return split_lines(data[:end].decode())


def _parse_preview(lines: list[str], delimiter: str) -> list[CsvRow]:
    """Return the leading nonblank rows, within the preview's limits, or raise `InputError` if there are none."""
    rows = list(islice(iterate_csv_rows(lines, delimiter), PREVIEW_LINES))
    if not rows:
        raise InputError("the table is empty; add a header and a row for each point")
    _, last_cells = rows[-1]
    row_count = max(MAX_PREVIEW_CELLS // len(last_cells), MIN_PREVIEW_ROWS)
    return rows[:row_count]


def _get_first_line_number(row: CsvRow) -> int:
    """Return the number of the line on which `row` starts; a quoted cell may span several lines."""
    last_line_number, cells = row
    return last_line_number - sum(cell.count("\n") for cell in cells)


def _detect_decimal_separator(source: TableSource, preview_rows: list[CsvRow]) -> str:
    """Return the decimal separator, inspecting the cells only if a decimal comma is possible."""
    if source.delimiter == "," and b'"' not in source.data:
        return "."  # A comma inside a cell would have to be quoted.
    if source.delimiter != ";" and b"," not in source.data:
        return "."
    return infer_decimal_separator(_iterate_feature_cells(source, preview_rows), source.delimiter)


def _iterate_feature_cells(source: TableSource, preview_rows: list[CsvRow]) -> Iterator[tuple[int, str]]:
    """Yield the line number and text of each feature cell, first of the parsed preview and then of the whole table."""
    for line_number, cells in chain(preview_rows, source.iterate_rows()):
        for column in source.feature_columns:
            if column < len(cells):
                yield line_number, cells[column]
