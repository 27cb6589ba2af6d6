"""Images stored as palette indices, and operations on index arrays."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from imgquant._kernels import label_maps as kernel
from imgquant.arrays import Array
from imgquant.color import MIN_VISIBLE
from imgquant.core.image import MAX_COLORS, Frame, Image, Metadata
from imgquant.parallel import thread_map
from imgquant.tiling import ceil_divide, split_range

INDEX_BIT_DEPTHS = (1, 2, 4, 8)
CHUNK_PIXELS = 1 << 20  # Large enough to repay starting a thread.
COUNTER_SHAPE = (4, MAX_COLORS)  # The counting kernel interleaves four sets of counters.


@dataclass(frozen=True)
class IndexedImage:
    """An image or animation as indices into one palette.

    Attributes
    ----------
    indices : ndarray of shape (frames, h, w), uint8
        The palette index of each pixel.
    colors : ndarray of shape (k,), uint32
        The palette, as packed pixels.
    durations : tuple of float
        The display time of each frame, in milliseconds.
    metadata : Metadata
        The metadata to write.
    has_fixed_palette : bool
        Whether the user supplied the palette, so that an encoder must not add, remove or reorder entries.
    allows_byte_indices : bool
        Whether a fixed palette's indices may still take 8 bits, where fewer would hold them.
    is_dithered_photo : bool
        Whether the image is a dithered photo, whose indices cannot be predicted from their neighbors.
    """

    indices: Array
    colors: Array
    durations: tuple[float, ...] = (0,)
    metadata: Metadata = field(default_factory=Metadata)
    has_fixed_palette: bool = False
    allows_byte_indices: bool = False
    is_dithered_photo: bool = False

    def to_image(self) -> Image:
        """Return an `Image` that expands the indices to pixels, one frame at a time."""
        colors = np.where(self.colors >= MIN_VISIBLE, self.colors, 0)

        def iterate_frames() -> Iterator[Frame]:
            for indices, duration in zip(self.indices, self.durations, strict=True):
                pixels = np.empty(indices.shape, np.uint32)
                _apply_lookup_table(colors, indices, pixels)
                yield Frame.from_pixels(pixels, duration)

        frame_count, height, width = self.indices.shape
        return Image(width, height, iterate_frames, frame_count, self.metadata)


def get_index_bit_depth(color_count: int) -> int:
    """Return the smallest of 1, 2, 4 and 8 bits that can index `color_count` colors."""
    return next(bit_depth for bit_depth in INDEX_BIT_DEPTHS if color_count <= 1 << bit_depth)


def count_indices(indices: Array) -> Array:
    """Return the (256,) int64 number of occurrences of each value in a uint8 array."""
    flat_indices = indices.ravel()

    def count_chunk(chunk: slice) -> Array:
        counts = np.zeros(COUNTER_SHAPE, np.int64)
        kernel.count_labels(flat_indices[chunk], counts)
        return counts

    chunk_counts = thread_map(count_chunk, split_range(len(flat_indices), CHUNK_PIXELS))
    return sum(chunk_counts, np.zeros(COUNTER_SHAPE, np.int64)).sum(axis=0)


def remap_indices(indices: Array, mapping: Array) -> None:
    """Replace a contiguous uint8 array by ``mapping[indices]``, in place."""
    _apply_lookup_table(mapping, indices, indices)


def pack_indices(indices: Array, bit_depth: int) -> Array:
    """Pack each row of (h, w) indices into bytes, at `bit_depth` bits each, with the first index in the high bits."""
    indices_per_byte = 8 // bit_depth
    if indices_per_byte == 1:
        return indices
    height, width = indices.shape
    packed = np.zeros((height, ceil_divide(width, indices_per_byte)), np.uint8)
    for position in range(indices_per_byte):
        shift = 8 - bit_depth * (position + 1)
        columns = indices[:, position::indices_per_byte]
        packed[:, : columns.shape[1]] |= columns * np.uint8(1 << shift)
    return packed


def _apply_lookup_table(values: Array, indices: Array, output: Array) -> None:
    """Set the contiguous array `output` to ``values[indices]``, with 0 for an index beyond `values`."""
    assert output.flags.c_contiguous
    table = np.zeros(MAX_COLORS, output.dtype)
    table[: len(values)] = values
    flat_indices = indices.ravel()
    flat_output = output.ravel()
    thread_map(
        lambda chunk: kernel.apply_lookup_table(table, flat_indices[chunk], flat_output[chunk]),
        split_range(len(flat_indices), CHUNK_PIXELS),
    )
