"""The groups of pages in which objects are found: a single page, or the Z stack of one time point."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from imgquant.arrays import Array
from imgquant.core.calibration import UNIT_PIXEL, Calibration
from imgquant.core.image import Frame, Image
from imgquant.core.scene import Scene, iterate_volumes


class PageGroup(NamedTuple):
    """Consecutive pages, and their scale.

    Attributes
    ----------
    pages : range
        The 0-based pages. Arrays of the group have the shape (height, width) for one page, and otherwise
        (depth, height, width).
    calibration : Calibration
        The scale within a page. A volume whose Z spacing is unknown is measured in voxels.
    z_spacing : float
        The distance between the pages, in the unit of `calibration`.
    z_index : int
        The position of the first page along Z.
    time_index : int or None
        The 0-based time point, or None without a time axis.
    """

    pages: range = range(1)
    calibration: Calibration = Calibration()
    z_spacing: float = 1.0
    z_index: int = 0
    time_index: int | None = None

    @property
    def is_volume(self) -> bool:
        """Whether objects are 3D."""
        return len(self.pages) > 1

    @property
    def spacing(self) -> tuple[float, float, float] | None:
        """The depth, height and width of a voxel for object detection, or None for a single page."""
        width, height, _ = self.calibration.pixel_size or UNIT_PIXEL
        return (self.z_spacing, height, width) if self.is_volume else None

    def select_pages(self, pages: Array) -> Array:
        """Return a view of the group's part of a (pages, height, width) array."""
        return pages[self.pages.start : self.pages.stop] if self.is_volume else pages[self.pages.start]

    def compute_pixel_axes(self, points: Array) -> Array:
        """Return for (n, 2) points (x, y) the (n, ndim, ndim) physical steps along the array axes, as columns."""
        axes = np.zeros((len(points), 3, 3))
        axes[:, 0, 0] = self.z_spacing
        axes[:, 1:, 1:] = self.calibration.compute_pixel_axes(points)[:, ::-1, ::-1]
        return axes if self.is_volume else axes[:, 1:, 1:]


def group_pages(image: Image, *, per_page: bool) -> list[PageGroup]:
    """Return a group for each Z stack and each other page of `image`, or with `per_page` one for every page."""
    georeference = image.metadata.georeference
    groups = []
    for pages, scene, _, index in iterate_volumes(image.scenes):
        time_index = index if "T" in scene.axes else None
        calibration = Calibration(scene.pixel_size, georeference)
        if per_page or len(pages) == 1:
            for z_index, page in enumerate(pages):
                groups.append(PageGroup(range(page, page + 1), calibration, z_index=z_index, time_index=time_index))
        elif scene.pixel_size and scene.z_spacing:
            groups.append(PageGroup(pages, calibration, scene.z_spacing, time_index=time_index))
        else:
            groups.append(PageGroup(pages, Calibration(None, georeference), time_index=time_index))
    return groups


def iterate_group_frames(image: Image, groups: Sequence[PageGroup]) -> Iterator[tuple[PageGroup, list[Frame]]]:
    """Yield each of `groups`, which cover the pages of `image` in order, with its frames."""
    frames = image.iterate_frames()
    for group in groups:
        yield group, list(islice(frames, len(group.pages)))


def stack_pages(pages: Sequence[Array]) -> Array:
    """Return the arrays of a group's pages as one array, without a copy if there is one page."""
    return np.stack(pages) if len(pages) > 1 else pages[0]


def diagnose_scenes(scenes: Sequence[Scene]) -> list[str]:
    """Return notes about stacks whose metadata do not suffice to measure 3D objects."""
    notes = []
    if any(scene.get_size("Z") > 1 and scene.pixel_size and not scene.z_spacing for scene in scenes):
        notes.append("the Z spacing is unknown, so objects are in voxels; give it as in --pixel-size 0.5x0.5x2um")
    if any(scene.axes == "I" for scene in scenes):
        notes.append("the pages have no declared axis, so each has its own objects; give --axes ZYX or --per-page")
    return notes


def arrange_pages(pages: Array, axes: str | None, scenes: Sequence[Scene]) -> Array:
    """Return a view of (pages, height, width) labels with the normalized `axes` of the input, except its bands.

    Without `axes`, or with several scenes, the pages stay on one axis, which a single page does not have.
    """
    if axes is None or len(scenes) > 1:
        return pages if len(pages) > 1 else pages[0]
    stored_axes = [axis for axis in "TZYX" if axis in axes]
    page_shape = [scenes[0].get_size(axis) for axis in stored_axes[:-2]]
    order = [stored_axes.index(axis) for axis in axes.replace("C", "")]
    return pages.reshape(*page_shape, *pages.shape[1:]).transpose(order)
