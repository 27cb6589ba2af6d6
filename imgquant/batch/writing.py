"""Write the output files of a task, without replacing a file that the options do not allow it to."""

import os
import re
from collections.abc import Iterable

from imgquant.batch.build_manifest import compute_file_digest
from imgquant.batch.discovery import canonicalize_path
from imgquant.batch.jobs import OutputFile, get_primary_path
from imgquant.batch.options import STANDARD_STREAM, BatchOptions
from imgquant.batch.planning import Task
from imgquant.errors import OutputError
from imgquant.storage import (
    ALL_PERMISSIONS,
    CHUNK_BYTES,
    get_file_status,
    is_url,
    iterate_chunks,
    read_bytes,
    remove_file,
    write_atomic,
)


def write_output(
    path: str,
    data: bytes | memoryview,
    overwrite: bool,
    max_mode: int = ALL_PERMISSIONS,
    *,
    planned_path: str | None = None,
) -> None:
    """Write a file atomically, unless it already has this content and permitted permissions.

    Parameters
    ----------
    path : str
        A local path or a URL.
    data : bytes or memoryview
        The content.
    overwrite : bool
        Whether to replace a file with different content.
    max_mode, planned_path
        See `imgquant.storage.write_atomic`.

    Raises
    ------
    OutputError
        If the file exists with different content and `overwrite` is false, or cannot be written.
    """
    status = get_file_status(path)
    if status:
        is_identical = status.size == len(data) and _has_content(path, data)
        has_extra_permissions = not is_url(path) and status.mode & ~max_mode
        if is_identical and not has_extra_permissions:
            return
        if not is_identical and not overwrite:
            raise OutputError(
                f"{path} exists with different content; add --force to replace it, or choose another output"
            )
    write_atomic(path, data, max_mode, planned_path=planned_path)


def _has_content(path: str, data: bytes | memoryview) -> bool:
    """Compare `data` with a file of the same size. A large local file is read in parts."""
    if is_url(path) or len(data) <= CHUNK_BYTES:
        return read_bytes(path) == data
    with open(path, "rb") as file:
        return all(file.read(len(chunk)) == bytes(chunk) for chunk in iterate_chunks(data))


def resolve_path(path: str, working_directory: str) -> str:
    """Return `path` as a process with another working directory must spell it."""
    if is_url(path) or path == STANDARD_STREAM:
        return path
    return os.path.join(working_directory, path)


def get_recorded_outputs(task: Task) -> dict[str, str]:
    """Return the paths that the task wrote in an earlier run, each with the digest of its status at that time."""
    if not task.manifest_entry:
        return {}
    directory = os.path.dirname(get_primary_path(task.outputs) or "")
    # Dropping any directory part keeps an edited manifest from naming files elsewhere.
    return {
        os.path.join(directory, os.path.basename(name)): digest
        for name, digest in task.manifest_entry.get("outputs", {}).items()
    }


class OutputWriter:
    """Writes the files of one task, and removes those that only an earlier run of it wrote.

    Parameters
    ----------
    task : Task
        The task, with its planned outputs and its manifest entry.
    settings : BatchOptions
        The options that permit overwriting.
    working_directory : str
        The directory at which relative paths start, or "" for the current one.
    max_mode : int
        The permission bits that an output may have.
    has_derived_names : bool
        Whether the output names were derived from the input's, and not given by the caller.

    Attributes
    ----------
    written_paths : list of str
        The files written so far, including those that already had the right content.
    """

    def __init__(
        self, task: Task, settings: BatchOptions, working_directory: str, max_mode: int, has_derived_names: bool
    ) -> None:
        self._task = task
        self._settings = settings
        self._working_directory = working_directory
        self._max_mode = max_mode
        self._has_derived_names = has_derived_names
        self._recorded_outputs = get_recorded_outputs(task)
        self._next_paths: list[str] = []
        self.written_paths: list[str] = []

    def write_file(self, file: OutputFile) -> None:
        """Write one file."""
        planned_path = self._resolve_path(self._task.outputs[file.key].path)
        overwrite = self._may_overwrite(file.path)
        write_output(self._resolve_path(file.path), file.data, overwrite, self._max_mode, planned_path=planned_path)
        self.written_paths.append(file.path)
        if file.next_path:
            self._next_paths.append(file.next_path)

    def remove_stale_files(self, suffix_patterns: Iterable[str]) -> None:
        """Remove the unmodified outputs of an earlier run that match a pattern and were not written again."""
        if not self._settings.may_overwrite:
            return
        written_names = set(map(os.path.basename, self.written_paths))
        for path, digest in self._recorded_outputs.items():
            name = os.path.basename(path)
            if name in written_names or not any(re.search(f"(?:{pattern})$", name) for pattern in suffix_patterns):
                continue
            if compute_file_digest(self._resolve_path(path)) == digest:
                remove_file(self._resolve_path(path))

    def find_stale_numbered_files(self) -> list[str]:
        """Return the existing paths that continue a numbered series beyond the files written."""
        return [path for path in self._next_paths if get_file_status(self._resolve_path(path))]

    def compute_output_digests(self) -> dict[str, str]:
        """Return the `outputs` field of the task's manifest entry."""
        return {os.path.basename(path): compute_file_digest(self._resolve_path(path)) for path in self.written_paths}

    def _may_overwrite(self, path: str) -> bool:
        if self._settings.force or self._settings.targets_inputs:
            return True
        if not self._settings.update:
            return False
        # A file beside the input that no earlier run wrote is probably an original, such as a.png beside a.jpg.
        may_be_original = self._has_derived_names and path not in self._recorded_outputs and self._is_beside_input(path)
        return not may_be_original

    def _is_beside_input(self, path: str) -> bool:
        output_directory = os.path.dirname(self._resolve_path(path))
        input_directory = os.path.dirname(self._resolve_path(self._task.input))
        return canonicalize_path(output_directory) == canonicalize_path(input_directory)

    def _resolve_path(self, path: str) -> str:
        return resolve_path(path, self._working_directory)
