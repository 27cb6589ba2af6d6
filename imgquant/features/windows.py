"""Tiles of a frame, and the windows from which their filtered features are computed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from imgquant.arrays import Array, Box
from imgquant.features.sampling import Positions
from imgquant.tiling import split_range

MIN_TILE_SIZE = 512
TILE_SIZE_PER_HALO = 2  # A tile grows with its halo, which bounds the share of repeated work.


class Window(NamedTuple):
    """The part of a widened box that lies in the frame, and the (before, after) padding of each axis that does not."""

    box: Box
    padding: tuple[tuple[int, int], ...]

    @property
    def shape(self) -> tuple[int, ...]:
        """The height and width of `box`."""
        return tuple(extent.stop - extent.start for extent in self.box)

    def pad(self, planes: Array) -> Array:
        """Extend the (..., h, w) contents of `box` to the widened box, by mirroring them."""
        if not any(map(any, self.padding)):
            return planes
        return np.pad(planes, [(0, 0)] * (planes.ndim - 2) + list(self.padding), "symmetric")


def locate_window(shape: Sequence[int], box: Box, margin: int) -> Window:
    """Widen `box` by `margin` on each side, in a frame of `shape`."""
    extents = []
    padding = []
    for extent, size in zip(box, shape[:2], strict=True):
        start = extent.start - margin
        stop = extent.stop + margin
        extents.append(slice(max(start, 0), min(stop, size)))
        padding.append((max(-start, 0), max(stop - size, 0)))
    return Window((extents[0], extents[1]), tuple(padding))


def split_into_tiles(shape: Sequence[int], halo: int) -> list[Box]:
    """Split a frame of `shape` into near-square tiles, for filters that need `halo`."""
    size = _select_tile_size(halo)
    return [(rows, columns) for rows in split_range(shape[0], size) for columns in split_range(shape[1], size)]


def group_by_tile(positions: Positions, halo: int) -> list[Array]:
    """Return the indices of the nonempty `positions` that lie in each square tile that has any."""
    size = _select_tile_size(halo)
    rows, columns = positions
    tile_indices = rows // size * (columns.max() // size + 1) + columns // size
    order = np.argsort(tile_indices, kind="stable")
    return np.split(order, 1 + np.flatnonzero(np.diff(tile_indices[order])))


def _select_tile_size(halo: int) -> int:
    return max(MIN_TILE_SIZE, TILE_SIZE_PER_HALO * halo)
