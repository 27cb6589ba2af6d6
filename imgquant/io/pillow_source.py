"""Pillow images as image sources."""

lazy import PIL.Image

from imgquant.codecs.interface import DecodedImage
from imgquant.codecs.pillow import decode_current_frame
from imgquant.codecs.profiles import build_gamma_profile
from imgquant.codecs.registry import detect_format

TILELESS_PILLOW_FORMATS = ("WEBP", "AVIF")  # Their plug-ins set no tiles on opening.


def read_unloaded_file(image: PIL.Image.Image) -> bytes | None:
    """Return the file of an image that is as `PIL.Image.open` left it, or None if it may have been modified.

    The file has all the frames and all the metadata, which the Pillow image does not expose.
    """
    file = getattr(image, "fp", None)
    is_unloaded = bool(getattr(image, "tile", None)) or image.format in TILELESS_PILLOW_FORMATS
    is_drafted = bool(getattr(image, "decoderconfig", None))
    if not file or not is_unloaded or is_drafted or image.tell() != 0:
        return None
    original_position = file.tell()
    file.seek(0)
    data = file.read()
    file.seek(original_position)
    expected_format = "jpeg" if image.format == "MPO" else str(image.format).lower()
    return data if detect_format(data) == expected_format else None


def decode_pillow_image(image: PIL.Image.Image) -> DecodedImage:
    """Describe the current frame of a caller's image, without seeking in it."""
    icc_profile = image.info.get("icc_profile")
    if not icc_profile and "srgb" not in image.info:
        icc_profile = build_gamma_profile(image.info.get("gamma"), image.info.get("chromaticity"))
    decoded = decode_current_frame(image, icc_profile)
    # `is_animated` seeks in a GIF, which would discard the caller's edits.
    if image.tell() != 0 or image.format == "GIF" or getattr(image, "is_animated", False):
        return decoded._replace(notes=(f"used page {image.tell() + 1}", *decoded.notes))
    return decoded
