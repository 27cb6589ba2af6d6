"""The result of one task, and the totals of a run."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal

from imgquant.batch.build_manifest import ManifestEntry
from imgquant.batch.options import BatchOptions
from imgquant.storage import ALL_PERMISSIONS
from imgquant.text import format_count, format_size, replace_non_finite

type InputStatus = Literal["written", "kept", "skipped", "failed"]
# The status of a file that was discovered in an input directory, but is not passed to the job.
type NonInputStatus = Literal["copied", "not an image", "excluded", "not copied"]

NON_INPUT_STATUSES = frozenset({"copied", "not an image", "excluded", "not copied"})
OUTPUTS_KEY = "outputs"
JSON_FIELDS = ("input", "output", "status", "error", "width", "height", "input_bytes", "output_bytes", "notes")


@dataclass
class TaskResult:
    """The result of processing one file.

    Attributes
    ----------
    input : str
        The path or URL of the input.
    output : str or None
        The path or URL of the first output.
    status : str
        "written", "kept", "skipped" or "failed". A file in `Batch.others` has "copied", "not copied", "excluded"
        or "not an image".
    error : str or None
        The cause of the failure, if `status` is "failed".
    width, height : int or None
        The size of the input in pixels, if it was decoded.
    input_bytes, output_bytes : int or None
        The file sizes of the input and of the first output.
    notes : list of str
        Diagnostics for the user.
    details : dict
        The fields that are specific to the job, such as "psnr" or "segments".
    data : bytes or None
        The content to write to standard output, if the output is "-".
    """

    input: str
    output: str | None = None
    status: InputStatus | NonInputStatus = "written"
    error: str | None = None
    width: int | None = None
    height: int | None = None
    input_bytes: int | None = None
    output_bytes: int | None = None
    notes: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    data: bytes | None = field(default=None, repr=False)
    # The remaining fields carry the worker's data for the report, the manifest and the summary files.
    preview: dict[str, Any] = field(default_factory=dict, repr=False)
    manifest_entry: ManifestEntry | None = field(default=None, repr=False)
    input_mode: int = field(default=ALL_PERMISSIONS, repr=False)
    relative_path: str = field(default="", repr=False)  # The input's path within its source.
    saveable_bytes: int = field(default=0, repr=False)  # Under `check`: how much smaller `in_place` would make it.

    @property
    def output_records(self) -> list[dict[str, Any]]:
        """The "outputs" of `details`: the path, format, size and quality of each file that `compress` writes."""
        return self.details.get(OUTPUTS_KEY) or []

    @property
    def total_output_bytes(self) -> int:
        """The size of all `output_records`, or of the first output if there is at most one record."""
        if self.output_bytes and len(self.output_records) > 1:
            return sum(record["bytes"] for record in self.output_records)
        return self.output_bytes or 0

    @property
    def is_input(self) -> bool:
        """Whether the file was an input of the job, as opposed to another file in an input directory."""
        return self.status not in NON_INPUT_STATUSES

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `--json` prints."""
        record = {name: getattr(self, name) for name in JSON_FIELDS} | self.details
        return {name: replace_non_finite(value) for name, value in record.items()}


class Totals:
    """The file counts and sizes of a run, which the terminal and the report both show.

    Parameters
    ----------
    compares_sizes : bool
        Whether to sum the sizes of the inputs that have an output, and of those outputs.
    settings : BatchOptions
        The options of the batch. Under `check` and `dry_run`, the summary states what a run would do.

    Attributes
    ----------
    removed_paths : list of str
        The stale outputs that `update` removed, or in a dry run would remove.
    """

    def __init__(self, compares_sizes: bool, settings: BatchOptions) -> None:
        self.compares_sizes = compares_sizes
        self._settings = settings
        self.removed_paths: list[str] = []
        self.saveable_bytes = 0
        self.output_count = 0
        self._has_variants = False
        self.status_counts: Counter[str] = Counter()
        self.input_bytes = 0
        self.output_bytes = 0

    def add_result(self, result: TaskResult) -> None:
        """Count one file."""
        self.status_counts[result.status] += 1
        if not self.compares_sizes or not result.is_input or not result.input_bytes:
            return
        if result.output_bytes or result.saveable_bytes:
            self.input_bytes += result.input_bytes
            self.output_bytes += result.total_output_bytes
            self.saveable_bytes += result.saveable_bytes
            self.output_count += len(result.output_records)
            self._has_variants |= len(result.output_records) > 1

    def format_summary(self, written_label: str) -> str:
        """Return the totals as one line, with `written_label` as the name of the status "written"."""
        labels = {"written": written_label, "not an image": "other (not images)"}
        counts = ", ".join(f"{count:,} {labels.get(status, status)}" for status, count in self.status_counts.items())
        parts = [f"{format_count(self.status_counts.total(), 'file')}: {counts}"]
        if self.removed_paths:
            verb = "would be removed" if self._settings.dry_run else "removed"
            parts.append(f"{format_count(len(self.removed_paths), 'stale output')} {verb}")
        if self.input_bytes:
            parts.append(self._format_sizes())
        return "; ".join(parts)

    def _format_sizes(self) -> str:
        input_size = format_size(self.input_bytes)
        if self._settings.check:
            fraction = self.saveable_bytes / self.input_bytes
            return f"{format_size(self.saveable_bytes)} of {input_size} could be saved ({fraction:.0%})"
        sizes = f"{input_size} -> {format_size(self.output_bytes)}"
        if self._has_variants:  # A browser loads one variant of an image, so their sum is not a saving or a loss.
            return f"{sizes} in {format_count(self.output_count, 'output')}"
        difference = abs(self.input_bytes - self.output_bytes)
        direction = "saved" if self.output_bytes <= self.input_bytes else "larger"
        return f"{sizes}, {format_size(difference)} {direction} ({difference / self.input_bytes:.0%})"
