"""The CSV tables of `segment --stats` and `segment --objects`, with rows from all inputs."""

import csv
import io
from collections.abc import Iterable

from imgquant.batch.results import TaskResult
from imgquant.segmentation.columns import Row, list_object_columns, list_segment_columns
from imgquant.text import escape_csv_formula


def encode_segment_table(results: Iterable[TaskResult]) -> bytes:
    """Return a CSV file with one row for each input, page and segment."""
    rows = _collect_rows(results, "segments")
    return _encode_csv(rows, ["input", *list_segment_columns(rows)])


def encode_object_table(results: Iterable[TaskResult]) -> bytes:
    """Return a CSV file with one row for each object of each input."""
    rows = _collect_rows(results, "objects")
    return _encode_csv(rows, ["input", *list_object_columns(rows)])


def _collect_rows(results: Iterable[TaskResult], details_key: str) -> list[Row]:
    return [{"input": result.input} | row for result in results for row in result.details.get(details_key) or ()]


def _encode_csv(rows: list[Row], columns: list[str]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, columns)
    writer.writeheader()
    for row in rows:
        writer.writerow(
            {column: escape_csv_formula(cell) if isinstance(cell, str) else cell for column, cell in row.items()}
        )
    return text.getvalue().encode(errors="backslashreplace")
