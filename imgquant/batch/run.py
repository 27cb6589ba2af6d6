"""`Batch`: a checked plan, which runs as it is iterated."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any

from imgquant.batch.build_manifest import BuildManifest, InputOrigin, ManifestEntry, compute_digest
from imgquant.batch.discovery import compute_source_digest
from imgquant.batch.executors import Executor, create_executor
from imgquant.batch.jobs import AnyJob, get_primary_path, has_variants
from imgquant.batch.options import STANDARD_STREAM, BatchOptions
from imgquant.batch.planning import Task, plan_batch
from imgquant.batch.results import TaskResult, Totals
from imgquant.batch.summaries import SummaryFile, check_summary_file, write_summary_files
from imgquant.batch.worker import Worker
from imgquant.errors import InputError, OptionError
from imgquant.palette.palette import Palette
from imgquant.storage import ALL_PERMISSIONS, FilePath, get_file_status, normalize_path, remove_temporary_files
lazy from imgquant.batch.report.heading import list_command_words
lazy from imgquant.batch.report.page import render_report
lazy from imgquant.batch.stale_outputs import find_removable_outputs, find_stale_entries, remove_output
lazy from imgquant.palette.files import read_palette_json
lazy from imgquant.palette.formats.palette_json import write_minimal_json

type Inputs = FilePath | Iterable[FilePath]

OWNER_READ_WRITE = 0o600


class Batch:
    """A job and the plan for its inputs.

    Construction checks the plan and writes nothing. Iteration does the work, and yields one `TaskResult` for each
    input, in order. A failed input does not stop the others.

    Parameters
    ----------
    inputs : path-like or iterable of path-like
        Files, directories and URLs, or "-" for standard input.
    job : Job
        The operation on each input.
    settings : BatchOptions
        The options of the batch.
    summaries : sequence of SummaryFile, optional
        The files to write after all tasks, other than the report.
    arguments : mapping, optional
        The job's keyword arguments that differ from their defaults, for the report's heading.
    fits_shared_palette : bool, default False
        Whether to fit a shared palette to all inputs before processing any.
    summary_directory : str, optional
        A directory that receives a summary, and is therefore not searched for inputs.

    Attributes
    ----------
    tasks : list of Task
        One task for each input.
    others : list of TaskResult
        After a run: the results for the files in the input directories that are not inputs.
    path : str or None
        The single output of all inputs together, if the batch has one.
    command_words : sequence of str
        The command line's arguments, for the report's heading. If empty, the heading is derived from `arguments`.
    on_sample : callable
        Called without arguments for each input that is sampled for a shared palette.

    Raises
    ------
    OptionError
        If the outputs would collide with each other or with an input.
    InputError
        If `inputs` contains no image.
    """

    path: str | None = None
    command_words: Sequence[str] = ()

    def __init__(
        self,
        inputs: Inputs,
        job: AnyJob,
        settings: BatchOptions,
        summaries: Sequence[SummaryFile] = (),
        *,
        arguments: Mapping[str, object] = frozendict(),
        fits_shared_palette: bool = False,
        summary_directory: str | None = None,
    ) -> None:
        self.sources = _normalize_inputs(inputs)
        self.job = job
        self.settings = settings
        self.arguments = arguments
        self.fits_shared_palette = fits_shared_palette
        self.summaries = list(summaries)
        if settings.report is not None:
            self.summaries.append(SummaryFile(normalize_path(settings.report), "report", self.render_report))
        for summary in self.summaries:
            check_summary_file(summary, settings)

        summary_paths = [summary.path for summary in self.summaries]
        self._plan = plan_batch(self.sources, job, settings, summary_paths, summary_directory)
        self.tasks = self._plan.tasks
        self.others: list[TaskResult] = []
        self.totals = Totals(job.compares_sizes, settings)
        self.on_sample: Callable[[], None] = lambda: None

    def __len__(self) -> int:
        return len(self.tasks)

    def __iter__(self) -> Iterator[TaskResult]:
        self.others = []
        self.totals = Totals(self.job.compares_sizes, self.settings)
        results = []
        max_mode = ALL_PERMISSIONS
        for result in self._iterate_results():
            self.totals.add_result(result)
            max_mode = _restrict_mode(max_mode, result)
            if self.summaries:  # Otherwise no result is retained, which bounds the memory of a large batch.
                results.append(result)
            yield result
        for result in self.others:
            self.totals.add_result(result)
        write_summary_files(self.summaries, results, self.settings, max_mode)

    def run(self) -> list[TaskResult]:
        """Run all tasks, and return one result for each input."""
        return list(self)

    def summary(self) -> str:
        """Return one line that accounts for every file of the last run."""
        return self.totals.format_summary("written" if self.job.writes_outputs(self.settings) else "read")

    def render_report(self, results: list[TaskResult]) -> bytes:
        """Return the HTML report for `results` and the files in `others`."""
        settings = replace(self.settings, pattern_root=None)  # The heading is a command line, which has no such option.
        words = self.command_words or list_command_words(self.job.name, self.sources, self.arguments, settings)
        return render_report([*results, *self.others], self.summary(), self.job, settings, words)

    def _iterate_results(self) -> Iterator[TaskResult]:
        """Run the tasks. Yield the results of inputs and of failed copies, and collect the rest in `others`."""
        tasks = list(self.tasks)
        for task in self._plan.non_input_tasks:
            if task.outputs:
                tasks.append(task)
            elif task.non_input_status:
                self.others.append(TaskResult(task.input, status=task.non_input_status))

        manifest = self._open_manifest()
        with closing(create_executor(self.settings, len(tasks))) as executor:
            worker = self._create_worker(executor)
            if self.fits_shared_palette and not self.settings.dry_run:
                self.job.shared_palette = None  # The palette of an earlier iteration must not enter the fingerprint.
                self.job.shared_palette = self._load_or_fit_shared_palette(executor, worker, manifest)
            with closing(self._run_tasks(executor, worker, tasks, manifest)) as results:
                for result in results:
                    if result.is_input:
                        yield result
                    else:
                        self.others.append(result)
        if not self.settings.is_read_only:
            self._remove_temporary_files(tasks, manifest)

    def _create_worker(self, executor: Executor) -> Worker:
        return Worker(
            self.job,
            self.settings,
            executor.thread_count,
            executor.working_directory,
            has_derived_names=self._plan.output_directory is not None,
            report_input_count=0 if self.settings.report is None else len(self.tasks),
        )

    def _open_manifest(self) -> BuildManifest | None:
        """Return a manifest under `update`, or where a later update is likely: from one directory to another."""
        settings = self.settings
        if settings.targets_inputs or STANDARD_STREAM in (settings.target, *self.sources):
            return None
        writes_files = any(task.outputs for task in self.tasks)
        mirrors_directory = writes_files and settings.target and len(self.tasks) > len(self.sources)
        if not (settings.update or mirrors_directory):
            return None
        if writes_files:
            return BuildManifest(self._plan.output_directory or os.path.dirname(settings.target or ""))
        if self.summaries:
            return BuildManifest(os.path.dirname(self.summaries[0].path))
        return None

    def _run_tasks(
        self, executor: Executor, worker: Worker, tasks: list[Task], manifest: BuildManifest | None
    ) -> Generator[TaskResult]:
        """Yield each task's result. With a manifest, save the new entries even if the run is interrupted."""
        if manifest is None:
            yield from executor.map(worker.run_task, tasks, worker.create_crash_result)
            return
        tasks = self._attach_manifest_entries(tasks, manifest)
        current_entry_names: dict[InputOrigin, str] = {}
        max_mode = ALL_PERMISSIONS
        try:
            results = executor.map(worker.run_task, tasks, worker.create_crash_result)
            for task, result in zip(tasks, results, strict=True):
                name = _get_entry_name(manifest, task)
                max_mode = _restrict_mode(max_mode, result)
                entry = _complete_entry(task, result, self.settings.dry_run)
                if entry:
                    manifest.set_entry(name, entry)
                if entry and task.origin and result.output_records:
                    current_entry_names[task.origin] = name
                yield result
            if self.settings.update:
                self._remove_stale_outputs(manifest, current_entry_names)
        finally:
            if not self.settings.dry_run:
                manifest.save(max_mode)

    def _attach_manifest_entries(self, tasks: list[Task], manifest: BuildManifest) -> list[Task]:
        """Return the tasks with their origin, their entry from an earlier run and the digest of their options."""
        job_digests = {
            indices: compute_digest(self.job.apply_rules(indices).get_fingerprint())
            for indices in {task.rule_indices for task in tasks}
        }
        get_source_digest = cache(compute_source_digest)

        def attach_entry(task: Task) -> Task:
            if task.mirrored_directory:
                origin = InputOrigin(get_source_digest(task.mirrored_directory), task.relative_path)
                task = task._replace(origin=origin)
            entry = manifest.get_entry(_get_entry_name(manifest, task))
            return task._replace(manifest_entry=entry, job_digest=job_digests[task.rule_indices])

        return list(map(attach_entry, tasks))

    def _remove_stale_outputs(self, manifest: BuildManifest, current_entry_names: Mapping[InputOrigin, str]) -> None:
        stale_names = set(find_stale_entries(manifest, self._plan, self.settings, current_entry_names))
        if not stale_names:
            return
        protected_paths = [*(task.input for task in self.tasks), *self.job.auxiliary_paths]
        for path in find_removable_outputs(manifest, stale_names, protected_paths):
            if not self.settings.dry_run:
                remove_output(path, manifest.directory)
            self.totals.removed_paths.append(path)
        for name in stale_names:
            manifest.remove_entry(name)

    def _load_or_fit_shared_palette(
        self, executor: Executor, worker: Worker, manifest: BuildManifest | None
    ) -> Palette | None:
        """Fit the shared palette, unless the manifest has the one for these options and inputs."""
        key = self._compute_shared_palette_key() if manifest else None
        if manifest is None or key is None:
            return self._fit_shared_palette(executor, worker)
        palette_json = manifest.get_shared_palette(key) if self.settings.update else None
        if palette_json is not None:
            return read_palette_json(palette_json)
        palette = self._fit_shared_palette(executor, worker)
        if palette is not None:
            manifest.set_shared_palette(key, write_minimal_json(palette))
        return palette

    def _compute_shared_palette_key(self) -> str | None:
        """Return a digest of the options and of every input's status, or None if an input has no version."""
        try:
            statuses = [get_file_status(task.input) for task in self.tasks]
        except InputError:  # The input's own task reports the error.
            return None
        if not all(status and status.version for status in statuses):
            return None
        return compute_digest(self.job.get_fingerprint(), statuses)

    def _fit_shared_palette(self, executor: Executor, worker: Worker) -> Palette | None:
        """Return None if no input can be read."""
        samples = self._iterate_samples(executor, worker)
        first_sample = next(samples, None)
        if first_sample is None:
            return None
        return self.job.fit_shared_palette(chain([first_sample], samples))

    def _iterate_samples(self, executor: Executor, worker: Worker) -> Iterator[Any]:
        for sample in executor.map(worker.sample_input, self.tasks, on_crash=lambda task: None):
            self.on_sample()
            if sample is not None:
                yield sample

    def _remove_temporary_files(self, tasks: list[Task], manifest: BuildManifest | None) -> None:
        """Clean up after an earlier run with the same outputs that was killed."""
        paths = [output.path for task in tasks for output in task.outputs.values() if output.path != STANDARD_STREAM]
        paths += [summary.path for summary in self.summaries]
        if manifest:
            paths.append(manifest.path)
        remove_temporary_files(paths)


