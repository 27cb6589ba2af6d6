"""Expand files, directories and URLs into an ordered list of files."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from imgquant.batch.build_manifest import compute_stable_digest
from imgquant.batch.options import BatchOptions
from imgquant.batch.patterns import make_relative_path, matches_any, normalize_patterns
from imgquant.batch.results import NonInputStatus
from imgquant.codecs.registry import CODECS
from imgquant.errors import InputError, describe_cause
from imgquant.storage import get_extension, is_url, join_path, open_filesystem

IMAGE_EXTENSIONS = frozenset(
    extension for codec in CODECS.values() if codec.signature for extension in codec.extensions
)
# Version-control directories, environment files and macOS metadata, which `copy_others` must not publish.
PRIVATE_PATH_PATTERN = re.compile(r"(^|/)(\.(git|hg|svn)(/|$)|\.env(\.|$)|\.DS_Store$|\._)")
APPLE_DOUBLE_PREFIX = "._"  # macOS stores the extended attributes of a.png in ._a.png.
INTERNAL_FILE_PREFIX = ".imgquant"  # The build manifest and temporary files.


class DiscoveredFile(NamedTuple):
    """A file that a source names or contains."""

    path: str
    relative_path: str  # Its path under an output directory, with "/" separators.
    error: str | None = None  # For a directory that could not be listed: the cause.
    non_input_status: NonInputStatus | None = None  # None for an input of the job.
    is_external_link: bool = False  # It is a symbolic link to a file outside the searched directory.
    source_directory: str | None = None  # None if the file itself is the source.

    @property
    def parent_source(self) -> str:
        """The directory at which `relative_path` starts."""
        return self.source_directory or os.path.dirname(self.path) or os.curdir


class FileFilter:
    """Classifies files by the `include`, `exclude`, `pattern_root` and `copy_others` options of `settings`."""

    def __init__(self, settings: BatchOptions) -> None:
        self._include = normalize_patterns(settings.include or "*")
        self._exclude = normalize_patterns(settings.exclude)
        self._pattern_root = settings.pattern_root
        self._copy_others = settings.copy_others

    def apply(self, file: DiscoveredFile) -> DiscoveredFile:
        """Return `file` with the status that the options give it."""
        if file.error:
            return file
        path = file.relative_path
        if self._pattern_root is not None:
            path = make_relative_path(file.path, os.fspath(self._pattern_root))
        if matches_any(path, self._exclude):
            return file._replace(non_input_status="excluded")
        if not file.non_input_status and matches_any(path, self._include):
            return file
        if not self._copy_others:
            return file._replace(non_input_status=file.non_input_status or "excluded")
        if file.is_external_link or PRIVATE_PATH_PATTERN.search(file.relative_path):
            return file._replace(non_input_status="not copied")
        return file._replace(non_input_status="copied")


def compute_source_digest(directory: str) -> str:
    """Return a digest that is equal for all names of a source directory."""
    return compute_stable_digest(canonicalize_path(directory))


def locate_file(source_directory: str, relative_path: str) -> DiscoveredFile:
    """Return the record that listing a directory or a URL would give for a file in it."""
    # In a chained URL such as zip://photos::a.zip, paths extend the part before the separator.
    if is_url(source_directory):
        base_url, separator, container = source_directory.partition("::")
        path = f"{base_url.removesuffix('/')}/{relative_path}{separator}{container}"
    else:
        path = join_path(source_directory, relative_path)
    return _classify_by_name(path, relative_path, source_directory)


def canonicalize_path(path: str) -> str:
    """Return a key that is equal for all names of one file. Outside Linux, names are taken to ignore case."""
    if is_url(path):
        return path.rstrip("/")
    real_path = os.path.realpath(path)
    return real_path if sys.platform == "linux" else real_path.casefold().replace(os.sep, "/")


def discover_files(
    sources: Sequence[str], settings: BatchOptions, output_directories: Sequence[str]
) -> list[DiscoveredFile]:
    """List and classify the files of all sources.

    Parameters
    ----------
    sources : sequence of str
        Files, directories and URLs. A missing file is listed, so that its task fails in its turn.
    settings : BatchOptions
        The `include`, `exclude` and `copy_others` options decide which files are inputs.
    output_directories : sequence of str
        Directories that are not searched when they lie inside a source.

    Returns
    -------
    list of DiscoveredFile
        Each file once, in an order that does not depend on the file system.

    Raises
    ------
    InputError
        If a URL cannot be listed.
    """
    file_filter = FileFilter(settings)
    output_prefixes = [canonicalize_path(directory) + "/" for directory in output_directories]
    files: dict[tuple[str, str], DiscoveredFile] = {}
    for source in sources:
        for listed_file in _list_source(source, output_prefixes):
            file = file_filter.apply(listed_file)
            files.setdefault(_get_deduplication_key(file, settings.targets_inputs), file)
    return list(files.values())


def _get_deduplication_key(file: DiscoveredFile, in_place: bool) -> tuple[str, str]:
    """Each name of a file gets its own output, but a file is replaced in place only once."""
    is_replaced = in_place and not file.non_input_status and not file.is_external_link
    return canonicalize_path(file.path), "" if is_replaced else file.relative_path


def _list_source(source: str, output_prefixes: list[str]) -> Iterator[DiscoveredFile]:
    root_prefix = canonicalize_path(source).rstrip("/") + "/"
    ignored_prefixes = tuple(
        prefix for prefix in output_prefixes if prefix.startswith(root_prefix) and prefix != root_prefix
    )
    if is_url(source):
        yield from _list_url(source, ignored_prefixes)
    elif os.path.isdir(source):
        yield from _list_directory(source, root_prefix, ignored_prefixes)
    else:
        yield DiscoveredFile(source, os.path.basename(source))


def _is_ignored(path: str, ignored_prefixes: tuple[str, ...]) -> bool:
    """Return whether `path` is one of imgquant's internal files, or is at or under an output directory."""
    if os.path.basename(path).startswith(INTERNAL_FILE_PREFIX):
        return True
    return bool(ignored_prefixes) and (canonicalize_path(path) + "/").startswith(ignored_prefixes)


