"""Optimize an existing WebP file without changing its visible pixels."""

from imgquant.codecs import pillow
from imgquant.codecs.interface import LosslessOptions, LosslessResult
from imgquant.codecs.samples import zero_transparent_samples
from imgquant.codecs.webp.chunks import join_chunks, split_chunks
from imgquant.codecs.webp.encoder import encode_lossless_chunk
from imgquant.color import pack_rgba
from imgquant.core.effort import MAX_EFFORT
from imgquant.core.image import Image


def optimize_webp_losslessly(data: bytes, image: Image, options: LosslessOptions) -> LosslessResult:
    """Zero the colors under alpha 0 in a lossless still image, unless it has at most one color there."""
    if options.keep_hidden_colors or image.is_lossy or image.frame_count > 1 or image.get_first_pixels().min() > 0:
        return LosslessResult(data)
    samples = pillow.read_samples(pillow.open_image(pillow.load_plugin("WebP"), data, image.pixel_count))
    if not zero_transparent_samples(samples):
        return LosslessResult(data)
    bitstream = encode_lossless_chunk(pack_rgba(samples), MAX_EFFORT.encoder)
    chunks = [bitstream if chunk.kind == b"VP8L" else chunk for chunk in split_chunks(data)]
    return LosslessResult(join_chunks(chunks), zeroed_transparent_pixels=True)
