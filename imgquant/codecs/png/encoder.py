"""Encode PNG and APNG files."""

import imagecodecs
import numpy as np

from imgquant.arrays import Array
from imgquant.codecs.interface import EncodeOptions
from imgquant.codecs.png.chunks import COLOR_TYPE_INDEXED, END_CHUNK, IMAGE_HEADER, Chunk, join_chunks, split_chunks
from imgquant.codecs.png.metadata import build_metadata_chunks, build_profile_chunks
from imgquant.codecs.png.scanlines import compress_indices, select_row_layout
from imgquant.color import unpack_rgba
from imgquant.core.effort import EffortPreset
from imgquant.core.image import Metadata
from imgquant.core.indexed_image import IndexedImage, get_index_bit_depth
lazy from imgquant.codecs.png.animation import add_skip_entry, encode_animation_chunks
lazy from imgquant.codecs.png.recompression import recompress_png

MAX_RECOMPRESSED_PHOTO_BYTES = 20_000  # oxipng gains nothing on a larger photo whose indices were searched for deflate.
SAMPLES_DEFLATE_LEVEL = 2


def encode_png(image: IndexedImage, options: EncodeOptions) -> bytes:
    """Encode an indexed image as PNG, or as APNG if it has several frames."""
    if len(image.indices) > 1:
        return _encode_animation(image, options.effort)
    data = _encode_still(image, options.effort)
    is_large_photo = image.is_dithered_photo and len(data) > MAX_RECOMPRESSED_PHOTO_BYTES
    if options.effort.encoder.runs_oxipng and not is_large_photo:
        return recompress_png(data, options.effort, preserve_samples=image.has_fixed_palette)
    return data


def encode_png_samples(samples: Array, metadata: Metadata) -> bytes:
    """Encode samples as a PNG without a palette, at a fast deflate level.

    Parameters
    ----------
    samples : ndarray of uint8 or uint16, of shape (height, width) or (height, width, channels)
        Gray, gray with alpha, RGB or RGBA.
    metadata : Metadata
        The color profile, resolution, texts and unapplied orientation to store.

    Returns
    -------
    bytes
        The file.
    """
    row_filter = imagecodecs.PNG.FILTER.UP if samples.ndim == 3 else imagecodecs.PNG.FILTER.NONE
    data = imagecodecs.png_encode(np.ascontiguousarray(samples), level=SAMPLES_DEFLATE_LEVEL, filter=row_filter)
    header_chunk, *pixel_chunks, _ = split_chunks(bytes(data))
    return assemble_file([header_chunk], pixel_chunks, metadata)


def _encode_still(image: IndexedImage, effort: EffortPreset) -> bytes:
    indices = image.indices[0]
    has_fixed_depth = image.has_fixed_palette and not image.allows_byte_indices
    bit_depth, row_filter = select_row_layout(indices, get_index_bit_depth(len(image.colors)), has_fixed_depth)
    stream = compress_indices(indices, bit_depth, row_filter, effort.encoder, indices.size)
    header_chunks = _build_header_chunks(image, image.colors, bit_depth)
    return assemble_file(header_chunks, [Chunk(b"IDAT", stream)], image.metadata)


def _encode_animation(image: IndexedImage, effort: EffortPreset) -> bytes:
    bit_depth = get_index_bit_depth(len(image.colors))
    colors = add_skip_entry(image, bit_depth)
    pixel_chunks = encode_animation_chunks(image, colors, bit_depth, effort.encoder)
    return assemble_file(_build_header_chunks(image, colors, bit_depth), pixel_chunks, image.metadata)


def _build_header_chunks(image: IndexedImage, colors: Array, bit_depth: int) -> list[Chunk]:
    """Return IHDR, PLTE and, if any color is translucent, tRNS."""
    _, height, width = image.indices.shape
    rgba = unpack_rgba(colors)
    chunks = [
        Chunk(b"IHDR", IMAGE_HEADER.pack(width, height, bit_depth, COLOR_TYPE_INDEXED, 0, 0, 0)),
        Chunk(b"PLTE", rgba[:, :3].tobytes()),
    ]
    alpha = rgba[:, 3].tobytes().rstrip(b"\xff")  # Entries after the end of tRNS are opaque.
    if alpha:
        chunks.append(Chunk(b"tRNS", alpha))
    return chunks


def assemble_file(header_chunks: list[Chunk], pixel_chunks: list[Chunk], metadata: Metadata) -> bytes:
    """Return a file with `metadata`. `header_chunks` starts with IHDR, which the color profile must follow."""
    image_header, *palette_chunks = header_chunks
    header_chunks = [image_header, *build_profile_chunks(metadata.icc_profile), *palette_chunks]
    leading_chunks, trailing_chunks = build_metadata_chunks(metadata)
    return join_chunks([*header_chunks, *leading_chunks, *pixel_chunks, *trailing_chunks, END_CHUNK])
