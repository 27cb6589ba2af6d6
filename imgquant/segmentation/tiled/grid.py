"""The division of a raster into tiles, and arithmetic on their boxes."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from imgquant.arrays import Array, Box
from imgquant.core.image import Image
from imgquant.features.windows import locate_window
from imgquant.segmentation.tiled.selection import OBJECT_BYTES_PER_PIXEL, STORED_VALUE_COPIES, TilingError
from imgquant.tiling import ceil_divide

MAX_WINDOW_BYTES = 300_000_000  # Half of the memory target. The rest is for the libraries and the allocator.
MAX_TILE_SIDE = 2048
BLOCK_SIDE = 256  # The usual side of a TIFF's tiles. A tile that is a multiple of it decodes none of them twice.
MIN_TILE_SIDE = 32
MAX_HALO_RATIO = 2  # With a wider halo, relative to the tile, each pixel would be filtered over 25 times.


class TileGrid(NamedTuple):
    """Tiles of `tile_shape` that cover a raster of `shape` from its first pixel, cropped at its far edges."""

    shape: tuple[int, int]
    tile_shape: tuple[int, int]

    @property
    def tile_counts(self) -> tuple[int, int]:
        """The numbers of rows and of columns of tiles."""
        return ceil_divide(self.shape[0], self.tile_shape[0]), ceil_divide(self.shape[1], self.tile_shape[1])

    def get_box(self, tile_index: int) -> Box:
        """Return the box of the tile with a row-major index."""
        row, column = divmod(tile_index, self.tile_counts[1])
        height, width = self.tile_shape
        return (
            slice(row * height, min((row + 1) * height, self.shape[0])),
            slice(column * width, min((column + 1) * width, self.shape[1])),
        )

    def list_boxes(self) -> list[Box]:
        """Return the boxes of all tiles, in row-major order."""
        return list(map(self.get_box, range(math.prod(self.tile_counts))))

    def locate_pixels(self, rows: Array, columns: Array) -> Array:
        """Return the index of the tile that contains each pixel."""
        return rows // self.tile_shape[0] * self.tile_counts[1] + columns // self.tile_shape[1]

    def group_pixels(self, rows: Array, columns: Array) -> list[Array]:
        """Return the ascending indices of the pixels that lie in each tile that has any."""
        tile_indices = self.locate_pixels(rows, columns)
        order = np.argsort(tile_indices, kind="stable")
        return np.split(order, 1 + np.flatnonzero(np.diff(tile_indices[order]))) if len(order) else []

    def iterate_overlaps(self, box: Box) -> Iterator[tuple[int, Box]]:
        """Yield the index of each tile that intersects `box`, with the intersection."""
        rows, columns = (
            range(span.start // side, ceil_divide(span.stop, side))
            for span, side in zip(box, self.tile_shape, strict=True)
        )
        for tile_index in (row * self.tile_counts[1] + column for row in rows for column in columns):
            yield tile_index, intersect_boxes(box, self.get_box(tile_index))

    def expand_box(self, box: Box, margin: int, alignment: int = 1) -> Box:
        """Return `box` with `margin` on each side within the raster, and its origin on a multiple of `alignment`."""
        rows, columns = (
            slice(span.start - span.start % alignment, span.stop) for span in locate_window(self.shape, box, margin).box
        )
        return rows, columns


def select_grid(image: Image, halo: int = 0, max_side: int | None = None) -> TileGrid:
    """Return the largest tiles that fit in memory with `halo`. They are wide if `image` is stored in strips.

    Raises
    ------
    TilingError
        If `halo` leaves no room for a tile.
    """
    window_pixels = count_window_pixels(image)
    max_side = min(max_side or MAX_TILE_SIDE, MAX_TILE_SIDE)
    available_side = math.isqrt(window_pixels) - 2 * halo
    if available_side * MAX_HALO_RATIO < halo:
        raise TilingError(
            f"the filters need a halo of {halo} pixels, which does not fit in a tile; "
            "lower --diameter, --background or --smooth"
        )
    side = _round_side(min(available_side, max_side))
    tile_shape = side, side
    if image.block_shape and image.block_shape[1] >= image.width:  # Each window decodes whole strips.
        height = min(_round_side(max(BLOCK_SIDE, 2 * halo)), side)
        width = min(window_pixels // (height + 2 * halo) - 2 * halo, max_side**2 // height)
        tile_shape = height, _round_side(width)
    return TileGrid((image.height, image.width), tile_shape)


def count_window_pixels(image: Image) -> int:
    """Return the number of pixels of `image` that can be processed at once."""
    stored_bytes = image.read_window(0, slice(0, 1), slice(0, 1)).values.nbytes
    return MAX_WINDOW_BYTES // (OBJECT_BYTES_PER_PIXEL + STORED_VALUE_COPIES * stored_bytes)


def get_origin(box: Box) -> tuple[int, int]:
    """Return the row and the column of the first pixel of `box`."""
    return box[0].start, box[1].start


def get_box_shape(box: Box) -> tuple[int, int]:
    """Return the height and the width of `box`."""
    rows, columns = box
    return rows.stop - rows.start, columns.stop - columns.start


def intersect_boxes(first: Box, second: Box) -> Box:
    """Return the intersection of two boxes that overlap."""
    rows, columns = (slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(first, second, strict=True))
    return rows, columns


def locate_box(box: Box, window: Box) -> Box:
    """Return `box` in the coordinates of a `window` that contains it."""
    rows, columns = (
        slice(span.start - outer.start, span.stop - outer.start) for span, outer in zip(box, window, strict=True)
    )
    return rows, columns


def _round_side(side: int) -> int:
    unit = BLOCK_SIDE if side >= BLOCK_SIDE else MIN_TILE_SIDE
    return max(side // unit, 1) * unit
