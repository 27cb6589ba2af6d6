"""Files that describe a whole run: tables, a shared palette, a site manifest and the report."""

import os
from collections.abc import Callable
from typing import Literal, NamedTuple

from imgquant.batch.options import STANDARD_STREAM, BatchOptions
from imgquant.batch.planning import check_summary_path
from imgquant.batch.results import TaskResult
from imgquant.batch.writing import write_output
from imgquant.errors import OptionError, OutputError
from imgquant.storage import get_extension, get_file_status, read_bytes, write_atomic
lazy from imgquant.batch.site_manifest import is_site_manifest

# Identifies a report of any release, which a later run may replace. It must agree with report/page.html.
REPORT_SIGNATURE = b"<title>imgquant report"
REPORT_HEADER_BYTES = 1000


class SummaryFile(NamedTuple):
    """A file that is written once, after all tasks.

    Attributes
    ----------
    path : str
        The normalized path or URL.
    kind : {"table", "palette", "manifest", "report", "output"}
        What the file holds. "output" is the file that the `output` option names.
    encode : callable
        Returns the content, given the results of all inputs.
    """

    path: str
    kind: Literal["table", "palette", "manifest", "report", "output"]
    encode: Callable[[list[TaskResult]], bytes]


def check_summary_file(summary: SummaryFile, settings: BatchOptions) -> None:
    """Raise an error, before any work, if `summary` would replace an image or a file of another kind."""
    path = summary.path
    if path == STANDARD_STREAM:
        raise OptionError("only -o can be standard output; name a file, or use --json")
    if summary.kind != "output":
        check_summary_path(path, allow_swatch_strip=summary.kind == "palette")
    if summary.kind == "manifest" and not settings.force and get_file_status(path):
        _check_is_site_manifest(path)
    if summary.kind != "report" or settings.may_overwrite or not get_file_status(path):
        return
    if REPORT_SIGNATURE not in read_bytes(path)[:REPORT_HEADER_BYTES]:
        raise OutputError(f"{path} exists and is not a report; add --force to replace it, or choose another name")


def _check_is_site_manifest(path: str) -> None:
    """Raise OutputError unless the file is an earlier run's manifest, which `update` may replace."""
    if not is_site_manifest(read_bytes(path)):
        raise OutputError(f"{path} exists and is not a manifest; add --force to replace it, or choose another name")


def write_summary_files(
    summaries: list[SummaryFile], results: list[TaskResult], settings: BatchOptions, max_mode: int
) -> None:
    """Write the summaries. The report comes first, so that it exists even if another summary raises an error."""
    for summary in summaries:
        if summary.kind == "report":
            write_atomic(summary.path, summary.encode(results), max_mode)
    if settings.is_read_only or all(result.error for result in results):
        return
    for summary in summaries:
        if summary.kind not in ("report", "manifest"):  # A manifest must list the outputs that exist now.
            _check_no_data_is_lost(summary.path, results)
        if summary.kind != "report":
            write_output(summary.path, summary.encode(results), settings.may_overwrite, max_mode)


def _check_no_data_is_lost(path: str, results: list[TaskResult]) -> None:
    """Raise OutputError if the existing file at `path` may hold data of an input that failed in this run."""
    failures = [result for result in results if result.error]
    if not failures or not get_file_status(path):
        return
    old_content = read_bytes(path)
    # An input without a size may be a misspelled name or an unreadable directory, whose rows have other names.
    may_hold_failures = any(
        failure.input_bytes is None or os.fsencode(failure.input) in old_content for failure in failures
    )
    if may_hold_failures or get_extension(path) != "csv":
        raise OutputError(f"{path} was not updated, because an input failed; fix or exclude that input, and run again")
