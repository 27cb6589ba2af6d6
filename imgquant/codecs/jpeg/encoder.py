"""Encode JPEG: with jpegli where chroma is subsampled, which is all that its binding offers, and else with Pillow."""

import io

import numpy as np
lazy import PIL.Image
lazy import pyjpegli

from imgquant.codecs import pillow
from imgquant.codecs.interface import LossyOptions
from imgquant.codecs.jpeg.metadata import build_metadata_segments
from imgquant.codecs.jpeg.optimizer import transcode_jpeg
from imgquant.codecs.jpeg.segments import APP0, join_segments, split_segments
from imgquant.color import OPAQUE, unpack_rgba
from imgquant.core.image import Image
from imgquant.errors import OutputError

MIN_ENCODER_QUALITY = 1


def encode_jpeg(image: Image, options: LossyOptions) -> bytes:
    """Encode a still, opaque image; raise OutputError for any other."""
    pixels = image.get_first_pixels()
    if image.frame_count > 1:
        raise OutputError(f"JPEG cannot store an animation of {image.frame_count} frames; use GIF, PNG or WebP")
    if pixels.min() < OPAQUE:
        raise OutputError("JPEG cannot store transparency; choose another format, or add --background")
    rgb = np.ascontiguousarray(unpack_rgba(pixels)[..., :3])
    quality = max(options.encoder_quality, MIN_ENCODER_QUALITY)
    if options.chroma_subsampling == "4:2:0":
        data = pyjpegli.encode(rgb.data.cast("B"), image.width, image.height, quality)
    else:
        file = io.BytesIO()
        format_id = pillow.load_plugin("Jpeg")
        PIL.Image.fromarray(rgb).save(file, format_id, quality=quality, subsampling=options.chroma_subsampling)
        data = file.getvalue()
    segments, _ = split_segments(transcode_jpeg(data))
    coding_segments = [segment for segment in segments if segment.marker != APP0]
    return join_segments([*build_metadata_segments(image.metadata), *coding_segments])
