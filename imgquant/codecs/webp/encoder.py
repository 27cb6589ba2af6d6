"""Encode WebP. libwebp codes the pixels; for indexed images, the container and the subframes are built here.

libwebp's animation encoder would need every frame as RGBA, and merges the short frames that browsers clamp.
"""

import io
from dataclasses import replace

import numpy as np
lazy import PIL.Image

from imgquant.arrays import Array, Box, find_bounding_box, select_branchless
from imgquant.codecs import pillow
from imgquant.codecs.animation import (
    compute_change_mask,
    find_changed_box,
    merge_duplicate_frames,
    quantize_durations,
)
from imgquant.codecs.interface import EncodeOptions, LossyOptions
from imgquant.codecs.samples import convert_to_pixels
from imgquant.codecs.webp.chunks import (
    FRAME_HEADER_SIZE,
    HAS_ALPHA,
    HAS_ICC_PROFILE,
    IS_ANIMATED,
    Chunk,
    join_chunks,
    pack_uint24,
    serialize_chunk,
    split_chunks,
)
from imgquant.codecs.webp.metadata import build_metadata_chunks, get_metadata_flags
from imgquant.color import OPAQUE, unpack_rgba
from imgquant.core.effort import EffortPreset, EncoderEffort
from imgquant.core.image import Image, Metadata, StoredSamples
from imgquant.core.indexed_image import IndexedImage, count_indices
from imgquant.errors import OutputError
from imgquant.parallel import thread_map
lazy from imgquant.codecs.icc import get_profile_color_space

# With so few colors libwebp packs several indices into a byte, which hides the search's matches. Only its exhaustive
# setting also tries unpacked indices. That saves a fifth or more, but takes about ten seconds for each megapixel.
MAX_PACKED_COLORS = 16
MAX_EXHAUSTIVE_PIXELS = 400_000
EXHAUSTIVE_METHOD = 6
EXHAUSTIVE_LEVEL = 100

FRAME_BLEND = 0x00  # Flags of an ANMF chunk.
FRAME_NO_BLEND = 0x02
MAX_BLENDED_CHANGE_FRACTION = 0.9  # Blending is not tried on a subframe in which more pixels changed.
MAX_LOOP_COUNT = 0xFFFF
TRANSPARENT_BACKGROUND = bytes(4)


def encode_lossy_webp(image: Image, options: LossyOptions) -> bytes:
    """Encode a still or animated image with VP8."""
    format_id = pillow.load_plugin("WebP")
    return pillow.save_lossy(image, format_id, options.encoder_quality, method=options.effort.encoder.webp_lossy_method)


def encode_indexed_webp(image: IndexedImage, options: EncodeOptions) -> bytes:
    """Encode a still or animated indexed image with VP8L."""
    effort = _select_effort(image, options.effort.encoder)
    if len(image.indices) > 1:
        pixel_chunks = _encode_indexed_frames(image, effort)
    else:
        pixel_chunks = [encode_lossless_chunk(image.colors.take(image.indices[0]), effort)]
    _, height, width = image.indices.shape
    return _assemble_file(pixel_chunks, width, height, bool(image.colors.min() < OPAQUE), image.metadata)


def encode_lossless_webp(stored: StoredSamples, effort: EffortPreset) -> bytes:
    """Encode 8-bit samples with VP8L, including the colors under alpha 0. Raise OutputError for any others."""
    samples = stored.samples
    if samples.dtype != np.uint8:
        raise OutputError(f"WebP cannot store samples of dtype={samples.dtype} losslessly; use PNG")
    if get_profile_color_space(stored.metadata.icc_profile) == "gray":
        raise OutputError("WebP cannot store a grey colour profile; use PNG")
    frame_count, height, width, channel_count = samples.shape
    if frame_count > 1:
        pixel_chunks = _encode_sample_frames(stored, effort.encoder)
    else:
        pixel_chunks = [encode_lossless_chunk(convert_to_pixels(samples[0]), effort.encoder)]
    return _assemble_file(pixel_chunks, width, height, channel_count % 2 == 0, stored.metadata)


def encode_lossless_chunk(pixels: Array, effort: EncoderEffort) -> Chunk:
    """Return the VP8L chunk of (height, width) packed pixels, preserving the colors under alpha 0."""
    file = io.BytesIO()
    PIL.Image.fromarray(unpack_rgba(pixels)).save(
        file,
        pillow.load_plugin("WebP"),
        lossless=True,
        exact=True,
        method=effort.webp_lossless_method,
        quality=effort.webp_lossless_level,
    )
    return next(chunk for chunk in split_chunks(file.getvalue()) if chunk.kind == b"VP8L")


def _select_effort(image: IndexedImage, effort: EncoderEffort) -> EncoderEffort:
    """Switch to libwebp's exhaustive setting where it is allowed, useful and fast enough."""
    is_packed = len(image.colors) <= MAX_PACKED_COLORS
    if effort.webp_allows_exhaustive and is_packed and image.indices.size <= MAX_EXHAUSTIVE_PIXELS:
        return replace(effort, webp_lossless_method=EXHAUSTIVE_METHOD, webp_lossless_level=EXHAUSTIVE_LEVEL)
    return effort


