"""`--update`: remove the outputs of deleted inputs, and the variants that are no longer requested."""

import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

from imgquant.batch.build_manifest import BuildManifest, InputOrigin, ManifestEntry, compute_file_digest, get_origin
from imgquant.batch.discovery import DiscoveredFile, FileFilter, canonicalize_path, compute_source_digest, locate_file
from imgquant.batch.options import BatchOptions
from imgquant.batch.planning import Plan
from imgquant.errors import InputError, OutputError, describe_cause
from imgquant.storage import get_file_status, is_url, remove_file


def find_stale_entries(
    manifest: BuildManifest, plan: Plan, settings: BatchOptions, current_entry_names: Mapping[InputOrigin, str]
) -> list[str]:
    """Return the names of the manifest entries whose outputs a fresh run would not write.

    Parameters
    ----------
    manifest : BuildManifest
        The manifest, with the entries of this run.
    plan : Plan
        The tasks and the source directories of this run.
    settings : BatchOptions
        The options that select the inputs.
    current_entry_names : mapping of InputOrigin to str
        The entry of each input that this run compressed. The outputs of other jobs supersede no variants.
    """
    source_directories = {compute_source_digest(directory): directory for directory in plan.source_directories}
    file_filter = FileFilter(settings)
    listed_paths = {task.input for task in [*plan.tasks, *plan.non_input_tasks]}

    def is_stale(name: str, entry: ManifestEntry) -> bool:
        origin = get_origin(entry)
        if origin is None:  # Release 0.3.0 did not record the input, so it may still exist in any source.
            return False
        if origin in current_entry_names:
            return entry.get("is_variant_set", False) and name != current_entry_names[origin]
        directory = source_directories.get(origin.source_digest)
        if directory is None:
            return False
        file = file_filter.apply(locate_file(directory, origin.relative_path))
        return file.path not in listed_paths and _is_deleted_input(file)

    return [name for name, entry in manifest.iterate_entries() if is_stale(name, entry)]


def _is_deleted_input(file: DiscoveredFile) -> bool:
    """Return whether this run would process the file if it existed, and it certainly does not exist."""
    if file.non_input_status not in (None, "copied") or os.path.islink(file.path):
        return False
    try:
        return get_file_status(file.path) is None
    except InputError:  # Its directory is unreadable.
        return False


def find_removable_outputs(
    manifest: BuildManifest, stale_names: Collection[str], protected_paths: Iterable[str]
) -> list[str]:
    """Return the unmodified outputs of the stale entries, except `protected_paths` and those of other entries."""
    stale_outputs: list[tuple[str, str]] = []
    kept_keys = set(map(canonicalize_path, protected_paths))
    for name, _ in manifest.iterate_entries():
        outputs = manifest.get_output_digests(name)
        if name in stale_names:
            stale_outputs += outputs.items()
        else:
            kept_keys.update(map(canonicalize_path, outputs))
    return sorted(
        {
            path
            for path, digest in stale_outputs
            if canonicalize_path(path) not in kept_keys and compute_file_digest(path) == digest
        }
    )


def remove_output(path: str, output_directory: str) -> None:
    """Delete a file, and the local directories below `output_directory` that it leaves empty."""
    try:
        remove_file(path)
    except Exception as error:  # Each remote file system has its own exception types.
        raise OutputError(
            f"cannot remove the stale output {path}: {describe_cause(error)}; check its permissions"
        ) from error
    if is_url(path):
        return
    relative_directory = os.path.dirname(os.path.relpath(path, output_directory or os.curdir))
    with suppress(OSError):  # The directory is not empty.
        while relative_directory:
            os.rmdir(os.path.join(output_directory, relative_directory))
            relative_directory = os.path.dirname(relative_directory)
