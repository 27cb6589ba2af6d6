"""The glob patterns of `include`, `exclude` and rules."""

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase

from imgquant.storage import is_url


def normalize_patterns(patterns: str | Sequence[str]) -> list[str]:
    """Return the patterns in the form that `matches_any` takes."""
    if isinstance(patterns, str):
        patterns = [patterns]
    return [pattern.lower().removeprefix("./").removeprefix("**/").strip("/") for pattern in patterns]


def matches_any(path: str, patterns: Sequence[str]) -> bool:
    """Return whether a pattern matches one or more consecutive components of `path`, ignoring case."""
    delimited_path = f"/{path.lower()}/"
    return any(fnmatchcase(delimited_path, f"*/{pattern}/*") for pattern in patterns)


def make_relative_path(path: str, directory: str) -> str:
    """Return a local `path` relative to `directory` with "/" separators, or a URL without its protocol and query."""
    if is_url(path):
        return path.partition("::")[0].partition("://")[2].partition("?")[0]
    is_on_same_drive = os.path.splitdrive(os.path.abspath(path))[0] == os.path.splitdrive(os.path.abspath(directory))[0]
    relative_path = os.path.relpath(path, directory) if is_on_same_drive else path
    return relative_path.replace(os.sep, "/")
