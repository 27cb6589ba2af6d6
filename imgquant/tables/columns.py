"""Selection of the columns to cluster, and of the column that names the rows."""

import re
from collections.abc import Sequence

from imgquant.errors import InputError, OptionError
from imgquant.tables.numbers import is_censored, is_missing, is_number
from imgquant.text import CsvRow

# Names of columns that identify rows. The empty name and "Unnamed: 0" are those of a pandas index.
IDENTIFIER_PATTERN = re.compile(r"(?i:|#|id|index|no\.?|row|name|label|.*[ _-]id|unnamed: 0)|.*[a-z](ID|Id)")
CLUSTER_COLUMN_PATTERN = re.compile(r"cluster(_\d+)?")  # The column that `write_labeled_csv` adds.
MAX_NAME_COLUMN_CANDIDATES = 100  # Bounds the search in a very wide table.


def get_cell(row: CsvRow, column: int) -> str:
    """Return the cell of `row` at index `column`, or "" if the row is shorter."""
    _, cells = row
    return cells[column] if column < len(cells) else ""


def find_numeric_columns(rows: list[CsvRow], column_count: int) -> list[int]:
    """Return the indices of the columns in which at least half of the non-missing cells are numbers."""
    return [column for column in range(column_count) if _is_mostly_numeric([get_cell(row, column) for row in rows])]


def _is_mostly_numeric(cells: list[str]) -> bool:
    """Return whether numbers, including censored ones, make up at least half of the non-missing `cells`."""
    number_count = sum(is_number(cell) or is_censored(cell) for cell in cells)
    present_count = sum(not is_missing(cell) for cell in cells)
    return number_count > 0 and 2 * number_count >= present_count


def select_feature_columns(
    header: list[str], numeric_columns: list[int], included_names: Sequence[str], excluded_names: Sequence[str]
) -> list[int]:
    """Return the indices of the columns to cluster.

    Parameters
    ----------
    header : list of str
        The column names.
    numeric_columns : list of int
        The indices of the columns that hold numbers.
    included_names : sequence of str
        Names or 1-based numbers of the columns to use, in order. If empty, the numeric columns are used.
    excluded_names : sequence of str
        Names or 1-based numbers of columns to omit.

    Returns
    -------
    list of int
        At least one 0-based column index.

    Raises
    ------
    OptionError
        If a name does not identify exactly one column.
    InputError
        If no column remains.
    """
    excluded_columns = {_find_column(header, name) for name in excluded_names}
    if included_names:
        included_columns = [_find_column(header, name) for name in included_names]
        feature_columns = [column for column in included_columns if column not in excluded_columns]
    else:
        candidates = [column for column in numeric_columns if column not in excluded_columns]
        feature_columns = _remove_metadata_columns(header, candidates)
    if not feature_columns:
        raise InputError("the table has no numeric column; separate the cells with commas, semicolons or tabs")
    return feature_columns


def _remove_metadata_columns(header: list[str], columns: list[int]) -> list[int]:
    """Remove the labels of an earlier run from `columns`, and the identifiers unless nothing else would remain."""
    columns = [column for column in columns if not CLUSTER_COLUMN_PATTERN.fullmatch(header[column])]
    measurement_columns = [column for column in columns if not _is_identifier_column(header, column)]
    return measurement_columns or columns


def _is_identifier_column(header: list[str], column: int) -> bool:
    """Return whether the column's name marks it as an identifier. An empty name does so only in the first column."""
    if not header[column]:
        return column == 0
    return IDENTIFIER_PATTERN.fullmatch(header[column]) is not None


def _find_column(header: list[str], name: str) -> int:
    """Return the index of the one column that matches `name` exactly, ignoring case, or by its 1-based number."""
    lowercase_header = [column_name.lower() for column_name in header]
    column_numbers = [str(number) for number in range(1, len(header) + 1)]
    for keys, key in ((header, name), (lowercase_header, name.lower()), (column_numbers, name)):
        if keys.count(key) == 1:
            return keys.index(key)
    raise OptionError(f"column={name!r} must match exactly one of {', '.join(header)}, or be a column number")


def select_name_column(
    header: list[str], rows: list[CsvRow], numeric_columns: list[int], feature_columns: list[int]
) -> int | None:
    """Return the index of the unclustered column that names the rows, preferring unique values and then text."""
    unused_columns = sorted(set(range(len(header))) - set(feature_columns))
    nonempty_columns = [column for column in unused_columns if any(get_cell(row, column) for row in rows)]
    candidates = [
        column
        for column in nonempty_columns[:MAX_NAME_COLUMN_CANDIDATES]
        if not CLUSTER_COLUMN_PATTERN.fullmatch(header[column])
    ]

    def rank_column(column: int) -> tuple[bool, bool]:
        has_duplicates = len({get_cell(row, column) for row in rows}) < len(rows)
        return has_duplicates, column in numeric_columns

    return min(candidates, key=rank_column, default=None)
