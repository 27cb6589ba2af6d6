"""The LZW image data of a GIF frame. ``_kernels/lzw_coder.pyx`` describes the encoder and its lossy search."""

import threading
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from imgquant._kernels import lzw_coder
from imgquant.arrays import Array
from imgquant.codecs import gif_blocks
from imgquant.parallel import thread_map
from imgquant.tiling import split_rows

DICTIONARY_CHECK_INTERVAL = 64  # Codes between two tests of whether a full dictionary should be cleared.
MAX_STRIP_PIXELS = 1 << 20  # The maximum pixel count of a strip. Strips have separate dictionaries, and run on threads.
MIN_CODE_SIZE = 2  # GIF allows no smaller value, even for two colors.
NO_SKIP_INDEX = -1

_EMPTY = np.empty(0, np.uint8)
_thread_state = threading.local()


class SearchLimits(NamedTuple):
    """The limits of the dictionary search for each code."""

    neighbor_count: int  # Palette entries that are tried for an unlocked pixel, from 1 to 16.
    max_backtracks: int  # For each first index of a string.
    pruning_margin: float  # A string is not extended once it costs this many bits more than the best.


# A lossless encoder searches too, because a pixel that equals the canvas has two encodings.
LOSSLESS_LIMITS = SearchLimits(neighbor_count=1, max_backtracks=24, pruning_margin=1e9)


class StripCosts(NamedTuple):
    """The distortion model for one strip of (h, w) pixels, as `imgquant.reconstruction.rdo.distortion` defines it."""

    planes: Array  # (3 or 4, at least h * w) float32
    masks: Array  # (2, h, w) float32
    constraints: Array  # (h, w) uint8
    palette_vectors: Array  # (256, 4) float32
    neighbors: Array  # (256, 16) int32
    weights: Mapping[str, float]


class LossySearch(NamedTuple):
    """The inputs and the output of an encoding that may substitute similar colors."""

    compute_strip_costs: Callable[[slice], StripCosts]  # Takes the rows of a strip.
    limits: SearchLimits
    max_strip_pixels: int
    coded_indices: Array  # (h, w) uint8, filled with the indices that were encoded, including the skip index.


class _BitString(NamedTuple):
    value: int  # The first bit is the least significant.
    bit_count: int


def encode_lzw(
    indices: Array,
    bit_depth: int,
    check_interval: int = DICTIONARY_CHECK_INTERVAL,
    canvas: Array | None = None,
    skip_index: int = NO_SKIP_INDEX,
    search: LossySearch | None = None,
) -> bytes:
    """Encode the indices of one GIF frame.

    Parameters
    ----------
    indices : (h, w) uint8 array
        Values below ``2 ** bit_depth``.
    bit_depth : int
        The bit depth of the color table, from 1 to 8.
    check_interval : int, optional
        The number of codes between tests of whether a full dictionary should be cleared. 0 clears it immediately.
    canvas : (h, w) uint8 array, optional
        The index that a skipped pixel displays, or `skip_index` where a pixel must not be skipped.
    skip_index : int, optional
        The frame's transparent index, which encodes a skipped pixel. It is ignored without `canvas`.
    search : LossySearch, optional
        Allows the encoder to change indices. By default the frame displays exactly `indices`.

    Returns
    -------
    bytes
        The minimum code size, followed by the data sub-blocks and their terminator.
    """
    min_code_size = max(bit_depth, MIN_CODE_SIZE)
    clear_code = 1 << min_code_size
    end_code = clear_code + 1
    limits = LOSSLESS_LIMITS if search is None else search.limits
    strips = split_rows(indices.shape, MAX_STRIP_PIXELS if search is None else search.max_strip_pixels)

    def encode_strip(rows: slice) -> _BitString:
        strip_indices = np.ascontiguousarray(indices[rows])
        output = np.empty(lzw_coder.get_output_size(strip_indices.size), np.uint8)
        costs = None
        cost_scratch = None
        coded_indices = _EMPTY
        if search is not None:
            costs = search.compute_strip_costs(rows)
            cost_scratch = np.zeros(lzw_coder.get_cost_scratch_shape(*strip_indices.shape), np.float32)
            coded_indices = search.coded_indices[rows].ravel()
        bit_count = lzw_coder.encode_strip(
            indices=strip_indices,
            canvas=_EMPTY if canvas is None else canvas[rows].ravel(),
            skip_index=skip_index,
            costs=costs,
            limits=limits._asdict(),
            min_code_size=min_code_size,
            check_interval=check_interval,
            final_code=end_code if rows == strips[-1] else clear_code,
            code_table=_get_code_table(),
            cost_scratch=cost_scratch,
            coded_indices=coded_indices,
            output=output,
        )
        return _BitString(int.from_bytes(output[: -(-bit_count // 8)].data, "little"), bit_count)

    initial_clear_code = _BitString(clear_code, min_code_size + 1)
    data = _concatenate_bits([initial_clear_code, *thread_map(encode_strip, strips)])
    return bytes([min_code_size]) + gif_blocks.encode_sub_blocks(data)


def _get_code_table() -> Array:
    """Return this thread's zeroed code table. The kernel zeroes what it used, which is cheaper than a new table."""
    if not hasattr(_thread_state, "code_table"):
        _thread_state.code_table = np.zeros(lzw_coder.CODE_TABLE_SIZE, np.uint16)
    return _thread_state.code_table


def _concatenate_bits(bit_strings: Iterable[_BitString]) -> bytes:
    """Join bit strings without padding between them, and pad the last byte with zeros."""
    data = bytearray()
    pending = _BitString(0, 0)  # The bits of an incomplete byte.
    for value, bit_count in bit_strings:
        byte_count, remainder = divmod(pending.bit_count + bit_count, 8)
        data += ((value << pending.bit_count) | pending.value).to_bytes(byte_count + 1, "little")
        pending = _BitString(data.pop(), remainder)
    if pending.bit_count > 0:
        data.append(pending.value)
    return bytes(data)
