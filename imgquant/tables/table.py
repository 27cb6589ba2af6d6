"""The text of a table with its inferred layout, and the values parsed from it."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from imgquant.arrays import Array
from imgquant.errors import InputError
from imgquant.tables.numbers import is_missing
from imgquant.text import CsvRow, iterate_csv_rows


class TableSource(NamedTuple):
    """The text of a table and its layout. Rows are parsed on demand, so that the text is held only once.

    Attributes
    ----------
    data : bytes
        The whole file in UTF-8.
    body_offset : int
        The byte offset of the first data row.
    body_line_number : int
        The 1-based line number of the first data row.
    delimiter : str
        The character between cells.
    header : list of str
        The column names.
    feature_columns : list of int
        The indices of the columns to cluster.
    name_column : int or None
        The index of the column that names the rows.
    skip_missing : bool
        Whether rows with a missing feature are omitted.
    notes : tuple of str
        Diagnostics for the user about how the text was decoded.
    """

    data: bytes
    body_offset: int
    body_line_number: int
    delimiter: str
    header: list[str]
    feature_columns: list[int]
    name_column: int | None
    skip_missing: bool
    notes: tuple[str, ...] = ()

    def open_body(self) -> io.TextIOWrapper:
        """Return a text stream over the data rows, with universal newlines."""
        stream = io.BytesIO(self.data)  # This shares the buffer of `data` instead of copying it.
        stream.seek(self.body_offset)
        return io.TextIOWrapper(stream, encoding="utf-8")

    def iterate_all_rows(self) -> Iterator[CsvRow]:
        """Yield each data row with one cell for each column, or raise `InputError` at a row that has more."""
        column_count = len(self.header)
        lines = (line.removesuffix("\n") for line in self.open_body())
        for relative_line_number, cells in iterate_csv_rows(lines, self.delimiter):
            line_number = self.body_line_number + relative_line_number - 1
            if any(cells[column_count:]):
                raise InputError(
                    f"line {line_number} has {len(cells)} cells, but the header has {column_count}; "
                    f"quote any cell that contains the delimiter {self.delimiter!r}"
                )
            padding = [""] * (column_count - len(cells))
            cells = cells[:column_count] + padding
            if cells != self.header:  # Concatenated exports repeat the header.
                yield line_number, cells

    def iterate_rows(self) -> Iterator[CsvRow]:
        """Yield the data rows that are clustered."""
        for line_number, cells in self.iterate_all_rows():
            if not self.is_skipped(cells):
                yield line_number, cells

    def is_skipped(self, cells: list[str]) -> bool:
        """Return whether `skip_missing` omits the row with these `cells`."""
        return self.skip_missing and any(is_missing(cells[column]) for column in self.feature_columns)


@dataclass(frozen=True)
class Table:
    """A parsed table.

    Attributes
    ----------
    source : TableSource
        The text and its layout.
    values : ndarray of shape (n_rows, n_features), float64
        The values of the feature columns.
    skipped_row_count : int
        The number of rows omitted for a missing value.
    """

    source: TableSource
    values: Array
    skipped_row_count: int

    @cached_property
    def row_names(self) -> list[str]:
        """The name of each row, or its 1-based number if no column names the rows."""
        name_column = self.source.name_column
        if name_column is None:
            return [str(number) for number in range(1, len(self.values) + 1)]
        return [cells[name_column] for _, cells in self.source.iterate_rows()]

    @property
    def feature_names(self) -> list[str]:
        """The names of the clustered columns."""
        return [self.source.header[column] for column in self.source.feature_columns]

    @property
    def unused_column_names(self) -> list[str]:
        """The names of the columns that are not clustered."""
        feature_columns = set(self.source.feature_columns)
        return [
            name or f"column {column + 1}"
            for column, name in enumerate(self.source.header)
            if column not in feature_columns
        ]
