"""The file that `--manifest` writes: the outputs of each image, for the templates of a web site."""

import json
import os
import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote, urlsplit

from imgquant.batch.patterns import make_relative_path
from imgquant.batch.results import TaskResult
from imgquant.storage import is_url

SITE_MANIFEST_VERSION = 1


def encode_site_manifest(results: Sequence[TaskResult], manifest_path: str, output_directory: str) -> bytes:
    """Return the manifest of the inputs that have outputs.

    Parameters
    ----------
    results : sequence of TaskResult
        The results of `compress`.
    manifest_path : str
        The manifest's own path or URL. Output paths are relative to its directory.
    output_directory : str
        The directory that the paths are relative to if the manifest is on another file system than the outputs.

    Returns
    -------
    bytes
        JSON, without credentials or absolute paths.
    """
    base_directory = os.path.dirname(manifest_path)
    if _get_filesystem_key(base_directory) != _get_filesystem_key(output_directory):
        base_directory = output_directory
    images = {
        _name_input(result): _describe_image(result, base_directory)
        for result in results
        if result.output_records and not result.error
    }
    return json.dumps({"version": SITE_MANIFEST_VERSION, "images": images}, indent=2).encode() + b"\n"


def is_site_manifest(data: bytes) -> bool:
    """Return whether `data` is JSON with exactly the top-level keys that `encode_site_manifest` writes."""
    try:
        document = json.loads(data)
    except ValueError, RecursionError:
        return False
    return isinstance(document, dict) and document.keys() == {"version", "images"}


def _get_filesystem_key(path: str) -> tuple[str, str]:
    """Return the protocol and the host of a URL, or the drive of a local path."""
    if is_url(path):
        parts = urlsplit(path)
        return parts.scheme, parts.netloc
    return "", os.path.splitdrive(os.path.abspath(path))[0]


def _name_input(result: TaskResult) -> str:
    """Return the input's path from the current directory, or from its source if that would reveal a location."""
    if is_url(result.input):
        return result.relative_path
    path = make_relative_path(result.input, os.curdir)
    is_outside = path.startswith("../") or os.path.isabs(path)
    return result.relative_path if is_outside and os.path.isabs(result.input) else path


def _describe_image(result: TaskResult, base_directory: str) -> dict[str, Any]:
    outputs = [
        record | {"path": _make_relative_output(record["path"], base_directory)} for record in result.output_records
    ]
    return {
        "outputs": outputs,
        "srcset": _format_srcsets(outputs),
        "color": result.details["color"],
        "placeholder": result.details["placeholder"],
    }


def _make_relative_output(path: str, base_directory: str) -> str:
    if is_url(path):  # Both are on one host, which may be named with credentials.
        return posixpath.relpath(path.replace("://", "/", 1), base_directory.replace("://", "/", 1))
    return make_relative_path(path, base_directory or os.curdir)


def _format_srcsets(outputs: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    """Return the `srcset` attribute for each format. URLs are percent-encoded, as spaces and commas delimit them."""
    candidates = defaultdict(list)
    for output in outputs:
        candidates[output["format"]].append(f"{quote(os.fsencode(output['path']))} {output['width']}w")
    return {format: ", ".join(texts) for format, texts in candidates.items()}