def _classify_by_name(path: str, relative_path: str, source_directory: str) -> DiscoveredFile:
    name = os.path.basename(relative_path)
    is_image = get_extension(name) in IMAGE_EXTENSIONS and not name.startswith(APPLE_DOUBLE_PREFIX)
    status: NonInputStatus | None = None if is_image else "not an image"
    return DiscoveredFile(path, relative_path, non_input_status=status, source_directory=source_directory)


def _list_directory(source: str, root_prefix: str, ignored_prefixes: tuple[str, ...]) -> Iterator[DiscoveredFile]:
    """Walk a local directory without following links to directories. Unreadable directories come last."""
    errors: list[OSError] = []
    for directory, subdirectories, names in os.walk(source, onerror=errors.append):
        subdirectories[:] = sorted(
            name for name in subdirectories if not _is_ignored(os.path.join(directory, name), ignored_prefixes)
        )
        relative_prefix = "" if directory == source else os.path.relpath(directory, source).replace(os.sep, "/") + "/"
        for name in sorted(names):
            path = os.path.join(directory, name)
            is_special_file = not os.path.isfile(path) and os.path.exists(path)  # A broken link is listed, to fail.
            if is_special_file or _is_ignored(path, ignored_prefixes):
                continue
            is_external_link = os.path.islink(path) and not canonicalize_path(path).startswith(root_prefix)
            yield _classify_by_name(path, relative_prefix + name, source)._replace(is_external_link=is_external_link)
    for error in errors:
        yield DiscoveredFile(error.filename, "", f"{describe_cause(error)}; check the directory's permissions")


def _list_url(url: str, ignored_prefixes: tuple[str, ...]) -> Iterator[DiscoveredFile]:
    relative_paths = _find_remote_files(url)
    if relative_paths is None:
        name_without_query = os.path.basename(url.partition("::")[0]).partition("?")[0]
        yield DiscoveredFile(url, name_without_query)
        return
    for relative_path in relative_paths:
        is_directory_marker = not relative_path or relative_path.endswith("/")
        escapes_directory = ".." in relative_path.split("/")
        file = locate_file(url, relative_path)
        if not (is_directory_marker or escapes_directory or _is_ignored(file.path, ignored_prefixes)):
            yield file


def _find_remote_files(url: str) -> list[str] | None:
    """Return the sorted relative paths under `url`, or None if it is not a directory."""
    filesystem, directory = open_filesystem(url)
    try:
        if url.startswith("http") or not filesystem.isdir(directory):  # HTTP has no directory listings.
            return None
        paths = sorted(filesystem.find(directory))
    except Exception as error:  # Each remote file system has its own exception types.
        raise InputError(f"{url}: {describe_cause(error)}; check the URL and the credentials") from error
    return [path[len(directory) :].lstrip("/") for path in paths]