def _assemble_file(pixel_chunks: list[Chunk], width: int, height: int, has_alpha: bool, metadata: Metadata) -> bytes:
    """Return the file of one VP8L chunk or of several ANMF chunks, with a VP8X chunk if it needs one."""
    chunks = [*pixel_chunks, *build_metadata_chunks(metadata)]
    flags = get_metadata_flags(chunks)
    if pixel_chunks[0].kind == b"ANMF":
        loop_count = min(metadata.loop_count, MAX_LOOP_COUNT)
        chunks.insert(0, Chunk(b"ANIM", TRANSPARENT_BACKGROUND + loop_count.to_bytes(2, "little")))
        flags |= IS_ANIMATED
    if metadata.icc_profile:
        chunks.insert(0, Chunk(b"ICCP", metadata.icc_profile))
        flags |= HAS_ICC_PROFILE
    if not flags:  # The simple file format.
        return join_chunks(chunks)
    if has_alpha or any(kind == b"ANMF" and body[FRAME_HEADER_SIZE - 1] == FRAME_BLEND for kind, body in chunks):
        flags |= HAS_ALPHA
    return join_chunks([Chunk(b"VP8X", flags.to_bytes(4, "little") + pack_uint24(width - 1, height - 1)), *chunks])


def _encode_indexed_frames(image: IndexedImage, effort: EncoderEffort) -> list[Chunk]:
    """Return an ANMF chunk for each merged frame."""
    frames = quantize_durations(merge_duplicate_frames(image), unit_ms=1)

    def encode_frame(frame_index: int) -> Chunk:
        is_changed = compute_change_mask(frames, frame_index)
        frame = frames[frame_index]
        return _encode_subframe(frame.indices, is_changed, image.colors, int(frame.duration), effort)

    return thread_map(encode_frame, range(len(frames)))


def _encode_sample_frames(stored: StoredSamples, effort: EncoderEffort) -> list[Chunk]:
    """Return an ANMF chunk for each frame, which replaces the rectangle that changed."""
    end_times = np.rint(np.cumsum(stored.durations)).astype(int)  # Rounding these keeps the total duration.
    durations = np.diff(end_times, prepend=0).tolist()

    def encode_frame(frame_index: int) -> Chunk:
        box = _align_box(find_changed_box(stored.samples, frame_index))
        bitstream = encode_lossless_chunk(convert_to_pixels(stored.samples[frame_index][box]), effort)
        return _build_frame_chunk(box, durations[frame_index], FRAME_NO_BLEND, bitstream)

    return thread_map(encode_frame, range(len(durations)))


def _align_box(box: Box) -> Box:
    """Extend a rectangle to start at even coordinates, because a frame's offsets are stored halved."""
    rows, columns = box
    return slice(rows.start & ~1, rows.stop), slice(columns.start & ~1, columns.stop)


def _build_frame_chunk(box: Box, duration_ms: int, flags: int, bitstream: Chunk) -> Chunk:
    rows, columns = box
    width = columns.stop - columns.start
    height = rows.stop - rows.start
    header = pack_uint24(columns.start // 2, rows.start // 2, width - 1, height - 1, duration_ms) + bytes([flags])
    return Chunk(b"ANMF", header + serialize_chunk(bitstream))


def _encode_subframe(
    indices: Array, is_changed: Array, colors: Array, duration_ms: int, effort: EncoderEffort
) -> Chunk:
    """Encode the changed rectangle of a frame, as a replacement or blended, whichever is smaller."""
    box = _align_box(find_bounding_box(is_changed))
    indices = indices[box]
    flags = FRAME_NO_BLEND
    bitstream = encode_lossless_chunk(colors.take(indices), effort)
    delta_pixels = _build_delta_pixels(indices, is_changed[box], colors)
    if delta_pixels is not None:
        delta_bitstream = encode_lossless_chunk(delta_pixels, effort)
        if len(delta_bitstream.body) < len(bitstream.body):
            flags = FRAME_BLEND
            bitstream = delta_bitstream
    return _build_frame_chunk(box, duration_ms, flags, bitstream)


def _build_delta_pixels(indices: Array, is_changed: Array, colors: Array) -> Array | None:
    """Return packed pixels that are transparent where unchanged, or None if blending is inexact or unlikely to gain."""
    if np.count_nonzero(is_changed) >= MAX_BLENDED_CHANGE_FRACTION * is_changed.size:
        return None
    if count_indices(indices)[np.flatnonzero(colors < OPAQUE)].any():
        return None
    is_used = count_indices(indices[is_changed]) > 0
    if is_used.all():  # One more color would exceed the size of a VP8L palette.
        return None
    skip_index = int(is_used.argmin())
    delta_colors = np.concatenate([colors[:skip_index], [np.uint32(0)], colors[skip_index + 1 :]])
    return delta_colors.take(select_branchless(is_changed, indices, np.uint8(skip_index)))
