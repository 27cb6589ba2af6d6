"""Detection of a table's header row, and of the preamble above it, from its leading rows."""

import re
from collections import Counter

import numpy as np

from imgquant.arrays import Array
from imgquant.errors import InputError
from imgquant.tables.columns import IDENTIFIER_PATTERN, find_numeric_columns, get_cell
from imgquant.tables.numbers import is_censored, is_missing, is_number, parse_number
from imgquant.text import CsvRow

YEAR_PATTERN = re.compile(r"(1[5-9]|2[01])\d\d")
COMMENT_PREFIX = "# "
MAX_SAMPLED_COLUMNS = 50  # Bounds the cost of the heuristics in a very wide table.
YEAR_SAMPLE_ROWS = 5  # The number of data rows inspected for whether the data are years too.
OUTLIER_FACTOR = 3  # A value this many times a column's range or magnitude from its mean is not one of its data.
MIN_FRACTIONAL_RATIO = 0.8  # A row of integers is atypical if more than this share of the data is fractional.


def split_header(preview_rows: list[CsvRow], has_header: bool | None) -> tuple[list[str], list[CsvRow]]:
    """Separate a table's leading rows into the header and the data, discarding any preamble.

    Parameters
    ----------
    preview_rows : list of CsvRow
        The first nonblank rows, at least one.
    has_header : bool or None
        Whether the first row after the preamble is a header. None infers it.

    Returns
    -------
    header : list of str
        The column names, which are "column 1", "column 2" and so on in a table without a header.
    data_rows : list of CsvRow
        The preview rows after the header.

    Raises
    ------
    InputError
        If `has_header` is None and the first row could be either a header or data.
    """
    typical_rows = preview_rows[len(preview_rows) // 2 :]  # The second half is assumed to be past the preamble.
    rows = preview_rows[_count_preamble_rows(preview_rows, typical_rows) :]
    if has_header is None:
        column_count = max(len(cells) for _, cells in preview_rows)
        has_header = _detect_header(rows[0], rows[1:], find_numeric_columns(typical_rows, column_count))

    if not has_header:
        column_count = max(_count_columns(cells) for _, cells in rows)
        return [f"column {number}" for number in range(1, column_count + 1)], rows

    _, header_cells = rows[0]
    header = header_cells[: _count_columns(header_cells)]
    data_rows = rows[1:]
    if _has_unnamed_index_column(header, data_rows):
        header = ["", *header]
    return header, data_rows


def _count_columns(cells: list[str]) -> int:
    """Return the number of `cells` without the trailing empty ones."""
    return max((number for number, cell in enumerate(cells, 1) if cell), default=0)


def _count_nonempty(cells: list[str]) -> int:
    """Return the number of nonempty `cells`."""
    return len(cells) - cells.count("")


def _has_unnamed_index_column(header: list[str], data_rows: list[CsvRow]) -> bool:
    """Return whether every row starts with a name that has no header cell, as R's `write.table` produces."""
    return all(len(cells) == len(header) + 1 and cells[-1] and not is_number(cells[0]) for _, cells in data_rows)


def _count_preamble_rows(rows: list[CsvRow], typical_rows: list[CsvRow]) -> int:
    """Return the number of leading `rows` that are captions, comments or the upper levels of a multi-row header."""
    [(typical_width, _)] = Counter(_count_nonempty(cells) for _, cells in typical_rows).most_common(1)
    row_cells = [cells for _, cells in rows]
    start = next((index for index, cells in enumerate(row_cells) if not _is_caption(cells, typical_width)), 0)
    while start + 1 < len(row_cells) and _precedes_header(row_cells[start], row_cells[start + 1], typical_width):
        start += 1
    return start


def _is_caption(cells: list[str], typical_width: int) -> bool:
    """Return whether a row that is narrower than the data is a title, a comment or a "key:" line."""
    width = _count_nonempty(cells)
    if width >= typical_width:
        return False
    if cells[0].endswith(":"):
        return True
    if any(map(is_number, cells)):
        return False
    # A header may lack one cell, that of the row names. A single cell above wider data is a title.
    return cells[0].startswith(COMMENT_PREFIX) or width < typical_width - 1 or width == 1


def _precedes_header(cells: list[str], next_cells: list[str], typical_width: int) -> bool:
    """Return whether `cells` is an incomplete or commented row directly above a row of column names."""
    if _is_caption(next_cells, typical_width) or any(map(is_number, next_cells)):
        return False
    return _count_nonempty(cells) < typical_width or cells[0].startswith(COMMENT_PREFIX)


def _detect_header(first_row: CsvRow, other_rows: list[CsvRow], numeric_columns: list[int]) -> bool:
    """Return whether `first_row` is a header, or raise `InputError` if the evidence is inconclusive."""
    if not numeric_columns:
        return True
    top_cells = [get_cell(first_row, column) for column in numeric_columns]
    text_count = sum(map(_is_text, top_cells))
    if 2 * text_count > _count_nonempty(top_cells):
        return True

    line_number, cells = first_row
    corner_cell = cells[0]
    top_numbers = list(filter(is_number, top_cells))
    has_years = _are_year_labels(top_numbers, other_rows, numeric_columns)
    has_range_index = _is_range_index(top_numbers)
    has_identifier = 0 not in numeric_columns and IDENTIFIER_PATTERN.fullmatch(corner_cell) is not None
    if has_years and has_identifier:
        return True
    if not corner_cell and (has_years or has_range_index):
        return True

    has_weak_evidence = any((text_count > 0, has_years, has_range_index, has_identifier))
    if has_weak_evidence or _resembles_axis_labels(first_row, other_rows, numeric_columns):
        raise InputError(f"line {line_number} could be a header or data; specify --header or --no-header")
    return False


def _is_text(cell: str) -> bool:
    """Return whether `cell` is neither a number, a missing value nor a censored value."""
    return not (is_number(cell) or is_missing(cell) or is_censored(cell))


def _is_range_index(cells: list[str]) -> bool:
    """Return whether `cells` are "0", "1" and so on, the default column names of pandas."""
    return len(cells) > 1 and cells == [str(number) for number in range(len(cells))]


def _are_year_labels(top_numbers: list[str], other_rows: list[CsvRow], numeric_columns: list[int]) -> bool:
    """Return whether the first row's numbers are all years while the data below them are not."""
    if not top_numbers or not all(map(YEAR_PATTERN.fullmatch, top_numbers)):
        return False
    sampled_columns = numeric_columns[-MAX_SAMPLED_COLUMNS:]
    data_cells = [get_cell(row, column) for row in other_rows[:YEAR_SAMPLE_ROWS] for column in sampled_columns]
    return not all(map(YEAR_PATTERN.fullmatch, data_cells))


def _resembles_axis_labels(first_row: CsvRow, other_rows: list[CsvRow], numeric_columns: list[int]) -> bool:
    """Return whether a numeric first row is monotonic and unlike the data, as wavelengths or doses would be."""
    sampled_columns = numeric_columns[:MAX_SAMPLED_COLUMNS]
    values = _parse_rows([first_row, *other_rows], sampled_columns)
    first_values = values[0]
    data_values = values[1:]
    data_values = data_values[np.isfinite(data_values).all(axis=1)]

    steps = np.diff(first_values)
    if not len(steps) or not len(data_values):
        return False
    if not ((steps > 0).all() or (steps < 0).all()):
        return False
    if _is_outlier(first_values, data_values):
        return True
    if len(steps) == 1:  # Two values are always evenly spaced, and are often integers by chance.
        return False
    return _is_only_evenly_spaced_row(steps, data_values) or _is_only_integer_row(first_values, data_values)


def _parse_rows(rows: list[CsvRow], columns: list[int]) -> Array:
    """Return the (len(rows), len(columns)) values of the cells, with NaN where a cell is not a number."""
    return np.array([[parse_number(get_cell(row, column), ".") for column in columns] for row in rows], np.float64)


def _is_outlier(first_values: Array, data_values: Array) -> bool:
    """Return whether each of the (d,) `first_values` is far from its column of the (n, d) `data_values`."""
    column_scales = np.maximum(np.ptp(data_values, axis=0), np.abs(data_values).mean(axis=0))
    deviations = np.abs(first_values - data_values.mean(axis=0))
    return bool((deviations > OUTLIER_FACTOR * column_scales).all())


def _is_only_evenly_spaced_row(first_steps: Array, data_values: Array) -> bool:
    """Return whether the first row's differences are constant while those of no data row are."""
    is_row_evenly_spaced = np.isclose(np.diff(data_values, n=2), 0).all(axis=1)
    return np.allclose(first_steps, first_steps[0]) and not is_row_evenly_spaced.any()


def _is_only_integer_row(first_values: Array, data_values: Array) -> bool:
    """Return whether the first row holds only integers while most of the data are fractional."""
    fractional_ratio = (data_values % 1 != 0).mean()
    return bool((first_values % 1 == 0).all() and fractional_ratio > MIN_FRACTIONAL_RATIO)
