"""Decoding and encoding through Pillow, for the formats that use its plug-ins."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
lazy import PIL.Image

from imgquant.arrays import STRIP_PIXELS, Array
from imgquant.codecs.exif import ALLOWED_TAGS, EXIF_PREFIX, ORIENTATION, build_exif
from imgquant.codecs.icc import ImageConverter, build_mode_converter
from imgquant.codecs.interface import DecodedFrame, DecodedImage, EmbeddedMetadata
from imgquant.color import OPAQUE, pack_rgba, unpack_rgba
from imgquant.core.image import Image, check_pixel_count
from imgquant.tiling import split_rows
lazy from imgquant.codecs.xmp import build_xmp

NON_RGB_COLOR_MODES = ("CMYK", "LAB")
HIGH_DEPTH_MODES = ("I;16", "I;16B", "I;16L", "I;16N", "I", "F")
GRAYSCALE_MODES = ("1", "L", "LA", "La", *HIGH_DEPTH_MODES)
PHOTOMETRIC_TAG = 262
PHOTOMETRIC_WHITE_IS_ZERO = 0
MAX_PILLOW_PIXEL_LIMIT = 2**29
MAX_UINT16 = 0xFFFF

_pixel_limit_lock = threading.RLock()


def load_plugin(name: str) -> str:
    """Import the plug-in ``PIL.<name>ImagePlugin`` and return its format identifier.

    Pillow would otherwise import all of its plug-ins to find one.
    """
    import_module(f"PIL.{name}ImagePlugin")
    return name.upper()


@contextmanager
def _raise_pixel_limit(pixel_count: int) -> Iterator[None]:
    """Temporarily raise Pillow's process-wide pixel limit, because `max_pixels` is checked instead."""
    with _pixel_limit_lock:
        original_limit = PIL.Image.MAX_IMAGE_PIXELS
        if original_limit:
            required_limit = min(2 * pixel_count, MAX_PILLOW_PIXEL_LIMIT)  # The AVIF plug-in allows half of the limit.
            PIL.Image.MAX_IMAGE_PIXELS = max(original_limit, required_limit)
        try:
            yield
        finally:
            PIL.Image.MAX_IMAGE_PIXELS = original_limit


def open_image(format_id: str, data: bytes, max_pixels: int) -> PIL.Image.Image:
    """Parse a file's header with the loaded plug-in for `format_id`, and check its size against `max_pixels`."""
    with _raise_pixel_limit(max_pixels):
        open_file, _ = PIL.Image.OPEN[format_id]
        image = open_file(io.BytesIO(data), "")
    check_pixel_count(image.width * image.height, max_pixels)
    return image


def decode_current_frame(image: PIL.Image.Image, icc_profile: bytes | None) -> DecodedImage:
    """Describe the current frame of a Pillow image whose color space is `icc_profile`. Pixels are read on demand."""
    convert_to_rgb = None
    notes: tuple[str, ...] = ()
    if image.mode in NON_RGB_COLOR_MODES:
        convert_to_rgb = build_mode_converter(image.mode, icc_profile)
        icc_profile = None
        if convert_to_rgb is None:
            notes = ("CMYK without a usable profile: the colours are approximate",)
    is_high_depth = image.mode in HIGH_DEPTH_MODES
    tiff_tags = getattr(image, "tag_v2", None) or {}
    return DecodedImage(
        width=image.width,
        height=image.height,
        iterate_frames=lambda: iter([DecodedFrame(read_samples(image, convert_to_rgb))]),
        metadata=_read_tiff_metadata(tiff_tags) if tiff_tags else _read_info_metadata(image.info),
        icc_profile=icc_profile,
        kind="measured" if is_high_depth else "display",
        is_grayscale=image.mode in GRAYSCALE_MODES,
        is_white_zero=is_high_depth and tiff_tags.get(PHOTOMETRIC_TAG) == PHOTOMETRIC_WHITE_IS_ZERO,
        is_converted=image.mode in (*NON_RGB_COLOR_MODES, "La", "RGBa"),
        load_indexed=partial(_read_indexed, image) if image.mode == "P" else None,
        notes=notes,
    )


def decode_primary_page(image: PIL.Image.Image, icc_profile: bytes | None) -> DecodedImage:
    """Describe the page that a file opens on, with a note if the file has other pages."""
    decoded = decode_current_frame(image, icc_profile)
    page_count = get_frame_count(image)
    if page_count <= 1:
        return decoded
    note = f"used page {image.tell() + 1} of {page_count}"
    return decoded._replace(extra_content="further pages", notes=(*decoded.notes, note))


def get_frame_count(image: PIL.Image.Image) -> int:
    """Return the number of frames or pages in the file of a Pillow image."""
    return getattr(image, "n_frames", 1)


