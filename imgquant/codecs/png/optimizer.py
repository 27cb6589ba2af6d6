"""Optimize an existing PNG without changing its visible pixels."""

from imgquant.codecs.interface import MAX_REWRITE_SIZE_RATIO, LosslessOptions, LosslessResult
from imgquant.codecs.png.chunks import join_chunks, split_chunks
from imgquant.codecs.png.decoder import decode_png_samples, has_separate_default_image
from imgquant.codecs.png.encoder import encode_png_samples
from imgquant.codecs.png.recompression import recompress_png
from imgquant.codecs.samples import zero_transparent_samples
from imgquant.core.image import Image, Metadata


def optimize_png_losslessly(data: bytes, image: Image, options: LosslessOptions) -> LosslessResult:
    """Zero the colors under alpha 0 if allowed, and recompress the file if it was rewritten or `options` ask for it."""
    zeroed_data = None if options.keep_hidden_colors else _zero_transparent_pixels(data, image)
    was_zeroed = zeroed_data is not None
    data = zeroed_data or data
    if (options.recompress or was_zeroed) and not has_separate_default_image(split_chunks(data)):
        preserve_indices = image.load_indexed is not None and not options.renumber
        recompressed = recompress_png(
            data, options.effort, preserve_samples=preserve_indices or image.kind != "display"
        )
        if len(recompressed) < MAX_REWRITE_SIZE_RATIO * len(data):
            data = recompressed
    return LosslessResult(data, zeroed_transparent_pixels=was_zeroed)


def _zero_transparent_pixels(data: bytes, image: Image) -> bytes | None:
    """Return a still, non-indexed file with zeros under alpha 0, or None if it has at most one color there."""
    if image.load_indexed or image.frame_count > 1 or image.get_first_pixels().min() > 0:
        return None
    samples = decode_png_samples(data)
    if not zero_transparent_samples(samples):
        return None
    header_chunk, *pixel_chunks, _ = split_chunks(encode_png_samples(samples, Metadata()))
    _, *original_chunks = split_chunks(data)
    pixel_position = [chunk.kind for chunk in original_chunks].index(b"IDAT")
    leading_chunks = original_chunks[:pixel_position]
    trailing_chunks = [chunk for chunk in original_chunks[pixel_position:] if chunk.kind != b"IDAT"]
    return join_chunks([header_chunk, *leading_chunks, *pixel_chunks, *trailing_chunks])
