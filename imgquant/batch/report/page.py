"""Render the data, the style sheet and the scripts of the report as one HTML file.

The JSON that this module embeds is described by the type definitions in common.js.
"""

import json
import os
import re
from collections.abc import Sequence
from datetime import datetime
from importlib import resources
from pathlib import Path
from typing import Any
from urllib.parse import quote

from imgquant.batch.jobs import AnyJob
from imgquant.batch.options import BatchOptions
from imgquant.batch.report.credentials import remove_credentials
from imgquant.batch.report.heading import format_command
from imgquant.batch.results import TaskResult
from imgquant.storage import is_url, normalize_path
from imgquant.text import replace_non_finite
from imgquant.version import __version__

SCRIPT_NAMES = (
    "common.js",
    "files.js",
    "viewport.js",
    "gestures.js",
    "viewer.js",
    "colors.js",
    "details.js",
    "chart.js",
    "list.js",
    "main.js",
)
COLOR_FIELDS = ("hex", "alpha", "share", "name", "label", "page", "area", "unit", "ramp", "ramp_text")


def render_report(
    results: Sequence[TaskResult], summary: str, job: AnyJob, settings: BatchOptions, command_words: Sequence[str]
) -> bytes:
    """Render the report of a run.

    Parameters
    ----------
    results : sequence of TaskResult
        One result for each row.
    summary : str
        The line of totals.
    job : Job
        The job of the batch.
    settings : BatchOptions
        The options of the batch. Links are relative to the directory of `settings.report`.
    command_words : sequence of str
        The arguments of the run's command line, without the name of the program.

    Returns
    -------
    bytes
        A self-contained HTML document in UTF-8, without the credentials of any URL.
    """
    image_table = _ImageTable(normalize_path(settings.report or ""))
    rows = [_build_row(result, job, settings, image_table) for result in results]
    report = {
        "job": job.name,
        "summary": f"Dry run, so nothing was written. {summary}" if settings.dry_run else summary,
        "command": format_command(command_words),
        "created": f"{datetime.now().astimezone():%Y-%m-%d %H:%M:%S %Z}, imgquant {__version__}",
        "comparesSizes": job.compares_sizes,
        "hasClassChart": job.has_class_chart,
        "rows": rows,
        "dataUrls": list(image_table.data_url_indices),
    }
    substitutions = {
        "STYLE": _read_resource("page.css"),
        "SCRIPT": "\n".join(map(_read_resource, SCRIPT_NAMES)),
        # With "<" escaped, no file name can close the script element.
        "DATA": json.dumps(report, separators=(",", ":")).replace("<", "\\u003c"),
    }
    # One pass, so that a placeholder in a file name is not expanded.
    page = re.sub(r"__(STYLE|SCRIPT|DATA)__", lambda match: substitutions[match[1]], _read_resource("page.html"))
    return page.encode()


def _read_resource(name: str) -> str:
    return resources.files("imgquant.batch.report").joinpath(name).read_text(encoding="utf-8")


class _ImageTable:
    """Converts the workers' image records for the report at `report_path`, and stores each distinct data URL once."""

    def __init__(self, report_path: str) -> None:
        self._report_directory = None if is_url(report_path) else os.path.dirname(os.path.abspath(report_path))
        self.data_url_indices: dict[str, int] = {}

    def add_image(self, record: dict[str, Any]) -> dict[str, Any]:
        """Return `record` with the index of its data URL, and with its file's path as a relative URL."""
        image = dict(record)
        image["dataIndex"] = self.data_url_indices.setdefault(image.pop("dataUrl"), len(self.data_url_indices))
        if file := record["file"]:
            image["file"] = {"url": self._make_relative_url(file["path"]), "integrity": file["integrity"]}
        return image

    def _make_relative_url(self, path: str) -> str | None:
        """Return the URL of `path` relative to the report, or None if the report is remote or on another drive."""
        if self._report_directory is None or Path(path).anchor != Path(self._report_directory).anchor:
            return None
        relative_path = Path(os.path.relpath(path, self._report_directory)).as_posix()
        return quote(os.fsencode(relative_path))


def _build_row(result: TaskResult, job: AnyJob, settings: BatchOptions, image_table: _ImageTable) -> dict[str, Any]:
    is_only_read = result.status == "written" and not job.writes_outputs(settings)
    row: dict[str, Any] = {
        "input": remove_credentials(result.input),
        "output": remove_credentials(result.output or "") if result.output_bytes else "",
        "status": "read" if is_only_read else result.status,
        "message": remove_credentials(result.error or "; ".join(result.notes)),
        "width": result.width,
        "height": result.height,
        "inputBytes": result.input_bytes,
        "outputBytes": result.output_bytes if job.compares_sizes and result.is_input else None,
        # The job and the preview provide those of the following fields that apply.
        "psnr": None,
        "score": None,
        "outputs": [],
        "objectCount": None,
        "filteredCount": None,
        "estimates": {},
        "colors": [],
        "thumbnail": None,
        "views": [],
        "viewCount": 0,
        "previewError": "",
    }
    if not result.error or not job.compares_sizes:  # A failed input has no output for the figures to describe.
        row |= job.get_report_fields(result.details)
    row |= result.preview
    row["previewError"] = remove_credentials(row["previewError"])
    row["psnr"] = replace_non_finite(row["psnr"])
    row["estimates"] = {name: replace_non_finite(value) for name, value in row["estimates"].items()}
    row["outputs"] = [output | {"path": remove_credentials(output["path"])} for output in row["outputs"]]
    row["colors"] = [{name: color[name] for name in COLOR_FIELDS if name in color} for color in row["colors"]]
    row["views"] = [
        view | {"images": {role: image_table.add_image(record) for role, record in view["images"].items()}}
        for view in row["views"]
    ]
    return row