def iterate_animation_frames(format_id: str, data: bytes, max_pixels: int) -> Iterator[DecodedFrame]:
    """Yield every frame of an animation, as the plug-in for `format_id` composites it."""
    image = open_image(format_id, data, max_pixels)
    for frame_index in range(get_frame_count(image)):
        image.seek(frame_index)
        # Reading the samples loads the frame, which sets its duration.
        yield DecodedFrame(read_samples(image), image.info.get("duration", 0))


def read_samples(image: PIL.Image.Image, convert_to_rgb: ImageConverter | None = None) -> Array:
    """Decode the current frame to a new (height, width, channels) array: 8-bit RGBA, or one band of more bits.

    `convert_to_rgb` replaces Pillow's profile-less conversion of CMYK or Lab.
    """
    pixel_count = image.width * image.height
    pixel_limit = PIL.Image.MAX_IMAGE_PIXELS
    # The lock serializes decoding, so it is taken only for an image over Pillow's limit.
    with _raise_pixel_limit(pixel_count) if pixel_limit and pixel_count > pixel_limit else nullcontext():
        image.load()
        if image.mode in HIGH_DEPTH_MODES:
            return _read_high_depth_samples(image)
        return _read_rgba_samples(image, convert_to_rgb)


def _read_high_depth_samples(image: PIL.Image.Image) -> Array:
    samples = np.asarray(image)[..., None]
    if image.mode == "I" and 0 <= samples.min() <= samples.max() <= MAX_UINT16:  # Pillow widens 16-bit PNM to int32.
        return samples.astype(np.uint16)
    return samples


def _read_rgba_samples(image: PIL.Image.Image, convert_to_rgb: ImageConverter | None) -> Array:
    """Convert by strips, so that no second full-size Pillow image is allocated."""
    rgba = np.empty((image.height, image.width, 4), np.uint8)
    for rows in split_rows((image.height, image.width), STRIP_PIXELS):
        strip = image.crop((0, rows.start, image.width, rows.stop))
        if convert_to_rgb:
            strip = convert_to_rgb(strip)
        elif strip.mode == "La":  # Pillow has no direct conversion from premultiplied gray to RGBA.
            strip = strip.convert("LA")
        rgba[rows] = np.asarray(strip.convert("RGBA"))
    return rgba


def _read_indexed(image: PIL.Image.Image) -> tuple[Array, Array]:
    """Return (1, height, width) indices and the packed color table, in which transparent entries keep their color."""
    indices = np.array(image)[None]
    color_table = np.array(image.getpalette("RGBA"), np.uint8).reshape(-1, 4)
    transparency = image.info.get("transparency")
    if isinstance(transparency, bytes):  # The alpha of each entry.
        color_table[: len(transparency), 3] = list(transparency[: len(color_table)])
    elif transparency is not None:  # The index of one entry, which may lie past the table.
        color_table[transparency : transparency + 1, 3] = 0
    return indices, pack_rgba(color_table)


def _read_info_metadata(info: dict[Any, Any]) -> EmbeddedMetadata:
    return EmbeddedMetadata(exif=info.get("exif"), xmp=info.get("xmp"), texts=dict(info), dpi=info.get("dpi"))


def _read_tiff_metadata(directory: Any) -> EmbeddedMetadata:
    """Read the allowed tags of a TIFF directory, except for the orientation, which Pillow applies on loading."""
    tags = {}
    for code in ALLOWED_TAGS - {ORIENTATION}:
        with suppress(KeyError, ValueError):  # Values are read on access, and the caller may have closed the file.
            tags[code] = directory[code]
    return EmbeddedMetadata(tiff_tags=tags)


def save_lossy(image: Image, format_id: str, encoder_quality: int, **save_options: Any) -> bytes:
    """Encode every frame and the metadata with the loaded plug-in for `format_id`, which receives `save_options`."""
    is_opaque = all(frame.pixels.min() >= OPAQUE for frame in image.iterate_frames())
    mode = "RGB" if is_opaque else "RGBA"
    pillow_images = []
    durations = []
    for frame in image.iterate_frames():
        pillow_images.append(PIL.Image.fromarray(unpack_rgba(frame.pixels)).convert(mode))
        durations.append(round(frame.duration))
    first_image, *later_images = pillow_images
    if later_images:
        save_options["save_all"] = True
        save_options["append_images"] = later_images
        save_options["duration"] = durations
        save_options["loop"] = min(image.metadata.loop_count, MAX_UINT16)
    exif = build_exif(image.metadata)
    if exif:  # pillow-heif rejects an empty block.
        save_options["exif"] = EXIF_PREFIX + exif
    if image.metadata.icc_profile:
        save_options["icc_profile"] = image.metadata.icc_profile
    file = io.BytesIO()
    first_image.save(file, format_id, quality=encoder_quality, xmp=build_xmp(image.metadata), **save_options)
    return file.getvalue()
