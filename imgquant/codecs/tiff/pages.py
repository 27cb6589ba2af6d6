"""Group the planes of a TIFF into scenes, and into pages with bands."""

import math
import re
import struct
from operator import add
from typing import Any, NamedTuple

import numpy as np

from imgquant.arrays import Array
from imgquant.codecs.tiff.calibration import calibrate_scene
from imgquant.codecs.tiff.planes import TRUNCATION_MESSAGE, Plane
from imgquant.core.scene import PAGE_AXES, Scene
from imgquant.errors import InputError

BAND_AXES = "CS"  # In tifffile's notation: channels and samples.
AUXILIARY_SERIES_PATTERN = r"(?i)thumb|label|macro|overview|preview"
OME_FILE_NAME_PATTERN = r"""<(?:\w+:)?UUID\s[^>]*FileName=["']([^"']*)"""


class StackPlan(NamedTuple):
    """The content of a TIFF that is measured."""

    pages: list[list[Plane]]  # For each page, the planes that hold its bands.
    scenes: tuple[Scene, ...]
    notes: tuple[str, ...]


def plan_stack(tiff: Any) -> StackPlan:
    """Return the pages and scenes of a `tifffile.TiffFile`.

    Thumbnails, overviews, masks and a slide's label and macro images are skipped. Of an OME data set that is spread
    over several files, only this file's planes are used.

    Raises
    ------
    InputError
        If the file is truncated, or if other series differ in size, type or number of channels.
    """
    _check_directory_chain(tiff)
    is_multifile = len(set(re.findall(OME_FILE_NAME_PATTERN, tiff.ome_metadata or ""))) > 1
    pages: list[list[Plane]] = []
    scenes = []
    for series in _select_series(tiff):
        planes = _list_planes(series)
        if None in planes and not is_multifile:
            raise InputError(TRUNCATION_MESSAGE)
        scene, plane_indices = _arrange_planes(series, np.array([plane is not None for plane in planes]))
        pages += [[plane for index in indices if (plane := planes[index])] for indices in plane_indices.tolist()]
        scenes.append(calibrate_scene(scene, tiff, series))
    _check_pages(tiff, pages, is_multifile)
    notes = ("the OME data set spans several files; only the planes in this file were used",) if is_multifile else ()
    return StackPlan(pages, tuple(scenes), notes)


def _check_directory_chain(tiff: Any) -> None:
    """Raise InputError if the last readable directory links to another, which tifffile only logs."""
    tiff.filehandle.seek(tiff.pages.next_page_offset)
    link = tiff.filehandle.read(tiff.tiff.offsetsize)
    if len(link) < tiff.tiff.offsetsize or struct.unpack(tiff.tiff.offsetformat, link)[0]:
        raise InputError(TRUNCATION_MESSAGE)


def _check_pages(tiff: Any, pages: list[list[Plane]], is_multifile: bool) -> None:
    planes = [plane for page in pages for plane in page]
    data_end = max(max(map(add, plane.offsets, plane.byte_counts, strict=False)) for plane in planes)
    declared_count = 1 if is_multifile else (tiff.imagej_metadata or {}).get("images", 1)
    if data_end > tiff.filehandle.size or declared_count > len(planes) * planes[0].keyframe.samplesperpixel:
        raise InputError(TRUNCATION_MESSAGE)
    channel_counts = sorted({len(page) for page in pages})
    if len(channel_counts) > 1:
        raise InputError(f"the pages have {channel_counts} channels; save each scene as a separate file")


def _select_series(tiff: Any) -> list[Any]:
    """Return the series that have the shape and type of the largest."""
    main_page = max((series.keyframe for series in tiff.series), key=lambda page: (not page.is_mask, page.size))
    selected_series = []
    for series in tiff.series:
        keyframe = series.keyframe
        if keyframe.is_mask:
            continue
        if keyframe.shape == main_page.shape and keyframe.dtype == main_page.dtype:
            selected_series.append(series)
        elif not (keyframe.is_reduced or re.search(AUXILIARY_SERIES_PATTERN, series.name)):
            raise InputError(
                f"the pages differ in size or type, {main_page.shape} {main_page.dtype} and "
                f"{keyframe.shape} {keyframe.dtype}; save each as a separate file"
            )
    return selected_series


def _list_planes(series: Any) -> list[Plane | None]:
    """Return the planes of a series in stored order, with None for each that is not in this file."""
    keyframe = series.keyframe
    if series.is_truncated:  # One directory describes all planes, which are contiguous.
        end = series.dataoffset + series.nbytes
        if end > series.parent.filehandle.size:
            raise InputError(TRUNCATION_MESSAGE)
        offsets = range(series.dataoffset, end, keyframe.nbytes)
        return [Plane(keyframe, (offset,), (keyframe.nbytes,)) for offset in offsets]
    return [None if page is None else Plane(page.keyframe, page.dataoffsets, page.databytecounts) for page in series]


def _arrange_planes(series: Any, is_present: Array) -> tuple[Scene, Array]:
    """Return the axes of a series, and the (pages, channels) indices of its planes in the order of `PAGE_AXES`."""
    plane_count = len(is_present)
    axis_count = next(count for count in range(series.ndim + 1) if math.prod(series.shape[:count]) == plane_count)
    roles = ["C" if axis in BAND_AXES else axis if axis in PAGE_AXES else "I" for axis in series.axes[:axis_count]]
    role_order = PAGE_AXES + "C"
    axis_order = sorted(range(axis_count), key=lambda axis: role_order.index(roles[axis]))
    shape = [math.prod(series.shape[axis] for axis in axis_order if roles[axis] == role) for role in role_order]
    indices = np.arange(plane_count).reshape(series.shape[:axis_count]).transpose(axis_order).reshape(shape)
    indices = indices[np.ix_(*map(np.unique, np.nonzero(is_present[indices])))]
    if not is_present[indices].all():
        raise InputError("the file holds an irregular part of an OME data set; export the data set as one file")
    sizes = {axis: size for axis, size in zip(PAGE_AXES, indices.shape, strict=False) if size > 1}
    return Scene("".join(sizes), tuple(sizes.values())), indices.reshape(-1, indices.shape[-1])
