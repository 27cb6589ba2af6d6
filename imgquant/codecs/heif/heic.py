"""Decode and encode HEIC through the optional pillow-heif plug-in."""

from importlib import import_module

from imgquant.codecs import pillow
from imgquant.codecs.heif.payloads import find_heif_payloads
from imgquant.codecs.interface import DecodedImage, DecodeOptions, LossyOptions
from imgquant.codecs.payloads import describe_payloads
from imgquant.codecs.profiles import build_code_point_profile
from imgquant.color import OPAQUE
from imgquant.core.image import Image
from imgquant.errors import InputError, TargetError


def decode_heic(data: bytes, options: DecodeOptions) -> DecodedImage:
    """Parse the primary image of a HEIC file."""
    image = pillow.open_image(_load_heif_plugin(), data, options.max_pixels)
    icc_profile = image.info.get("icc_profile")
    code_points = image.info.get("nclx_profile")
    if code_points and not icc_profile:
        icc_profile = build_code_point_profile(code_points["color_primaries"], code_points["transfer_characteristics"])
    decoded = pillow.decode_primary_page(image, icc_profile)
    extra_content = describe_payloads(find_heif_payloads(data)) or decoded.extra_content
    return decoded._replace(is_lossy=True, extra_content=extra_content)


def encode_heic(image: Image, options: LossyOptions) -> bytes:
    """Encode a still image at the library's default speed. Raise TargetError for animation or transparency."""
    if image.frame_count > 1:  # The library would drop the timing.
        raise TargetError(f"an animation of {image.frame_count} frames is not written as HEIF; use GIF, PNG or WebP")
    if image.get_first_pixels().min() < OPAQUE:  # The library codes alpha with loss, which veils transparent areas.
        raise TargetError("transparency is not written as HEIF; use --format avif or --format webp")
    return pillow.save_lossy(
        image, _load_heif_plugin(), options.encoder_quality, subsampling=options.chroma_subsampling
    )


def _load_heif_plugin() -> str:
    """Register pillow-heif and return its format identifier. Raise InputError if it is not installed."""
    try:
        pillow_heif = import_module("pillow_heif")
    except ImportError:
        raise InputError("HEIC requires the heic extra; run: pip install 'imgquant[heic]'") from None
    pillow_heif.register_heif_opener()
    return "HEIF"
