"""Decode WebP through Pillow."""

from functools import partial

from imgquant.codecs import pillow
from imgquant.codecs.interface import DecodedImage, DecodeOptions
from imgquant.codecs.payloads import describe_payloads
from imgquant.codecs.webp.chunks import (
    CHUNK_HEADER_SIZE,
    FILE_HEADER_SIZE,
    FRAME_HEADER_SIZE,
    HAS_ALPHA,
    Chunk,
    split_chunks,
)
from imgquant.codecs.webp.metadata import find_webp_payloads

VP8X_FLAGS_OFFSET = FILE_HEADER_SIZE + CHUNK_HEADER_SIZE


def decode_webp(data: bytes, options: DecodeOptions) -> DecodedImage:
    """Parse a still or animated WebP file."""
    format_id = pillow.load_plugin("WebP")
    image = pillow.open_image(format_id, data, options.max_pixels)
    decoded = pillow.decode_current_frame(image, image.info.get("icc_profile"))
    decoded = decoded._replace(
        metadata=decoded.metadata._replace(is_orientation_ignored=True),
        is_lossy=any(map(_is_lossy_chunk, split_chunks(data))),
        extra_content=describe_payloads(find_webp_payloads(data)),
    )
    frame_count = pillow.get_frame_count(image)
    if frame_count <= 1:
        return decoded
    return decoded._replace(
        iterate_frames=partial(pillow.iterate_animation_frames, format_id, _set_alpha_flag(data), options.max_pixels),
        frame_count=frame_count,
        loop_count=image.info.get("loop", 0),
    )


def _is_lossy_chunk(chunk: Chunk) -> bool:
    if chunk.kind == b"ANMF":
        return not chunk.body.startswith(b"VP8L", FRAME_HEADER_SIZE)
    return chunk.kind == b"VP8 "


def _set_alpha_flag(data: bytes) -> bytes:
    """Declare alpha in an animation's header, because the canvas is transparent wherever no frame covers it."""
    flags = data[VP8X_FLAGS_OFFSET] | HAS_ALPHA
    return data[:VP8X_FLAGS_OFFSET] + bytes([flags]) + data[VP8X_FLAGS_OFFSET + 1 :]
