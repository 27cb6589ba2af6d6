"""Nearest-neighbor search from pixels to the entries of a palette."""

import numpy as np

from imgquant._kernels import label_maps
from imgquant._kernels import matching as kernel
from imgquant.arrays import Array
from imgquant.clustering.samples import NearestCentroidSearch
from imgquant.color import OPAQUE, SRGB_TO_LINEAR, ColorSpace, unpack_rgba
from imgquant.parallel import thread_map
from imgquant.tiling import split_range

CACHE_STRIP_PIXELS = 1 << 16  # The working arrays of this many pixels fit in the L2 cache.
SORT_CHUNK_PIXELS = 100_000  # A larger chunk sorts into blocks of closer colors, but its gathers miss the cache.

# The approximate mapping divides the RGB cube into cells of four levels in each channel.
CELLS_PER_CHANNEL = 64
CELL_MASK = 0xFCFCFC  # The bits of a packed pixel that select its cell.
CELL_CENTER = 0x020202
MIN_APPROXIMATE_PIXELS = 100_000  # For fewer pixels, building the lookup table costs more than it saves.
LOOKUP_CHUNK_PIXELS = 1 << 20
# A cell maps to one entry, so entries that share a cell are lost. These limit the mean count in an occupied cell.
MAX_ENTRIES_PER_CELL = 1.7
MAX_ENTRIES_PER_CELL_BEFORE_SEARCH = 4  # The rate-distortion search recovers the lost entries.


class PaletteMatcher:
    """Finds the nearest entries of a palette. An opaque pixel gets an opaque entry if the palette has one.

    Parameters
    ----------
    colors : (k,) uint32 array
        The packed colors of the palette.
    space : ColorSpace
        The space in which distances are measured.

    Attributes
    ----------
    is_translucent : (k,) bool array
        Whether an entry's alpha is below 255.
    has_alpha : bool
        Whether any entry is translucent.
    dimensions : int
        4 if `has_alpha`, otherwise 3.
    vectors : (k, dimensions) float32 array
        The coordinates of the entries.
    """

    def __init__(self, colors: Array, space: ColorSpace) -> None:
        self.colors = np.ascontiguousarray(colors)
        self.space = space
        self.is_translucent = colors < OPAQUE
        self.has_alpha = bool(self.is_translucent.any())
        self.dimensions = 4 if self.has_alpha else 3
        self.vectors = space.to_vectors(colors, self.dimensions)

    def compute_squared_errors(self, pixels: Array) -> Array:
        """Return the squared distance from each of (n,) packed `pixels` to its nearest entry, of any alpha."""
        planes = self.space.to_planes(pixels, self.dimensions)
        return NearestCentroidSearch(planes).assign(self.vectors).squared_distances[: len(pixels)]

    def find_neighbors(self, count: int) -> Array:
        """List the entries that are nearest to each entry, for a palette of at most 256 colors.

        Parameters
        ----------
        count : int
            The length of each list.

        Returns
        -------
        (k, count) uint8 array
            Indices by increasing distance, starting with the entry itself and padded by repetition. An opaque entry
            has only opaque neighbors, and a duplicated color is listed by its first index.
        """
        neighbors = np.empty((len(self.colors), count), np.uint8)
        kernel.find_neighbors(self.colors, self.vectors, neighbors)
        return neighbors

    def map_pixels(self, pixels: Array, indices: Array) -> None:
        """Fill `indices` with the nearest entry of each pixel, on threads.

        Parameters
        ----------
        pixels : (h, w) uint32 array
            Packed pixels.
        indices : (h, w) uint8, uint16 or int32 array
            The output, which must be contiguous.
        """
        flat_pixels = pixels.ravel()
        flat_indices = indices.reshape(-1, copy=False)
        parameters = self.space.kernel_parameters

        def map_chunk(chunk: slice) -> None:
            kernel.map_pixels(
                flat_pixels[chunk], SRGB_TO_LINEAR, parameters, self.colors, self.vectors, flat_indices[chunk]
            )

        thread_map(map_chunk, split_range(pixels.size, SORT_CHUNK_PIXELS))

    def _find_nearest_indices(self, pixels: Array) -> Array:
        """Return the int32 nearest entries in the shape of `pixels`."""
        indices = np.empty(pixels.shape, np.int32)
        self.map_pixels(pixels, indices)
        return indices

    def map_pixels_approximately(
        self, pixels: Array, indices: Array, exact_colors: Array, precedes_search: bool = False
    ) -> None:
        """Fill `indices` from a lookup table of 64 cells a channel, which is several times faster than `map_pixels`.

        It falls back to `map_pixels` for a small image, a palette with alpha, or one whose entries share cells.

        Parameters
        ----------
        pixels : (h, w) uint32 array
            Packed pixels.
        indices : (h, w) uint8 array
            The output, which must be contiguous.
        exact_colors : (n,) uint32 array
            Packed colors that still map to their own entry if the palette contains them.
        precedes_search : bool, optional
            Whether the rate-distortion search follows, which tolerates a coarser approximation.
        """
        exact_indices = np.flatnonzero((self.colors[:, None] == exact_colors).any(axis=1))
        max_entries_per_cell = MAX_ENTRIES_PER_CELL_BEFORE_SEARCH if precedes_search else MAX_ENTRIES_PER_CELL
        if pixels.size < MIN_APPROXIMATE_PIXELS or not self._suits_lookup_table(exact_indices, max_entries_per_cell):
            self.map_pixels(pixels, indices)
            return
        flat_pixels = pixels.ravel()
        flat_indices = indices.ravel()
        table = self._build_lookup_table(flat_pixels, exact_indices)
        thread_map(
            lambda span: label_maps.look_up_color_cells(table, flat_pixels[span], flat_indices[span]),
            split_range(pixels.size, LOOKUP_CHUNK_PIXELS),
        )

    def _suits_lookup_table(self, exact_indices: Array, max_entries_per_cell: float) -> bool:
        """Tell whether the palette is opaque and sparse enough, with a separate cell for each exact entry."""
        if self.has_alpha or len(self.colors) > max_entries_per_cell * _count_cells(self.colors):
            return False
        return _count_cells(self.colors[exact_indices]) == len(exact_indices)

    def _build_lookup_table(self, pixels: Array, exact_indices: Array) -> Array:
        """Return the (64**3,) uint8 entry of each cell that contains one of `pixels`. Red varies fastest."""
        table = np.zeros(CELLS_PER_CHANNEL**3, np.uint8)
        label_maps.mark_color_cells(pixels, table)
        cells = np.flatnonzero(table.view(bool)).astype(np.uint32)
        # Move each 6-bit field of the cell number to the high bits of its byte.
        corners = ((cells & 0x3F) << 2) | ((cells & 0xFC0) << 4) | ((cells & 0x3F000) << 6)
        table[cells] = self._find_nearest_indices(corners | np.uint32(OPAQUE | CELL_CENTER))
        red, green, blue, _ = unpack_rgba(self.colors[exact_indices]).T >> 2
        table.reshape((CELLS_PER_CHANNEL,) * 3)[blue, green, red] = exact_indices
        return table


def _count_cells(colors: Array) -> int:
    """Count the distinct lookup cells of the packed `colors`."""
    return len(set((colors & CELL_MASK).tolist()))
