"""The images that the report shows for one input.

A file can be replaced after the run, so the page never trusts a path. Each image is embedded, and a link to its file
carries the SHA-256 digest of the content that this run read or wrote, which the browser checks before it shows it.
"""

import base64
import hashlib
import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

from imgquant.batch.jobs import AnyJob, PreviewSource, PreviewView
from imgquant.batch.report.embedding import embed_image, encode_preview, has_displayable_file
from imgquant.batch.writing import resolve_path
from imgquant.core.image import Image
from imgquant.errors import ImgquantError
from imgquant.io.loader import load_image
from imgquant.storage import read_bytes

# These totals are divided among the inputs, which limits the page to some tens of megabytes.
TOTAL_PREVIEW_PIXELS = 40_000_000
TOTAL_EXACT_BYTES = 48_000_000
MAX_EXACT_BYTES = 12_000_000  # Of one image. Limits the time for lossless coding to a few seconds.
MIN_PREVIEW_SIDE = 48
MAX_PREVIEW_SIDE = 1200  # Fills the viewer.
THUMBNAIL_SIDE = 80  # Twice the CSS size of .thumbnail in page.css, for dense screens.
MAX_VIEW_COUNT = 100  # Bounds the time to render the pages of a long stack.


def build_preview(
    job: AnyJob,
    details: Mapping[str, Any],
    views: Sequence[PreviewView],
    *,
    input_path: str,
    working_directory: str,
    input_count: int,
) -> dict[str, Any]:
    """Build the part of a report row that needs the decoded images.

    Parameters
    ----------
    job : Job
        The job of the batch.
    details : mapping
        The job's details for the input.
    views : sequence of PreviewView
        One view for each page or output. Of too many, an evenly spaced subset is embedded.
    input_path : str
        The path or URL of the input, which is the file of the role "before".
    working_directory : str
        The directory at which relative paths start, or "" for the current one.
    input_count : int
        The number of inputs that share the size limits of the page.

    Returns
    -------
    dict
        The fields "views", "viewCount" and "thumbnail" of the type `Row` in common.js.
    """
    if not views:
        return {}
    pixel_count = TOTAL_PREVIEW_PIXELS // input_count
    indices = _select_view_indices(len(views), pixel_count)
    recorder = _ImageRecorder(
        max_bytes=TOTAL_EXACT_BYTES // input_count,
        max_side=min(max(math.isqrt(pixel_count // len(indices)), MIN_PREVIEW_SIDE), MAX_PREVIEW_SIDE),
        image_count=len({source for index in indices for source in views[index].values()}),
    )
    preview: dict[str, Any] = {"views": [], "viewCount": len(views)}
    for index in indices:
        images = {}
        records = {}
        for role, source in views[index].items():
            path = input_path if role == "before" else source.path
            try:
                image = load_image(source.load(), job.max_pixels, keep_gamut=True)
                records[role] = recorder.record_image(source, image, path and resolve_path(path, working_directory))
            except ImgquantError:  # Raw output, palette files and damaged inputs are not decodable images.
                continue
            images[role] = image
        view = {"index": index, "images": records}
        if index == 0 and images:
            view |= job.measure_previews(images, details)
            thumbnail = encode_preview(images.get("after") or next(iter(images.values())), THUMBNAIL_SIDE)
            preview["thumbnail"] = thumbnail.to_data_url()
        preview["views"].append(view)
    return preview


def _select_view_indices(view_count: int, pixel_count: int) -> list[int]:
    """Return the indices of as many evenly spaced views as `pixel_count` pixels hold, starting with the first."""
    max_count = min(max(pixel_count // MIN_PREVIEW_SIDE**2, 1), MAX_VIEW_COUNT)
    count = min(view_count, max_count)
    step = (view_count - 1) / max(count - 1, 1)
    return [round(position * step) for position in range(count)]


class _ImageRecorder:
    """Embeds the `image_count` images of one input. The bytes that one does not use go to the following ones."""

    def __init__(self, max_bytes: int, max_side: int, image_count: int) -> None:
        self._remaining_bytes = max_bytes
        self._max_side = max_side
        self._image_count = image_count
        self._records: dict[PreviewSource, dict[str, Any]] = {}

    def record_image(self, source: PreviewSource, image: Image, path: str | None) -> dict[str, Any]:
        """Return the `ReportImage` of common.js for `image`. A `source` that views share is embedded once."""
        if source not in self._records:
            self._records[source] = self._create_record(image, path)
        return self._records[source]

    def _create_record(self, image: Image, path: str | None) -> dict[str, Any]:
        max_bytes = min(self._remaining_bytes // (self._image_count - len(self._records)), MAX_EXACT_BYTES)
        embedded_image = embed_image(image, max_bytes, self._max_side)
        if len(embedded_image.data) <= max_bytes:
            self._remaining_bytes -= len(embedded_image.data)
        return {
            "width": image.width,
            "height": image.height,
            "frameCount": image.frame_count,
            "bytes": image.file_size,
            "isExact": embedded_image.is_exact,
            "dataUrl": embedded_image.to_data_url(),
            "file": _describe_file(image, path),
        }


def _describe_file(image: Image, path: str | None) -> dict[str, str] | None:
    """Return the absolute path and the digest of a local file, if it now holds `image` and browsers display it."""
    if path is None or not has_displayable_file(image) or not os.path.isfile(path):
        return None
    if read_bytes(path) != image.data:  # An input was replaced in place, or under `check` nothing was written.
        return None
    digest = base64.b64encode(hashlib.sha256(image.data).digest()).decode()
    return {"path": os.path.abspath(path), "integrity": f"sha256-{digest}"}
