"""Encode samples exactly, as a PNG or APNG without a palette."""

import struct

import numpy as np

from imgquant.arrays import Array
from imgquant.codecs.animation import find_changed_box
from imgquant.codecs.png.animation import BLEND_OP_SOURCE, EncodedSubframe, build_frame_chunks
from imgquant.codecs.png.chunks import Chunk, split_chunks
from imgquant.codecs.png.encoder import assemble_file, encode_png_samples
from imgquant.codecs.png.recompression import recompress_png
from imgquant.core.effort import EffortPreset
from imgquant.core.image import Metadata, StoredSamples
from imgquant.parallel import thread_map


def encode_lossless_png(stored: StoredSamples, effort: EffortPreset) -> bytes:
    """Encode 8-bit or 16-bit samples, including the colors under alpha 0."""
    if len(stored.samples) > 1:
        data = _encode_animation(stored)
    else:
        data = encode_png_samples(stored.samples[0], stored.metadata)
    # At 16 bits, a reduction would change the values that a reader gets, even where it is reversible.
    return recompress_png(data, effort, preserve_samples=stored.samples.dtype != np.uint8)


def _encode_animation(stored: StoredSamples) -> bytes:
    """Encode each frame as a replacement of the rectangle that changed."""
    samples = stored.samples

    def encode_subframe(frame_index: int) -> tuple[Chunk, EncodedSubframe]:
        box = find_changed_box(samples, frame_index)
        header_chunk, stream = _compress_samples(samples[frame_index][box])
        return header_chunk, EncodedSubframe(box, BLEND_OP_SOURCE, stream)

    header_chunks, subframes = zip(*thread_map(encode_subframe, range(len(samples))), strict=True)
    chunks = [Chunk(b"acTL", struct.pack(">II", len(samples), stored.metadata.loop_count))]
    for frame_index, subframe in enumerate(subframes):
        chunks += build_frame_chunks(subframe, frame_index, stored.durations[frame_index])
    return assemble_file([header_chunks[0]], chunks, stored.metadata)


def _compress_samples(samples: Array) -> tuple[Chunk, bytes]:
    """Return the IHDR chunk and the zlib stream of (height, width, channels) samples."""
    header_chunk, *chunks = split_chunks(encode_png_samples(samples, Metadata()))
    return header_chunk, b"".join(body for kind, body in chunks if kind == b"IDAT")
