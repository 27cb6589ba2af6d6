"""Assign output paths to the inputs, and reject a plan that would overwrite an input or another output."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from imgquant.batch.build_manifest import InputOrigin, ManifestEntry
from imgquant.batch.discovery import IMAGE_EXTENSIONS, DiscoveredFile, canonicalize_path, discover_files
from imgquant.batch.jobs import AnyJob, OutputPlan, PlannedOutput, RuleIndices
from imgquant.batch.options import DEFAULT_OUTPUT_DIRECTORY, STANDARD_STREAM, BatchOptions
from imgquant.batch.results import NonInputStatus
from imgquant.codecs.registry import CODECS, detect_format
from imgquant.errors import InputError, OptionError
from imgquant.io.loader import load_image
from imgquant.storage import get_extension, get_file_status, is_url, join_path, open_filesystem, read_bytes
lazy from imgquant.palette.lookup import read_swatch_strip

COPY_OUTPUT_KEY = "copy"


class Task(NamedTuple):
    """The unit of work for one file."""

    input: str
    outputs: OutputPlan
    error: str | None = None  # The cause of a failure during discovery.
    data: bytes | None = None  # The content of standard input, or of a built-in input.
    non_input_status: NonInputStatus | None = None  # None for an input of the job.
    is_external_link: bool = False
    manifest_entry: ManifestEntry | None = None  # From an earlier run.
    job_digest: str = ""  # A digest of the job's fingerprint; "" if there is no manifest.
    rule_indices: RuleIndices = ()
    relative_path: str = ""  # The input's path within its source.
    mirrored_directory: str | None = None  # Where `relative_path` starts, if the output directory mirrors it.
    origin: InputOrigin | None = None  # Set if there is a manifest and a `mirrored_directory`.


class Plan(NamedTuple):
    """The tasks of a batch."""

    tasks: list[Task]
    non_input_tasks: list[Task]  # For the other files of the input directories; those to be copied have an output.
    output_directory: str | None  # None if the output is one file, or replaces each input.
    source_directories: list[str]  # The sources that are directories and hold a file.


def plan_batch(
    sources: Sequence[str],
    job: AnyJob,
    settings: BatchOptions,
    summary_paths: Sequence[str],
    summary_directory: str | None = None,
) -> Plan:
    """Discover the inputs, and plan and check their outputs.

    Parameters
    ----------
    sources : sequence of str
        Files, directories and URLs, or "-" for standard input.
    job : Job
        The job, which names the outputs.
    settings : BatchOptions
        The options of the batch.
    summary_paths : sequence of str
        The files that describe the whole run, such as its report.
    summary_directory : str, optional
        A further output directory, which is not searched for inputs.

    Returns
    -------
    Plan
        One task for each file.

    Raises
    ------
    OptionError
        If the output does not suit the inputs, or two paths collide.
    InputError
        If the sources contain no image.
    """
    output_directory = _choose_output_directory(job, settings)
    ignored_directories = list(filter(None, [DEFAULT_OUTPUT_DIRECTORY, output_directory, summary_directory]))
    files = discover_files(sources, settings, ignored_directories)
    if job.excludes_auxiliary_paths and job.auxiliary_paths:
        files = _exclude_auxiliary_files(files, job.auxiliary_paths, sources)

    inputs = [file for file in files if not file.non_input_status]
    if not inputs and not any(file.non_input_status in ("excluded", "copied") for file in files):
        raise InputError(f"found no images in {', '.join(sources)}; check the directory")
    _check_inputs(sources, len(inputs), job, settings, output_directory)

    tasks = [_plan_task(file, job, settings, output_directory) for file in inputs]
    non_input_tasks = _plan_non_input_tasks(files, output_directory, summary_paths)
    copy_tasks = [task for task in non_input_tasks if task.outputs]
    check_collisions([*tasks, *copy_tasks], job.auxiliary_paths, summary_paths, settings.targets_inputs)
    source_directories = sorted({file.source_directory for file in files if file.source_directory})
    return Plan(tasks, non_input_tasks, output_directory, source_directories)


def is_file_target(target: str, extensions: Collection[str]) -> bool:
    """Return whether the output `target` is a file or standard output, and not a directory.

    Raises
    ------
    OptionError
        If `target` is not an existing directory, and has an extension that is not among `extensions`.
    """
    extension = get_extension(target)
    if not extension:
        return target == STANDARD_STREAM
    if os.path.isdir(target):
        return False
    if extension in extensions:
        return True
    if is_url(target) and _is_remote_directory(target):
        return False
    choices = ", ".join(f".{choice}" for choice in sorted(extensions))
    raise OptionError(f"cannot write .{extension}; end a file name in {choices}, or a directory name in /")


def _is_remote_directory(url: str) -> bool:
    filesystem, path = open_filesystem(url)
    is_bucket = "/" not in path  # A bucket name may contain dots.
    return is_bucket or filesystem.isdir(path)


def _choose_output_directory(job: AnyJob, settings: BatchOptions) -> str | None:
    target = settings.target
    names_directory = target is not None and not is_file_target(target, job.extensions)
    if settings.copy_others and not names_directory:
        raise OptionError("--copy-others needs an output directory; name one with -o")
    if target is None:
        return None if settings.targets_inputs else DEFAULT_OUTPUT_DIRECTORY
    if not names_directory:
        return None
    if os.path.isfile(target):
        raise OptionError(f"the output {target} is a file, not a directory; choose another name")
    return target


def _exclude_auxiliary_files(
    files: list[DiscoveredFile], auxiliary_paths: Iterable[str], sources: Sequence[str]
) -> list[DiscoveredFile]:
    """Mark the auxiliary files as excluded, except those that the caller also named as sources."""
    auxiliary_keys = set(map(canonicalize_path, auxiliary_paths))
    return [
        file._replace(non_input_status="excluded")
        if file.path not in sources and canonicalize_path(file.path) in auxiliary_keys
        else file
        for file in files
    ]


def _check_inputs(
    sources: Sequence[str], input_count: int, job: AnyJob, settings: BatchOptions, output_directory: str | None
) -> None:
    has_output_file = settings.target is not None and output_directory is None
    if has_output_file and input_count > 1:
        raise OptionError(f"{input_count} inputs would share the output {settings.target}; {job.multiple_inputs_hint}")
    if STANDARD_STREAM in sources and (settings.targets_inputs or settings.scheduler):
        raise OptionError("standard input cannot be combined with --in-place or --scheduler; give a file")


def _plan_task(file: DiscoveredFile, job: AnyJob, settings: BatchOptions, output_directory: str | None) -> Task:
    is_standard_input = file.path == STANDARD_STREAM
    data = sys.stdin.buffer.read() if is_standard_input else job.get_builtin_input(file.path)
    if file.error or not job.writes_outputs(settings):
        return Task(file.path, {}, file.error, data)

    task = Task(file.path, {}, data=data, rule_indices=job.match_rules(file.path), relative_path=file.relative_path)
    job = job.apply_rules(task.rule_indices)
    if settings.targets_inputs:
        return task._replace(outputs=job.plan_in_place(file.path), is_external_link=file.is_external_link)
    if output_directory is None:
        return task._replace(outputs=job.set_output_file(str(settings.target)))

    relative_path = _name_standard_input(data or b"") if is_standard_input else file.relative_path
    stem, extension = os.path.splitext(relative_path)
    outputs = job.plan_outputs(join_path(output_directory, stem), extension, add_suffix=settings.target is None)
    return task._replace(outputs=outputs, mirrored_directory=file.parent_source)


def _name_standard_input(data: bytes) -> str:
    codec = CODECS[detect_format(data) or "png"]
    return f"stdin.{codec.extensions[0]}"


def _plan_non_input_tasks(
    files: list[DiscoveredFile], output_directory: str | None, summary_paths: Sequence[str]
) -> list[Task]:
    """Return a task for each file that is neither an input nor a summary file from an earlier run."""
    summary_keys = set(map(canonicalize_path, summary_paths))
    tasks = []
    for file in files:
        if not file.non_input_status or (summary_keys and canonicalize_path(file.path) in summary_keys):
            continue
        task = Task(file.path, {}, non_input_status=file.non_input_status, relative_path=file.relative_path)
        if file.non_input_status == "copied":
            output = PlannedOutput(join_path(str(output_directory), file.relative_path))
            task = task._replace(outputs={COPY_OUTPUT_KEY: output}, mirrored_directory=file.parent_source)
        tasks.append(task)
    return tasks


def check_summary_path(path: str, allow_swatch_strip: bool = False) -> None:
    """Raise OptionError if the table, report or palette file at `path` would replace an image.

    This catches `--stats *.png`, where the option's value was forgotten before a list of inputs. With
    `allow_swatch_strip`, `path` may have an image extension and may hold an earlier palette image.
    """
    has_image_extension = get_extension(path) in IMAGE_EXTENSIONS
    if (has_image_extension and not allow_swatch_strip) or _contains_image(path, allow_swatch_strip):
        raise OptionError(f"{path} is an image path, and a table or a report never replaces an image; rename it")


def _contains_image(path: str, allow_swatch_strip: bool) -> bool:
    if not get_file_status(path) or os.path.isdir(path):
        return False
    data = read_bytes(path)
    if not detect_format(data):
        return False
    try:
        return not (allow_swatch_strip and read_swatch_strip(load_image(data)))
    except InputError:
        return True


def check_collisions(
    tasks: Sequence[Task], auxiliary_paths: Iterable[str], summary_paths: Sequence[str], in_place: bool
) -> None:
    """Check that no output can overwrite an input or another output.

    Parameters
    ----------
    tasks : sequence of Task
        The inputs and their planned outputs.
    auxiliary_paths : iterable of str
        Further files that the run reads.
    summary_paths : sequence of str
        Further files that the run writes.
    in_place : bool
        Whether each task's output is meant to replace its input.

    Raises
    ------
    OptionError
        At the first collision.
    """
    input_keys = set(map(canonicalize_path, auxiliary_paths))
    input_keys.update(canonicalize_path(task.input) for task in tasks)
    claims = [(PlannedOutput(path), "the run") for path in summary_paths]
    if not in_place:
        claims += [(output, task.input) for task in tasks for output in task.outputs.values()]

    owners: dict[str, str] = {}
    keys_by_pattern = defaultdict(set)
    for output, owner in claims:
        if output.path == STANDARD_STREAM:
            continue
        key = canonicalize_path(output.path)
        if key in input_keys:
            raise OptionError(f"the output {output.path} is also an input; choose another output, or use --in-place")
        if key in owners:
            raise OptionError(f"{owners[key]} and {owner} would share the output {output.path}; rename or exclude one")
        owners[key] = owner
        if output.suffix_pattern:
            keys_by_pattern[output.suffix_pattern].add(key)
    for suffix_pattern, planned_keys in keys_by_pattern.items():
        _check_reserved_names(suffix_pattern, planned_keys, input_keys, owners)


def _check_reserved_names(
    suffix_pattern: str, planned_keys: set[str], input_keys: Iterable[str], owners: Mapping[str, str]
) -> None:
    """Check that no input, or output of another owner, has a name that `planned_keys` reserve by `suffix_pattern`."""
    suffix = re.compile(f"(?:{suffix_pattern})$")
    planned_keys_by_stem = {suffix.sub("", key): key for key in sorted(planned_keys)}
    for key in [*input_keys, *owners]:
        match = suffix.search(key)
        planned_key = planned_keys_by_stem.get(key[: match.start()]) if match else None
        if planned_key and owners[planned_key] != owners.get(key):
            raise OptionError(
                f"{key} could be overwritten by an output named like {os.path.basename(planned_key)}; "
                "rename it, or choose another output"
            )
