"""The build manifest, from which `--update` knows which outputs are up to date.

The file lies beside the outputs, which may be published, so it holds digests and measurements, and of an input's
path only the part that the output directory mirrors.
Its keys and layout are a stored format: manifests written by earlier releases must remain readable.
"""

import json
import os
from collections.abc import Iterator
from typing import Any, NamedTuple, NotRequired, TypedDict
lazy from hashlib import blake2b

from imgquant.errors import ImgquantError
from imgquant.storage import get_file_status, join_path, read_bytes, write_atomic
from imgquant.version import __version__

MANIFEST_NAME = ".imgquant-update.json"
SHARED_PALETTE_ENTRY_NAME = ""  # No output has an empty name.
DIGEST_BYTES = 12
# Digests that must stay valid across releases are salted with the release that introduced them.
STABLE_DIGEST_VERSION = "0.3.0"
NAME_SEPARATOR = "#"  # Precedes the part of an entry's name that is not a path.


class InputOrigin(NamedTuple):
    """Identifies an input by a digest of its source directory, and its path within that directory."""

    source_digest: str
    relative_path: str


class ManifestEntry(TypedDict):
    """The record of one task. The fields after `outputs` restore its `TaskResult` when the task is skipped."""

    key: str  # A digest of the job's options, and of the input's path and status.
    outputs: dict[str, str]  # The name of each file written, and a digest of its status after the write.
    width: int | None
    height: int | None
    output_bytes: int | None
    details: dict[str, Any]
    notes: list[str]
    origin: NotRequired[list[str]]  # The fields of `InputOrigin`, if the outputs mirror a source directory.
    is_variant_set: NotRequired[bool]  # A later run of the same input supersedes all of these outputs.


def compute_digest(*values: object) -> str:
    """Return a hexadecimal digest of the repr of `values` and of imgquant's version."""
    return _hash_text(repr((__version__, values)))


def compute_stable_digest(*values: object) -> str:
    """Return a hexadecimal digest of the repr of `values` that is the same in every release."""
    return _hash_text(repr((STABLE_DIGEST_VERSION, values)))


def _hash_text(text: str) -> str:
    return blake2b(text.encode(errors="backslashreplace"), digest_size=DIGEST_BYTES).hexdigest()


def compute_file_digest(path: str) -> str:
    """Return a digest that changes when the file at `path` is modified, replaced or removed."""
    return compute_stable_digest(get_file_status(path))


def get_origin(entry: ManifestEntry) -> InputOrigin | None:
    """Return the input of an entry, if it was recorded."""
    return InputOrigin(*entry["origin"]) if "origin" in entry else None


class BuildManifest:
    """The entries of the manifest in `directory`. A missing or unreadable manifest has none, so all tasks run."""

    def __init__(self, directory: str) -> None:
        self.directory = directory
        self.path = join_path(directory, MANIFEST_NAME)
        self._entries = _read_entries(self.path)
        self._is_modified = False

    def get_entry_name(self, input_path: str, output_path: str | None) -> str:
        """Return the name of a task's entry: its first output's relative path, or else a digest of its input path."""
        if output_path is None:
            return compute_digest(input_path)
        return output_path.removeprefix(self.directory).lstrip("/" + os.sep)

    def get_variant_entry_name(self, origin: InputOrigin) -> str:
        """Return the name of the entry for an input's variants, which does not depend on the widths or formats."""
        return f"{origin.relative_path}{NAME_SEPARATOR}variants"

    def get_entry(self, name: str) -> ManifestEntry | None:
        """Return the entry of a task, if there is one."""
        return self._entries.get(name)

    def set_entry(self, name: str, entry: ManifestEntry) -> None:
        """Add or replace the entry of a task. Outputs that only the old entry lists move to an entry of their own."""
        old_entry = self._entries.get(name, {})
        old_outputs = old_entry.get("outputs", {})
        stale_outputs = {file: digest for file, digest in old_outputs.items() if file not in entry["outputs"]}
        if stale_outputs and "origin" in old_entry:
            stale_name = f"{name}{NAME_SEPARATOR}{compute_stable_digest(*stale_outputs)}"
            self._store_entry(stale_name, old_entry | {"key": "", "outputs": stale_outputs, "details": {}})
        self._store_entry(name, entry)

    def remove_entry(self, name: str) -> None:
        """Delete an entry."""
        del self._entries[name]
        self._is_modified = True

    def iterate_entries(self) -> Iterator[tuple[str, ManifestEntry]]:
        """Yield the name and the entry of each task."""
        return ((name, entry) for name, entry in self._entries.items() if name != SHARED_PALETTE_ENTRY_NAME)

    def get_output_digests(self, name: str) -> dict[str, str]:
        """Return the path of each output of an entry, with the digest of its status after the write."""
        parents = name.replace(os.sep, "/").split("/")[:-1]
        if os.pardir in parents:  # An edited manifest must not name files outside its directory.
            return {}
        return {
            join_path(self.directory, "/".join([*parents, os.path.basename(file)])): digest
            for file, digest in self._entries[name].get("outputs", {}).items()
        }

    def get_shared_palette(self, key: str) -> bytes | None:
        """Return the shared palette as palette JSON, if it was stored under `key`."""
        entry = self._entries.get(SHARED_PALETTE_ENTRY_NAME, {})
        return entry["palette"].encode() if entry.get("key") == key else None

    def set_shared_palette(self, key: str, palette_json: bytes) -> None:
        """Store the shared palette under `key`, a digest of the options and inputs that it was fitted with."""
        self._store_entry(SHARED_PALETTE_ENTRY_NAME, {"key": key, "palette": palette_json.decode()})

    def save(self, max_mode: int) -> None:
        """Write the manifest, with no permission bit outside `max_mode`, if an entry has changed."""
        if self._is_modified:
            write_atomic(self.path, json.dumps(self._entries, separators=(",", ":")).encode(), max_mode)

    def _store_entry(self, name: str, entry: object) -> None:
        if entry != self._entries.get(name):
            self._entries[name] = entry
            self._is_modified = True


def _read_entries(path: str) -> dict[str, Any]:
    try:
        entries = dict(json.loads(read_bytes(path))) if get_file_status(path) else {}
    except ImgquantError, ValueError, TypeError:
        return {}
    return {name: entry for name, entry in entries.items() if isinstance(entry, dict)}
