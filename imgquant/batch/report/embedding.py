"""Encode an image for the report as a data URL: exactly if that fits a size limit, and otherwise as a preview."""

import base64
import io
from typing import NamedTuple

import PIL.Image

from imgquant.arrays import Array
from imgquant.codecs.metadata_filter import strip_metadata
from imgquant.codecs.registry import CODECS
from imgquant.color import unpack_rgba
from imgquant.core.image import MAX_COLORS, Image
from imgquant.errors import InputError
from imgquant.features.histogram import find_distinct_colors

WEBP_MAX_SIDE = 16383
WEBP_QUALITY = 80
WEBP_FASTEST_METHOD = 0


class EmbeddedImage(NamedTuple):
    """An image file in a format that browsers display."""

    data: bytes
    format: str
    is_exact: bool  # It has all frames and pixels of the image.

    def to_data_url(self) -> str:
        """Return the file as a data URL."""
        return f"data:image/{self.format};base64,{base64.b64encode(self.data).decode()}"


def has_displayable_file(image: Image) -> bool:
    """Return whether a browser displays the pixels of `image` for the file content `image.data`."""
    if image.format is None or not image.data or image.kind == "measured":
        return False
    return CODECS[image.format].is_shown_by_browsers


def embed_image(image: Image, max_bytes: int, max_side: int) -> EmbeddedImage:
    """Encode an image as accurately as the limits allow.

    Parameters
    ----------
    image : Image
        Its color profile is kept.
    max_bytes : int
        The maximum size of an exact copy.
    max_side : int
        The maximum width and height of a preview, in pixels.

    Returns
    -------
    EmbeddedImage
        The image's own file, or else its first frame in lossless coding, or else a preview of that frame.
    """
    return _copy_file(image, max_bytes) or _encode_losslessly(image, max_bytes) or encode_preview(image, max_side)


def encode_preview(image: Image, max_side: int) -> EmbeddedImage:
    """Encode the first frame in lossy coding, reduced to at most `max_side` pixels in width and height."""
    scale = min(max_side / max(image.width, image.height), 1)
    size = (max(round(image.width * scale), 1), max(round(image.height * scale), 1))
    preview = PIL.Image.fromarray(unpack_rgba(image.get_first_pixels())).resize(size, PIL.Image.Resampling.BOX)
    return EmbeddedImage(_encode_webp(preview, image.metadata.icc_profile, lossless=False), "webp", is_exact=False)


def _copy_file(image: Image, max_bytes: int) -> EmbeddedImage | None:
    """Return the image's file without private metadata, such as a location, which sharing the report would publish."""
    if not has_displayable_file(image) or len(image.data) > max_bytes:
        return None
    try:
        return EmbeddedImage(strip_metadata(image.data), str(image.format), is_exact=True)
    except InputError:  # The container is damaged, but the decoded pixels can still be embedded.
        return None


def _encode_losslessly(image: Image, max_bytes: int) -> EmbeddedImage | None:
    pixels = image.get_first_pixels()
    if max(pixels.shape) > WEBP_MAX_SIDE or not _may_fit_losslessly(pixels, max_bytes):
        return None
    data = _encode_webp(PIL.Image.fromarray(unpack_rgba(pixels)), image.metadata.icc_profile, lossless=True)
    return EmbeddedImage(data, "webp", is_exact=image.frame_count == 1) if len(data) <= max_bytes else None


def _may_fit_losslessly(pixels: Array, max_bytes: int) -> bool:
    """Return whether encoding is worth its time. A photograph needs a byte or more for each pixel."""
    return pixels.size <= max_bytes or len(find_distinct_colors(pixels)) <= MAX_COLORS


def _encode_webp(image: PIL.Image.Image, icc_profile: bytes | None, *, lossless: bool) -> bytes:
    buffer = io.BytesIO()
    image.save(
        buffer, "WEBP", lossless=lossless, quality=WEBP_QUALITY, method=WEBP_FASTEST_METHOD, icc_profile=icc_profile
    )
    return buffer.getvalue()
