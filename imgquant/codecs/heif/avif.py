"""Decode and encode AVIF through Pillow."""

import re
import struct
from functools import partial

from imgquant.codecs import pillow
from imgquant.codecs.heif.boxes import read_loop_count
from imgquant.codecs.heif.payloads import find_heif_payloads
from imgquant.codecs.interface import DecodedImage, DecodeOptions, LossyOptions
from imgquant.codecs.payloads import describe_payloads
from imgquant.codecs.profiles import build_code_point_profile
from imgquant.core.image import Image
from imgquant.errors import TargetError

MAX_HEADER_BYTES = 1 << 16  # How far the color box is searched for.
ENCODER_THREADS = 2  # Fixed, so that the output does not depend on the core count.


def decode_avif(data: bytes, options: DecodeOptions) -> DecodedImage:
    """Parse a still or animated AVIF file."""
    format_id = pillow.load_plugin("Avif")
    image = pillow.open_image(format_id, data, options.max_pixels)
    icc_profile = image.info.get("icc_profile") or _read_code_point_profile(data)
    decoded = pillow.decode_current_frame(image, icc_profile)
    decoded = decoded._replace(is_lossy=True, extra_content=describe_payloads(find_heif_payloads(data)))
    frame_count = pillow.get_frame_count(image)
    if frame_count <= 1:
        return decoded
    return decoded._replace(
        iterate_frames=partial(pillow.iterate_animation_frames, format_id, data, options.max_pixels),
        frame_count=frame_count,
        loop_count=read_loop_count(data),
    )


def _read_code_point_profile(data: bytes) -> bytes | None:
    """Return the profile for the nclx color box, which Pillow does not expose."""
    match = re.search(b"colrnclx(....)", data[:MAX_HEADER_BYTES], re.DOTALL)
    if match is None:
        return None
    primaries, transfer = struct.unpack(">HH", match[1])
    return build_code_point_profile(primaries, transfer)


def encode_avif(image: Image, options: LossyOptions) -> bytes:
    """Encode a still image. Raise TargetError for an animation."""
    if image.frame_count > 1:  # The library would drop the loop count and store a timestamp.
        raise TargetError(f"an animation of {image.frame_count} frames is not written as AVIF; use GIF, PNG or WebP")
    format_id = pillow.load_plugin("Avif")
    return pillow.save_lossy(
        image,
        format_id,
        options.encoder_quality,
        subsampling=options.chroma_subsampling,
        speed=options.effort.encoder.avif_speed,
        max_threads=ENCODER_THREADS,
        advanced={"alpha:lossless": "1"},  # Lossy alpha would turn transparent areas into a faint veil.
    )
