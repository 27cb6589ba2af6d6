"""Encode the frames of an indexed APNG, each as the rectangle that changed."""

import struct
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from imgquant.arrays import Array, Box, find_bounding_box, select_branchless
from imgquant.codecs.animation import compute_change_mask, find_transparent_index, merge_duplicate_frames
from imgquant.codecs.png.chunks import FRAME_CONTROL, Chunk
from imgquant.codecs.png.scanlines import FILTER_NONE, compress_indices
from imgquant.color import OPAQUE
from imgquant.core.effort import EncoderEffort
from imgquant.core.indexed_image import IndexedImage
from imgquant.parallel import thread_map

DISPOSE_OP_NONE = 0
BLEND_OP_SOURCE = 0
BLEND_OP_OVER = 1
MAX_DELAY_TERM = 0xFFFF  # The numerator and the denominator have 16 bits.


class EncodedSubframe(NamedTuple):
    """The rectangle that a frame draws, and its zlib stream."""

    box: Box
    blend_op: int
    stream: bytes


def add_skip_entry(image: IndexedImage, bit_depth: int) -> Array:
    """Return the colors, with a transparent entry for unchanged pixels if there is none and `bit_depth` has room."""
    has_room = len(image.colors) < 1 << bit_depth
    if has_room and not image.has_fixed_palette and find_transparent_index(image.colors) is None:
        return np.append(image.colors, np.uint32(0))
    return image.colors


def encode_animation_chunks(image: IndexedImage, colors: Array, bit_depth: int, effort: EncoderEffort) -> list[Chunk]:
    """Return the acTL, fcTL, IDAT and fdAT chunks of an animation whose color table is `colors`."""
    frames = merge_duplicate_frames(image)
    transparent_index = find_transparent_index(colors)
    is_translucent = colors < OPAQUE

    def encode_subframe(frame_index: int) -> EncodedSubframe:
        is_changed = compute_change_mask(frames, frame_index)
        box = find_bounding_box(is_changed)
        indices = frames[frame_index].indices[box]
        is_changed = is_changed[box]
        candidates = {BLEND_OP_SOURCE: indices}
        # Blending reproduces the frame only if every changed pixel is opaque.
        if frame_index > 0 and transparent_index is not None and not is_translucent[indices[is_changed]].any():
            candidates[BLEND_OP_OVER] = select_branchless(is_changed, indices, np.uint8(transparent_index))
        streams = {
            blend_op: compress_indices(candidate, bit_depth, FILTER_NONE, effort, image.indices.size)
            for blend_op, candidate in candidates.items()
        }
        best_blend_op = min(streams, key=lambda blend_op: len(streams[blend_op]))
        return EncodedSubframe(box, best_blend_op, streams[best_blend_op])

    chunks = [Chunk(b"acTL", struct.pack(">II", len(frames), image.metadata.loop_count))]
    for frame_index, subframe in enumerate(thread_map(encode_subframe, range(len(frames)))):
        chunks += build_frame_chunks(subframe, frame_index, frames[frame_index].duration)
    return chunks


def build_frame_chunks(subframe: EncodedSubframe, frame_index: int, duration_ms: float) -> list[Chunk]:
    """Return a frame's control chunk and data chunk. fcTL and fdAT share one sequence, in which IDAT has no number."""
    if frame_index == 0:
        control_sequence_number = 0
        data_chunk = Chunk(b"IDAT", subframe.stream)
    else:
        control_sequence_number = 2 * frame_index - 1
        data_chunk = Chunk(b"fdAT", (control_sequence_number + 1).to_bytes(4) + subframe.stream)
    seconds = min(duration_ms / 1000, MAX_DELAY_TERM)
    delay = Fraction(seconds).limit_denominator(int(MAX_DELAY_TERM / max(seconds, 1)))
    rows, columns = subframe.box
    control = FRAME_CONTROL.pack(
        control_sequence_number,
        columns.stop - columns.start,
        rows.stop - rows.start,
        columns.start,
        rows.start,
        delay.numerator,
        delay.denominator,
        DISPOSE_OP_NONE,
        subframe.blend_op,
    )
    return [Chunk(b"fcTL", control), data_chunk]
