"""Run one task from reading to writing, in the calling process or in a worker process."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from imgquant.batch.build_manifest import ManifestEntry, compute_digest, compute_file_digest
from imgquant.batch.jobs import AnyJob, JobResult, OutputFile, PreviewSource, PreviewView, get_primary_path
from imgquant.batch.options import STANDARD_STREAM, BatchOptions
from imgquant.batch.planning import COPY_OUTPUT_KEY, Task
from imgquant.batch.results import OUTPUTS_KEY, TaskResult
from imgquant.batch.writing import OutputWriter, get_recorded_outputs, resolve_path
from imgquant.core.image import Image
from imgquant.errors import ImgquantError, InputError, describe_cause
from imgquant.parallel import thread_limit
from imgquant.storage import FileStatus, get_file_status, is_url, join_path, read_bytes
from imgquant.text import format_size
lazy from imgquant.batch.checking import check_change_is_negligible
lazy from imgquant.batch.copying import filter_copied_file
lazy from imgquant.batch.report.previews import build_preview

WRITE_PERMISSIONS = 0o222


class Worker(NamedTuple):
    """Everything that a process needs to run tasks. It is pickled with each chunk of them."""

    job: AnyJob
    settings: BatchOptions
    thread_count: int
    working_directory: str  # Where relative paths start; "" for the current directory.
    has_derived_names: bool  # The output names were derived from the inputs', and not given by the caller.
    report_input_count: int = 0  # The number of inputs that share the report's size limits; 0 if there is no report.

    def sample_input(self, task: Task) -> Any:
        """Return the input's contribution to a shared palette, or None if it fails, as it will again in `run_task`."""
        with self._capture_errors(TaskResult(task.input)):
            return self.job.apply_rules(task.rule_indices).sample_input(self._get_source(task))
        return None

    def run_task(self, task: Task) -> TaskResult:
        """Run a task. An exception becomes a failed result, which keeps the fields that were known by then."""
        result = self._create_result(task)
        worker = self._replace(job=self.job.apply_rules(task.rule_indices))
        job_result = None
        with self._capture_errors(result):
            job_result = worker._execute_task(task, result)
        if self.report_input_count and result.is_input and not task.error:
            result.preview = worker._build_preview(task, result, job_result)
        return result

    def create_crash_result(self, task: Task) -> TaskResult:
        """Return the result of a task that terminated the process that ran it."""
        result = self._create_result(task)
        result.status = "failed"
        result.error = "the worker process died, possibly out of memory; run this input alone"
        return result

    def _create_result(self, task: Task) -> TaskResult:
        output_path = get_primary_path(task.outputs)
        if task.non_input_status:
            return TaskResult(task.input, output_path, task.non_input_status)
        return TaskResult(
            task.input, output_path, details=dict(self.job.empty_details), relative_path=task.relative_path
        )

    @contextmanager
    def _capture_errors(self, result: TaskResult) -> Iterator[None]:
        """Apply the thread limit, and record any exception in `result` so that one file cannot stop the batch."""
        token = thread_limit.set(self.thread_count)
        try:
            yield
        except Exception as error:
            result.status = "failed"
            result.error = self._format_error(error, result.input)
            result.output_bytes = None
        finally:
            thread_limit.reset(token)

    def _format_error(self, error: Exception, input_path: str) -> str:
        if isinstance(error, MemoryError):
            return "out of memory; lower --jobs or --max-pixels"
        if not isinstance(error, ImgquantError):
            return f"unexpected {type(error).__name__} ({describe_cause(error)}); please report this"
        message = str(error).removeprefix(f"{self._resolve_path(input_path)}: ")
        if self.working_directory:  # Show a path as the caller spelled it.
            message = message.replace(os.path.join(self.working_directory, ""), "", count=1)
        return message

    def _resolve_path(self, path: str) -> str:
        return resolve_path(path, self.working_directory)

    def _get_source(self, task: Task) -> str | bytes:
        """Return the path of a regular local file, which a decoder may read in parts, or else the content."""
        if task.data is not None:
            return task.data
        path = self._resolve_path(task.input)
        return path if os.path.isfile(path) else read_bytes(path)

    def _get_input_status(self, task: Task) -> FileStatus | None:
        if task.data is not None:
            return FileStatus(len(task.data), version="")
        return get_file_status(self._resolve_path(task.input))

    def _execute_task(self, task: Task, result: TaskResult) -> JobResult[Any] | None:
        """Fill in `result`, and return the job's result unless the task was skipped."""
        if task.error:
            raise InputError(task.error)
        input_status = self._get_input_status(task)
        manifest_key = None
        if input_status:  # A missing input is never skipped: it fails when it is read.
            result.input_bytes = input_status.size
            result.input_mode = input_status.mode
            if task.job_digest and input_status.version:
                manifest_key = compute_digest(task.job_digest, input_status, task.input)
            if self._skip_task(task, input_status, manifest_key, result):
                return None

        job_result = self._copy_file(task) if task.non_input_status else self._process_input(task, result)
        writer = self._deliver_files(task, job_result, result)
        if manifest_key:
            result.manifest_entry = _create_manifest_entry(manifest_key, writer.compute_output_digests(), result)
        return job_result

    def _skip_task(self, task: Task, input_status: FileStatus, manifest_key: str | None, result: TaskResult) -> bool:
        """Return whether the task needs no processing, and if so record the reason in `result`."""
        if self._is_up_to_date(task, manifest_key):
            _restore_result(task, result)
            reason = "up to date"
        elif self.settings.targets_inputs and task.is_external_link:
            reason = "skipped: it links to a file outside the directory"
        elif self.settings.targets_inputs and not input_status.mode & WRITE_PERMISSIONS:
            reason = "skipped: it is read-only"
        elif self.settings.dry_run:
            if not task.non_input_status:
                self.job.validate_dry_run(task.input)
                self._predict_result(task, result)
            reason = "dry run; the output exists" if self._has_existing_output(task) else "dry run"
        else:
            return False
        result.status = task.non_input_status or "skipped"
        result.notes = [reason, *result.notes]
        return True

    def _predict_result(self, task: Task, result: TaskResult) -> None:
        def load_input() -> Any:
            return self.job.load_input(self._get_source(task), task.input)

        result.details = dict(self.job.predict_details(task.outputs, load_input))
        if result.output_records:
            result.output = result.output_records[0]["path"]

    def _is_up_to_date(self, task: Task, manifest_key: str | None) -> bool:
        if not self.settings.update or self.settings.force:
            return False
        if not manifest_key or not task.manifest_entry or task.manifest_entry.get("key") != manifest_key:
            return False
        return all(
            compute_file_digest(self._resolve_path(path)) == digest
            for path, digest in get_recorded_outputs(task).items()
        )

    def _has_existing_output(self, task: Task) -> bool:
        if self.settings.targets_inputs:
            return False
        return any(get_file_status(self._resolve_path(output.path)) for output in task.outputs.values())

    def _copy_file(self, task: Task) -> JobResult[Any]:
        data = read_bytes(self._resolve_path(task.input))
        data, notes = filter_copied_file(task.input, data)
        file = OutputFile(COPY_OUTPUT_KEY, task.outputs[COPY_OUTPUT_KEY].path, data)
        return JobResult(details={}, notes=notes, files=[file])

    def _process_input(self, task: Task, result: TaskResult) -> JobResult[Any]:
        loaded_input = self.job.load_input(self._get_source(task), task.input)
        if isinstance(loaded_input, Image):  # Recorded first, so that a failed result has them too.
            result.width = loaded_input.width
            result.height = loaded_input.height
            result.input_bytes = loaded_input.file_size  # A pipe has no size until it is read.
            result.notes = list(loaded_input.notes)

        job_result = self.job.process_input(loaded_input, task.outputs)
        result.status = job_result.status
        result.details = dict(job_result.details)
        result.notes = list(job_result.notes)
        if job_result.status == "skipped":
            result.output_bytes = result.input_bytes
        return job_result

    def _deliver_files(self, task: Task, job_result: JobResult[Any], result: TaskResult) -> OutputWriter:
        """Write each file, or return it for standard output, or under `check` compare it with the input."""
        writer = OutputWriter(task, self.settings, self.working_directory, result.input_mode, self.has_derived_names)
        primary_key = next(iter(task.outputs), None)
        for file in job_result.files:
            is_primary = file.key == primary_key or task.outputs[file.key].is_variant
            if is_primary and result.output_bytes is None:
                result.output = file.path
                result.output_bytes = len(file.data)
            if file.path == STANDARD_STREAM:
                result.data = bytes(file.data)
            elif self.settings.check:
                self._check_file(file, job_result.is_required, result)
            else:
                writer.write_file(file)

        writer.remove_stale_files(self.job.stale_suffix_patterns)
        for path in writer.find_stale_numbered_files():
            result.notes.append(f"{os.path.basename(path)} and any files numbered after it are from an earlier run")
        return writer

    def _check_file(self, file: OutputFile, is_required: bool, result: TaskResult) -> None:
        """Raise OutputError if the input should be replaced by `file`, and otherwise record it as kept."""
        input_data = read_bytes(self._resolve_path(file.path))
        result.saveable_bytes = max(len(input_data) - len(file.data), 0)
        check_change_is_negligible(input_data, bytes(file.data), is_required)
        result.status = "kept"
        result.output_bytes = len(input_data)
        if file.data != input_data:
            result.notes = [f"only {format_size(result.saveable_bytes)} could be saved"]

    def _build_preview(self, task: Task, result: TaskResult, job_result: JobResult[Any] | None) -> dict[str, Any]:
        """Return the report's images for a task. An error here is shown in the report, and does not fail the task."""
        preview_result = TaskResult(task.input)
        with self._capture_errors(preview_result):
            return build_preview(
                self.job,
                result.details,
                job_result.preview_views if job_result else self._get_unprocessed_views(task, result),
                input_path=task.input,
                working_directory=self.working_directory,
                input_count=self.report_input_count,
            )
        return {"previewError": preview_result.error}

    def _get_unprocessed_views(self, task: Task, result: TaskResult) -> Sequence[PreviewView]:
        """Return the views of a task that failed or was skipped."""
        if result.manifest_entry:
            output_paths = [self._resolve_path(record["path"]) for record in result.output_records]
            return self.job.restore_views(self._get_source(task), task.outputs, output_paths)
        # A pipe cannot be read twice, and a URL that failed before it was decoded would only fail again.
        is_readable_url = is_url(task.input) and (not result.error or result.width is not None)
        if task.data is None and not is_readable_url and not os.path.isfile(self._resolve_path(task.input)):
            return []
        return [{"before": PreviewSource(lambda: self.job.load_input_preview(self._get_source(task)))}]


