"""Input and output files of the commands that do not run as a batch."""

import os
import sys
from collections.abc import Collection, Iterable

from imgquant.batch.discovery import IMAGE_EXTENSIONS
from imgquant.batch.options import STANDARD_STREAM
from imgquant.batch.planning import Task, check_collisions, check_summary_path, is_file_target
from imgquant.batch.writing import write_output
from imgquant.cli.terminal import write_stdout_bytes
from imgquant.storage import (
    ALL_PERMISSIONS,
    fetch_if_url,
    get_extension,
    get_file_status,
    get_stem,
    is_url,
    normalize_path,
    read_bytes,
)


def read_input(path: str) -> bytes:
    """Return the content of a file, a URL or standard input."""
    if path == STANDARD_STREAM:
        return sys.stdin.buffer.read()
    return read_bytes(path)


def resolve_image_source(path: str) -> str | bytes:
    """Return the content of a URL or of standard input, or the path of a local file."""
    if path == STANDARD_STREAM:
        return sys.stdin.buffer.read()
    return fetch_if_url(path)


def resolve_output_path(target: str | None, extensions: Collection[str], input_path: str, suffix: str) -> str | None:
    """Return the file that an output option refers to.

    Parameters
    ----------
    target : str or None
        The option's value: a file, a directory, or "-" for standard output.
    extensions : collection of str
        The supported file extensions, without the dot.
    input_path : str
        The input whose stem names the file if `target` is a directory.
    suffix : str
        The text appended to that stem, including the extension.

    Returns
    -------
    str or None
        The output path, or None if `target` is None.

    Raises
    ------
    OptionError
        If the extension is not supported, or a file that is not an image would overwrite an image.
    """
    if target is None:
        return None
    path = normalize_path(target) if target else target
    if not is_file_target(path, extensions):
        stem = "stdin" if input_path == STANDARD_STREAM else get_stem(input_path)
        path = os.path.join(path, stem + suffix)
    if get_extension(path) not in IMAGE_EXTENSIONS:
        check_summary_path(path)
    return path


def check_output_collisions(input_paths: Iterable[str], output_paths: Iterable[str | None]) -> None:
    """Raise `OptionError` if an output is the same file as an input or as another output."""
    tasks = [Task(normalize_path(path), {}) for path in input_paths]
    check_collisions(tasks, (), [path for path in output_paths if path], in_place=False)


def get_common_mode(input_paths: Iterable[str]) -> int:
    """Return the permission bits that all local files among `input_paths` have."""
    mode = ALL_PERMISSIONS
    for path in map(normalize_path, input_paths):
        status = None if path == STANDARD_STREAM or is_url(path) else get_file_status(path)
        if status:
            mode &= status.mode
    return mode


def write_file_or_stdout(path: str, data: bytes, force: bool, input_paths: Iterable[str]) -> None:
    """Write `data` to standard output if `path` is "-", or else to `path`, with no wider permissions than an input."""
    if path == STANDARD_STREAM:
        write_stdout_bytes(data)
    else:
        write_output(path, data, force, get_common_mode(input_paths))
