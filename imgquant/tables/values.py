"""Conversion of a table's feature columns to an array: in bulk by NumPy, or else cell by cell."""

from array import array

import numpy as np

from imgquant.arrays import Array
from imgquant.clustering.validation import MAX_MAGNITUDE
from imgquant.errors import InputError
from imgquant.tables.numbers import is_missing, parse_number
from imgquant.tables.table import Table, TableSource
from imgquant.text import CsvRow
from imgquant.tiling import split_range

MIN_BULK_BYTES = 100_000  # Up to this size, parsing cell by cell takes a negligible part of the run time.
MAX_QUOTED_CELL_LENGTH = 40  # Longer cells are truncated in error messages.
TRANSPOSE_BLOCK_ROWS = 4096  # A block of rows stays in the CPU cache while it is transposed.
SWAP_COMMA_AND_POINT = bytes.maketrans(b",.", b".,")


def parse_values(source: TableSource, decimal: str) -> Table:
    """Parse the feature columns of a table.

    Parameters
    ----------
    source : TableSource
        The text and its layout.
    decimal : {".", ","}
        The decimal separator.

    Returns
    -------
    Table
        The table, which has no rows if all were skipped.

    Raises
    ------
    InputError
        If a row has too many cells, or a feature is not a number. The message names the line.
    """
    if len(source.data) > MIN_BULK_BYTES:
        values = _parse_in_bulk(source, decimal)
        if values is not None and not _may_repeat_header(source, values, decimal):
            return Table(source, values, skipped_row_count=0)
    return _parse_by_cell(source, decimal)


def _parse_in_bulk(source: TableSource, decimal: str) -> Array | None:
    """Parse a rectangular table of plain finite numbers with `numpy.loadtxt`, or return None for any other."""
    if decimal == ",":
        source = _swap_comma_and_point(source)

    # With `usecols`, `loadtxt` would accept rows that have extra cells. A structured dtype makes it check the number
    # of cells, and the zero-length string fields discard the unused ones without occupying memory.
    feature_columns = set(source.feature_columns)
    row_dtype = [(str(column), "f8" if column in feature_columns else "U0") for column in range(len(source.header))]
    try:
        records = np.loadtxt(
            source.open_body(), dtype=row_dtype, delimiter=source.delimiter, comments=None, quotechar='"', ndmin=1
        )
    except ValueError:
        return None

    values = records.view(np.float64).reshape(len(records), len(feature_columns))
    if not max(values.max(), -values.min()) < MAX_MAGNITUDE:  # The negated comparison also rejects NaN.
        return None
    column_order = np.searchsorted(sorted(feature_columns), source.feature_columns)
    return _gather_columns(values, column_order)


def _may_repeat_header(source: TableSource, values: Array, decimal: str) -> bool:
    """Return whether a row of `values` equals the column names, which may be numbers such as years."""
    header_values = [parse_number(source.header[column], decimal) for column in source.feature_columns]
    return None not in header_values and bool((values == header_values).all(axis=1).any())


def _swap_comma_and_point(source: TableSource) -> TableSource:
    """Convert decimal commas to the points that `loadtxt` requires.

    Points become commas, so a grouped "1.234" fails to parse instead of being read as a fraction.
    """
    data = source.data.translate(SWAP_COMMA_AND_POINT)
    delimiter = source.delimiter.encode().translate(SWAP_COMMA_AND_POINT).decode()
    return source._replace(data=data, delimiter=delimiter)


def _gather_columns(values: Array, columns: Array) -> Array:
    """Return `values[:, columns]` in column-major order, in which scaling and k-means read it."""
    gathered = np.empty((len(values), len(columns)), order="F")
    for rows in split_range(len(values), TRANSPOSE_BLOCK_ROWS):
        gathered[rows] = values[rows, columns]
    return gathered


def _parse_by_cell(source: TableSource, decimal: str) -> Table:
    """Parse numbers in any spreadsheet notation, skip rows as requested, and report the first invalid cell."""
    numbers = array("d")
    skipped_row_count = 0
    for row_number, row in enumerate(source.iterate_all_rows(), 1):
        _, cells = row
        if source.is_skipped(cells):
            skipped_row_count += 1
            continue
        for column in source.feature_columns:
            number = parse_number(cells[column], decimal)
            if number is None or abs(number) >= MAX_MAGNITUDE:
                raise InputError(_describe_invalid_cell(source, row_number, row, column))
            numbers.append(number)
    values = np.frombuffer(numbers, np.float64).reshape(-1, len(source.feature_columns))
    return Table(source, values, skipped_row_count)


def _describe_invalid_cell(source: TableSource, row_number: int, row: CsvRow, column: int) -> str:
    """Return the error message for a cell that is not a number, with its location and the fix."""
    line_number, cells = row
    cell = cells[column]
    location = f"line {line_number}"
    if source.name_column is not None:
        location = f"{cells[source.name_column]!r}, {location}"
    cause = f"{cell[:MAX_QUOTED_CELL_LENGTH]!r} is not a number" if cell else "the value is missing"
    fix = "add --skip-missing" if is_missing(cell) else "omit the column with --exclude-columns"
    return f"row {row_number} ({location}), column {source.header[column]!r}: {cause}; correct it, or {fix}"