def _create_manifest_entry(key: str, output_digests: dict[str, str], result: TaskResult) -> ManifestEntry:
    return ManifestEntry(
        key=key,
        outputs=output_digests,
        width=result.width,
        height=result.height,
        output_bytes=result.output_bytes,
        details=_move_output_records(result.details, directory=""),
        notes=result.notes,
    )


def _restore_result(task: Task, result: TaskResult) -> None:
    """Copy the measurements of an earlier run from the task's manifest entry to `result`."""
    entry = task.manifest_entry
    assert entry is not None
    result.output = next(iter(get_recorded_outputs(task)), result.output)
    result.width = entry["width"]
    result.height = entry["height"]
    result.output_bytes = entry["output_bytes"]
    result.details = _move_output_records(entry["details"], os.path.dirname(result.output or ""))
    result.notes = entry["notes"]
    result.manifest_entry = entry


def _move_output_records(details: dict[str, Any], directory: str) -> dict[str, Any]:
    """Return `details` with its output paths in `directory`. The manifest may be published, so it stores only names."""
    if not details.get(OUTPUTS_KEY):
        return details
    records = [
        record | {"path": join_path(directory, os.path.basename(record["path"]))} for record in details[OUTPUTS_KEY]
    ]
    return details | {OUTPUTS_KEY: records}