def _get_entry_name(manifest: BuildManifest, task: Task) -> str:
    if task.origin and has_variants(task.outputs):
        return manifest.get_variant_entry_name(task.origin)
    return manifest.get_entry_name(task.input, get_primary_path(task.outputs))


def _complete_entry(task: Task, result: TaskResult, is_dry_run: bool) -> ManifestEntry | None:
    """Return the task's manifest entry with its origin. In a dry run, it lists the predicted outputs."""
    entry = result.manifest_entry
    if entry is None and is_dry_run and not result.error:
        paths = [record["path"] for record in result.output_records] or [out.path for out in task.outputs.values()]
        outputs = dict.fromkeys(map(os.path.basename, paths), "")
        entry = ManifestEntry(key="", outputs=outputs, width=None, height=None, output_bytes=None, details={}, notes=[])
    if entry is None or task.origin is None:
        return entry
    return entry | {"origin": list(task.origin), "is_variant_set": has_variants(task.outputs)}


def _normalize_inputs(inputs: Inputs) -> list[str]:
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    if not paths:
        raise OptionError("inputs is empty; give a file or a directory")
    return [normalize_path(path) for path in paths]


def _restrict_mode(max_mode: int, result: TaskResult) -> int:
    """Remove the permissions that an input lacks, so that a file about many inputs is as private as each of them."""
    return max_mode & (result.input_mode | OWNER_READ_WRITE)
