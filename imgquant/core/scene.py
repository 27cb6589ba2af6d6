"""The axes and spacing of the pages of a stack."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from imgquant.core.units import PixelSize

# The axes along which pages lie, slowest first: an index of unknown meaning, time and depth.
PAGE_AXES = "ITZ"


class Scene(NamedTuple):
    """Consecutive pages that show one field of view.

    Attributes
    ----------
    axes : str
        A subsequence of `PAGE_AXES`; empty for a single page. The pages are in C order, so those of one volume are
        consecutive.
    shape : tuple of int
        The size of each of `axes`.
    pixel_size : PixelSize or None
        The physical size of a pixel.
    z_spacing : float or None
        The distance between pages along Z, in the unit of `pixel_size`.
    frame_interval : float or None
        The time between pages along T, in seconds.
    """

    axes: str = ""
    shape: tuple[int, ...] = ()
    pixel_size: PixelSize | None = None
    z_spacing: float | None = None
    frame_interval: float | None = None

    @property
    def page_count(self) -> int:
        """The number of pages."""
        return math.prod(self.shape)

    def get_size(self, axis: str) -> int:
        """Return the size of one of `PAGE_AXES`, which is 1 if the scene does not have it."""
        return self.shape[self.axes.index(axis)] if axis in self.axes else 1


class Volume(NamedTuple):
    """The pages of one scene at one time point: a Z stack, or a single page."""

    pages: range
    scene: Scene
    scene_index: int
    time_index: int


def iterate_volumes(scenes: Sequence[Scene]) -> Iterator[Volume]:
    """Yield the volumes of `scenes` in the order of their pages. All indices start at 0."""
    first_page = 0
    for scene_index, scene in enumerate(scenes):
        depth = scene.get_size("Z")
        for _, time_index in product(range(scene.get_size("I")), range(scene.get_size("T"))):
            yield Volume(range(first_page, first_page + depth), scene, scene_index, time_index)
            first_page += depth
