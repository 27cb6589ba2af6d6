"""Writing of a table's rows with their cluster labels."""

import csv
import io

from imgquant.arrays import Array
from imgquant.tables.delimiter import SINGLE_COLUMN_DELIMITER
from imgquant.tables.numbers import is_missing, is_number
from imgquant.tables.table import Table
from imgquant.text import escape_csv_formula

DECIMAL_COMMA_DELIMITER = ";"  # The cells of a single-column table may contain commas.


def write_labeled_csv(table: Table, labels: Array, delimiter: str | None = None) -> bytes:
    """Return the clustered rows of a table with an added column of cluster numbers.

    Parameters
    ----------
    table : Table
        The table. Rows skipped for a missing value are omitted.
    labels : ndarray of shape (n_rows,), int
        The 0-based cluster of each row. The output numbers the clusters from 1.
    delimiter : str, optional
        The character between cells. The default is that of the input.

    Returns
    -------
    bytes
        CSV in UTF-8, in which text that a spreadsheet would evaluate as a formula is escaped.
    """
    source = table.source
    if delimiter is None:
        delimiter = DECIMAL_COMMA_DELIMITER if source.delimiter == SINGLE_COLUMN_DELIMITER else source.delimiter
    text_columns = sorted(set(range(len(source.header))) - set(source.feature_columns))

    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=delimiter)
    writer.writerow([*map(escape_csv_formula, source.header), _choose_label_column_name(source.header)])
    for (_, cells), label in zip(source.iterate_rows(), labels.tolist(), strict=True):
        for column in text_columns:
            cells[column] = _escape_text_cell(cells[column])
        writer.writerow([*cells, label + 1])
    return stream.getvalue().encode()


def _choose_label_column_name(header: list[str]) -> str:
    """Return the first of "cluster", "cluster_2", "cluster_3" and so on that is not in `header`."""
    name = "cluster"
    number = 1
    while name in header:
        number += 1
        name = f"cluster_{number}"
    return name


def _escape_text_cell(cell: str) -> str:
    """Escape a formula, but not a signed number or a placeholder such as "-"."""
    escaped = escape_csv_formula(cell)
    if escaped == cell or is_number(cell) or is_missing(cell):
        return cell
    return escaped
