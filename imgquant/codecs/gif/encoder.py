"""Encode GIF, storing only what changes between frames."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from imgquant.arrays import Array, select_branchless
from imgquant.codecs import gif_blocks, lzw
from imgquant.codecs.animation import find_transparent_index
from imgquant.codecs.gif.frames import get_table_depth, plan_frames
from imgquant.codecs.gif.metadata import build_metadata_blocks
from imgquant.codecs.interface import EncodedFrames, EncodeOptions
from imgquant.codecs.samples import RGB_MASK
from imgquant.color import HALF_OPAQUE, OPAQUE, unpack_rgba
from imgquant.core.effort import EncoderEffort
from imgquant.core.indexed_image import IndexedImage, count_indices
from imgquant.parallel import thread_map

DEFAULT_CHECK_INTERVALS = (lzw.DICTIONARY_CHECK_INTERVAL,)
# From resetting a full LZW dictionary immediately to never resetting it.
ALL_CHECK_INTERVALS = (0, lzw.DICTIONARY_CHECK_INTERVAL, 512, 1 << 30)
MAX_INTERVAL_TRIAL_PIXELS = 20_000_000  # Of an animation that tries every interval on its whole frames.
MAX_TABLE_DEPTH = 8
COLOR_RESOLUTION_8_BITS = 0x70  # A field of the screen descriptor's flags.


def encode_gif(image: IndexedImage, options: EncodeOptions) -> bytes:
    """Encode an indexed image as GIF.

    Recoding the search's indices may lose its gain, so `options.encoded_frames` is written if that is smaller.
    """
    image = _binarize_alpha(image)
    candidates = [_FrameEncoder(image, options.effort.encoder).encode_frames()]
    if options.encoded_frames:
        candidates.append(options.encoded_frames)
    return min((_assemble_file(image, frames) for frames in candidates), key=len)


def _binarize_alpha(image: IndexedImage) -> IndexedImage:
    """Threshold alpha at one half, and map all transparent entries to the first, since GIF has only one."""
    is_transparent = image.colors < HALF_OPAQUE
    indices = image.indices
    if is_transparent.sum() > 1:
        index_map = np.arange(len(image.colors), dtype=np.uint8)
        index_map[is_transparent] = is_transparent.argmax()
        indices = index_map[indices]
    colors = np.where(is_transparent, image.colors & RGB_MASK, image.colors | OPAQUE)
    return replace(image, colors=colors, indices=indices)


def _assemble_file(image: IndexedImage, frames: EncodedFrames) -> bytes:
    frame_count, height, width = image.indices.shape
    entry_count = len(frames.colors) + 1 if frames.uses_skip_index else len(frames.colors)
    table_depth = get_table_depth(entry_count)
    flags = COLOR_RESOLUTION_8_BITS | _get_color_table_flags(table_depth)
    background_index = find_transparent_index(frames.colors) or 0
    screen = gif_blocks.SCREEN_DESCRIPTOR.pack(gif_blocks.SIGNATURE, width, height, flags, background_index, 0)
    color_table = _build_color_table(frames.colors, table_depth)
    metadata_blocks = build_metadata_blocks(image.metadata, is_animated=frame_count > 1)
    return b"".join([screen, color_table, *metadata_blocks, *frames.blocks, gif_blocks.TRAILER])


def _get_color_table_flags(table_depth: int) -> int:
    return gif_blocks.HAS_COLOR_TABLE | (table_depth - 1)


def _build_color_table(colors: Array, table_depth: int) -> bytes:
    return unpack_rgba(colors)[:, :3].tobytes().ljust(3 * 2**table_depth, b"\0")


def _encode_smallest_lzw(
    indices: Array, table_depth: int, check_intervals: Sequence[int], canvas: Array | None = None, skip_index: int = 0
) -> bytes:
    """Return the smallest exact coding of the indices. A pixel that equals `canvas` may be coded as `skip_index`."""
    codings = (lzw.encode_lzw(indices, table_depth, interval, canvas, skip_index) for interval in check_intervals)
    return min(codings, key=len)


class _FrameEncoder:
    """Codes each frame as the smaller of its whole rectangle and a delta that skips unchanged pixels."""

    def __init__(self, image: IndexedImage, effort: EncoderEffort) -> None:
        self._colors = image.colors
        self._is_animated = len(image.indices) > 1
        self._plans = plan_frames(image)
        self._table_depth = get_table_depth(len(image.colors))
        self._transparent_index = find_transparent_index(image.colors)
        self._whole_intervals: Sequence[int] = DEFAULT_CHECK_INTERVALS
        self._delta_intervals: Sequence[int] = DEFAULT_CHECK_INTERVALS
        is_short_animation = len(self._plans) > 1 and image.indices.size <= MAX_INTERVAL_TRIAL_PIXELS
        if effort.lzw_interval_trials == "all":
            self._whole_intervals = ALL_CHECK_INTERVALS
            self._delta_intervals = ALL_CHECK_INTERVALS
        elif effort.lzw_interval_trials == "whole_frames" and is_short_animation:
            self._whole_intervals = ALL_CHECK_INTERVALS

    def encode_frames(self) -> EncodedFrames:
        """Encode every frame, on threads."""
        return EncodedFrames(self._colors, thread_map(self._encode_frame, range(len(self._plans))))

    def _encode_frame(self, frame_index: int) -> bytes:
        plan = self._plans[frame_index]
        data = _encode_smallest_lzw(plan.frame.indices[plan.box], self._table_depth, self._whole_intervals)
        whole_block = plan.to_block(data, self._transparent_index, timed=self._is_animated)
        delta_block = self._encode_delta(frame_index) if frame_index > 0 else None
        return whole_block if delta_block is None else min(delta_block, whole_block, key=len)

    def _encode_delta(self, frame_index: int) -> bytes | None:
        """Return the frame with a skip index for unchanged pixels, or None if its changed pixels use all 256."""
        plan = self._plans[frame_index]
        indices = plan.frame.indices[plan.box]
        previous_canvas = self._plans[frame_index - 1].get_canvas_after(self._transparent_index)
        is_unchanged = indices == previous_canvas[plan.box]
        skip_index = self._find_skip_index(indices, is_unchanged)
        table_depth = self._table_depth
        local_table = b""
        flags = 0
        if skip_index is None:
            if table_depth == MAX_TABLE_DEPTH:
                return None
            # A local color table of twice the size has unused entries.
            skip_index = 2**table_depth
            table_depth += 1
            local_table = _build_color_table(self._colors, table_depth)
            flags = _get_color_table_flags(table_depth)
        canvas = select_branchless(is_unchanged, indices, np.uint8(skip_index))
        data = _encode_smallest_lzw(indices, table_depth, self._delta_intervals, canvas, skip_index)
        return plan.to_block(local_table + data, skip_index, flags)

    def _find_skip_index(self, indices: Array, is_unchanged: Array) -> int | None:
        """Return the transparent index, else an index of the global table that no changed pixel uses, else None."""
        if self._transparent_index is not None:
            return self._transparent_index
        is_used = count_indices(indices[~is_unchanged])[: 2**self._table_depth] > 0
        return None if is_used.all() else int(is_used.argmin())
