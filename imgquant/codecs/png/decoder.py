"""Decode PNG and APNG. Each subframe of an animation is decoded as a still PNG, and then composited."""

import struct
import sys
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import imagecodecs
import numpy as np

from imgquant.arrays import Array
from imgquant.codecs.interface import DecodedFrame, DecodedImage, DecodeOptions, SampleKind
from imgquant.codecs.payloads import describe_payloads
from imgquant.codecs.png.chunks import (
    COLOR_TYPE_INDEXED,
    END_CHUNK,
    FRAME_CONTROL,
    IMAGE_HEADER,
    Chunk,
    join_chunks,
    split_file,
)
from imgquant.codecs.png.metadata import ChunkBodies, find_chunk_payloads, read_icc_profile, read_metadata
from imgquant.codecs.samples import convert_to_pixels
from imgquant.color import pack_rgba
from imgquant.core.image import check_pixel_count
lazy from imgquant.codecs import pillow
lazy from imgquant.codecs.compositing import DisposalMethod, Subframe, composite_frames

WIDTH_FIELD = slice(16, 20)  # In the file, whose first chunk is IHDR.
HEIGHT_FIELD = slice(20, 24)
COLOR_TYPE_HAS_COLOR = 2  # Bits of the color type.
COLOR_TYPE_HAS_ALPHA = 4
LIBPNG_MAX_SIDE = 1_000_000
PIXEL_CHUNK_KINDS = frozenset((b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND"))
DISPOSAL_METHODS: tuple[DisposalMethod, ...] = ("none", "background", "previous")  # By dispose op.
BLEND_OP_OVER = 1
DEFAULT_DELAY_DENOMINATOR = 100  # Replaces a denominator of 0.

type CompressedData = list[bytes | memoryview]  # Consecutive parts of one zlib stream.


class _ParsedFile(NamedTuple):
    """The chunks that determine the pixels."""

    width: int
    height: int
    bodies: ChunkBodies
    default_image: CompressedData
    animation_frames: list[tuple[tuple[int, ...], CompressedData]]  # The fcTL fields and the data of each frame.
    plain_data: bytes | None  # The file, if it has only pixel chunks and so needs no rebuilding for libpng.


def decode_png(data: bytes, options: DecodeOptions) -> DecodedImage:
    """Parse a PNG or APNG file. Raise ValueError if it is damaged."""
    check_pixel_count(int.from_bytes(data[WIDTH_FIELD]) * int.from_bytes(data[HEIGHT_FIELD]), options.max_pixels)
    chunks, trailer = split_file(data)
    bodies = dict(reversed(chunks))
    width, height, bit_depth, color_type = _parse_header(bodies)
    animation_frames = _collect_animation_frames(chunks) if b"acTL" in bodies else []
    parsed = _ParsedFile(
        width=width,
        height=height,
        bodies=bodies,
        default_image=[body for kind, body in chunks if kind == b"IDAT"],
        animation_frames=animation_frames,
        plain_data=data if bodies.keys() <= PIXEL_CHUNK_KINDS else None,
    )
    is_grayscale = not color_type & COLOR_TYPE_HAS_COLOR
    frame_count, loop_count = _parse_animation_control(parsed)
    kind: SampleKind = "display"
    if bit_depth == 16 and not animation_frames:
        kind = "measured" if is_grayscale else "deep"
    return DecodedImage(
        width=width,
        height=height,
        iterate_frames=partial(_iterate_frames, parsed),
        frame_count=frame_count,
        loop_count=loop_count,
        metadata=read_metadata(chunks),
        icc_profile=read_icc_profile(bodies),
        kind=kind,
        is_grayscale=is_grayscale,
        has_alpha=bool(color_type & COLOR_TYPE_HAS_ALPHA) or b"tRNS" in bodies,
        is_converted=bit_depth == 16 and bool(animation_frames),  # Frames are composited at 8 bits.
        extra_content=_describe_extra_content(chunks, trailer),
        load_indexed=partial(_load_indexed, parsed) if color_type == COLOR_TYPE_INDEXED else None,
    )


def decode_png_samples(data: bytes) -> Array:
    """Decode a still PNG to (height, width, channels) of 8 or 16 bits, with PLTE and tRNS applied."""
    if max(int.from_bytes(data[WIDTH_FIELD]), int.from_bytes(data[HEIGHT_FIELD])) > LIBPNG_MAX_SIDE:
        return pillow.read_samples(pillow.open_image(pillow.load_plugin("Png"), data, sys.maxsize))
    return np.atleast_3d(imagecodecs.png_decode(data))


def _parse_header(bodies: ChunkBodies) -> tuple[int, int, int, int]:
    """Return the width, height, bit depth and color type, after checking that the critical chunks are present."""
    width, height, bit_depth, color_type, compression, filtering, _ = IMAGE_HEADER.unpack(bodies.get(b"IHDR", b""))
    if b"IDAT" not in bodies:
        raise ValueError("the IDAT chunk is missing")
    if width == 0 or height == 0 or compression != 0 or filtering != 0:
        raise ValueError(f"invalid IHDR chunk: size {width}x{height}, compression={compression}, filter={filtering}")
    if color_type == COLOR_TYPE_INDEXED and b"PLTE" not in bodies:
        raise ValueError("the PLTE chunk is missing")
    return width, height, bit_depth, color_type


def _collect_animation_frames(chunks: list[Chunk]) -> list[tuple[tuple[int, ...], CompressedData]]:
    """Return each frame's fcTL fields and data. A default image that precedes the first fcTL is not a frame."""
    frames: list[tuple[tuple[int, ...], CompressedData]] = []
    compressed_data: CompressedData = []
    for kind, body in chunks:
        if kind == b"fcTL":
            compressed_data = []
            frames.append((FRAME_CONTROL.unpack(body), compressed_data))
        elif kind == b"IDAT":
            compressed_data.append(body)
        elif kind == b"fdAT":
            compressed_data.append(body[4:])  # After the sequence number.
    return frames


def _parse_animation_control(parsed: _ParsedFile) -> tuple[int, int]:
    """Return the frame count and the loop count."""
    frame_count = len(parsed.animation_frames)
    if frame_count == 0:
        return 1, 0
    control = parsed.bodies[b"acTL"]
    declared_count = int.from_bytes(control[:4])
    if frame_count < declared_count:
        raise ValueError(f"only {frame_count} of {declared_count} frames are present")
    return frame_count, int.from_bytes(control[4:8])


def has_separate_default_image(chunks: list[Chunk]) -> bool:
    """Return whether an APNG has a default image that is not one of its frames."""
    kinds = [chunk.kind for chunk in chunks]
    return b"acTL" in kinds and b"fcTL" in kinds and kinds.index(b"IDAT") < kinds.index(b"fcTL")


def _describe_extra_content(chunks: list[Chunk], trailer: bytes) -> str:
    description = describe_payloads(find_chunk_payloads(chunks, trailer))
    if not description and has_separate_default_image(chunks):
        return "a default image beside its frames"
    return description


def _iterate_frames(parsed: _ParsedFile) -> Iterator[DecodedFrame]:
    if parsed.animation_frames:
        return composite_frames(parsed.width, parsed.height, _iterate_subframes(parsed), len(parsed.animation_frames))
    data = parsed.plain_data or _build_still(parsed.bodies, parsed.width, parsed.height, parsed.default_image)
    return iter([DecodedFrame(decode_png_samples(data))])


def _iterate_subframes(parsed: _ParsedFile) -> Iterator[Subframe]:
    for control, compressed_data in parsed.animation_frames:
        _, width, height, left, top, delay_numerator, delay_denominator, dispose_op, blend_op = control
        if left + width > parsed.width or top + height > parsed.height or width == 0 or height == 0:
            raise ValueError(f"a {width}x{height} frame at ({left}, {top}) is empty or lies outside the canvas")
        yield Subframe(
            pixels=convert_to_pixels(decode_png_samples(_build_still(parsed.bodies, width, height, compressed_data))),
            left=left,
            top=top,
            duration=1000 * delay_numerator / (delay_denominator or DEFAULT_DELAY_DENOMINATOR),
            is_blended=blend_op == BLEND_OP_OVER,
            disposal_method=DISPOSAL_METHODS[dispose_op],
        )


def _build_still(bodies: ChunkBodies, width: int, height: int, compressed_data: CompressedData) -> bytes:
    """Return a PNG of one frame without ancillary chunks, which libpng could reject or apply."""
    header = Chunk(b"IHDR", struct.pack(">II", width, height) + bytes(bodies[b"IHDR"][8:]))
    palette_chunks = [Chunk(kind, bodies[kind]) for kind in (b"PLTE", b"tRNS") if kind in bodies]
    data_chunks = [Chunk(b"IDAT", body) for body in compressed_data]
    return join_chunks([header, *palette_chunks, *data_chunks, END_CHUNK])


def _load_indexed(parsed: _ParsedFile) -> tuple[Array, Array]:
    """Return (frames, height, width) indices and the packed color table."""
    rgb = np.frombuffer(parsed.bodies[b"PLTE"], np.uint8).reshape(-1, 3)
    color_count = len(rgb)
    alpha_bytes = bytes(parsed.bodies.get(b"tRNS", b"")).ljust(color_count, b"\xff")
    alpha = np.frombuffer(alpha_bytes[:color_count], np.uint8)
    # libpng always applies the palette, so substitute one in which each entry's gray level is its index.
    identity_palette = np.arange(color_count, dtype=np.uint8).repeat(3).tobytes()
    identity_file = parsed._replace(bodies={**parsed.bodies, b"PLTE": identity_palette}, plain_data=None)
    indices = np.empty((max(len(parsed.animation_frames), 1), parsed.height, parsed.width), np.uint8)
    for frame_indices, frame in zip(indices, _iterate_frames(identity_file), strict=True):
        frame_indices[:] = frame.samples[..., 0]
    return indices, pack_rgba(np.column_stack([rgb, alpha]))
