"""Resizing: the output geometry, and the choice of the resampling method."""

import re
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from imgquant.arrays import Array
from imgquant.core.image import Image, check_pixel_count
from imgquant.errors import OptionError
from imgquant.io.transforms.frames import map_frames
from imgquant.io.transforms.pixel_art import detect_pixel_scale
from imgquant.io.transforms.resampling import CropBox, resample_lanczos, resample_nearest

type RequestedSize = tuple[int | None, int | None]  # Width and height. None follows from the aspect ratio.

FIT_MODES = ("contain", "cover", "pad")
RESAMPLE_METHODS = ("auto", "nearest", "lanczos")
SIZE_PATTERN = r"(?i)\s*(?P<width>[1-9]\d{0,8})?\s*(?:[x\xd7]\s*(?P<height>[1-9]\d{0,8})?)?\s*"


class ResizeGeometry(NamedTuple):
    """The source region, the (width, height) to which it is resampled, and the (width, height) after padding."""

    crop_box: CropBox
    resampled_size: tuple[int, int]
    output_size: tuple[int, int]


def parse_resize(resize: object) -> RequestedSize:
    """Parse the `resize` option.

    Parameters
    ----------
    resize : int, str, tuple or list
        A width, a height or both, such as 640, "640", "x480", "640x480" or (640, 480).

    Returns
    -------
    tuple of (int or None)
        The width and height in pixels, of which at most one is None.

    Raises
    ------
    OptionError
        If `resize` has none of these forms.
    """
    text = "x".join(str(length or "") for length in resize) if isinstance(resize, tuple | list) else str(resize)
    match = re.fullmatch(SIZE_PATTERN, text)
    if not match or not any(match.groups()):
        raise OptionError(f"resize={resize!r} is not a size; give a width, a height or both, like 640, x480 or 640x480")
    width = int(match["width"]) if match["width"] else None
    height = int(match["height"]) if match["height"] else None
    return width, height


def resize_image(
    image: Image, size: RequestedSize, fit: str, max_pixels: int, *, resample: str = "auto", upscale: bool = True
) -> Image:
    """Resize every frame of an image, preserving the aspect ratio.

    Parameters
    ----------
    image : Image
        The image to resize.
    size : tuple of (int or None)
        The requested width and height in pixels, as `parse_resize` returns them.
    fit : {"contain", "cover", "pad"}
        "contain" scales the image to fit inside `size`. "pad" also centers it on a transparent canvas of that size.
        "cover" scales it to fill `size` and crops the center.
    max_pixels : int
        The largest accepted number of output pixels, over all frames.
    resample : {"auto", "nearest", "lanczos"}, default "auto"
        The resampling method. "auto" is "nearest" if the first frame is pixel art and the scale is an integer or
        the reciprocal of one, or leaves each enlarged art pixel a whole number of pixels. Otherwise it is "lanczos".
    upscale : bool, default True
        If false, the image is never enlarged. "pad" still pads it to `size`, and "cover" still crops it to the
        aspect ratio of `size`.

    Returns
    -------
    Image
        An 8-bit sRGB image, or `image` itself if the size does not change.

    Raises
    ------
    InputError
        If the output would have more than `max_pixels` pixels.
    """
    source_size = (image.width, image.height)
    scale = _compute_scale(source_size, size, fit)
    if scale > 1 and not upscale:
        size = _divide_size(size, scale) if fit == "cover" else size
        scale = Fraction(1)
    geometry = _compute_geometry(source_size, size, fit, scale)
    if geometry.resampled_size == geometry.output_size == source_size:
        return image
    output_width, output_height = geometry.output_size
    check_pixel_count(output_width * output_height * image.frame_count, max_pixels)
    resample_pixels = resample_nearest if _selects_nearest(image, scale, resample) else resample_lanczos

    def resize_frame(pixels: Array) -> Array:
        resampled = resample_pixels(pixels, geometry.resampled_size, geometry.crop_box)
        return _pad_centered(resampled, geometry.output_size)

    return replace(map_frames(image, resize_frame, geometry.output_size), kind="display")


def _compute_scale(source_size: tuple[int, int], size: RequestedSize, fit: str) -> Fraction:
    """Return the number of output pixels per source pixel, along either axis."""
    scales = [Fraction(requested, source) for requested, source in zip(size, source_size, strict=True) if requested]
    return max(scales) if fit == "cover" else min(scales)


def _divide_size(size: RequestedSize, divisor: Fraction) -> RequestedSize:
    """Divide each requested length by `divisor`, keeping it at least 1."""
    width, height = (length and max(round(length / divisor), 1) for length in size)
    return width, height


def _selects_nearest(image: Image, scale: Fraction, resample: str) -> bool:
    """Return whether one of `RESAMPLE_METHODS` means nearest-neighbor sampling for this image and scale."""
    if resample != "auto":
        return resample == "nearest"
    if scale == 1:  # The image is only cropped or padded.
        return True
    pixel_scale = detect_pixel_scale(image.get_first_pixels())
    return pixel_scale is not None and ((scale * pixel_scale).is_integer() or (1 / scale).is_integer())


def _compute_geometry(source_size: tuple[int, int], size: RequestedSize, fit: str, scale: Fraction) -> ResizeGeometry:
    """Return the crop box and the sizes for one of `FIT_MODES`."""
    source_width, source_height = source_size
    scaled_size = (max(round(source_width * scale), 1), max(round(source_height * scale), 1))
    full_box = (0, 0, source_width, source_height)
    if fit == "contain":
        return ResizeGeometry(full_box, scaled_size, scaled_size)
    output_size = (size[0] or scaled_size[0], size[1] or scaled_size[1])
    if fit == "pad":
        return ResizeGeometry(full_box, scaled_size, output_size)
    left = max(float(source_width - output_size[0] / scale), 0) / 2
    top = max(float(source_height - output_size[1] / scale), 0) / 2
    return ResizeGeometry((left, top, source_width - left, source_height - top), output_size, output_size)


def _pad_centered(pixels: Array, output_size: tuple[int, int]) -> Array:
    """Center packed pixels on a transparent canvas. An odd margin puts its extra pixel at the bottom or right."""
    output_width, output_height = output_size
    margins = (output_height - pixels.shape[0], output_width - pixels.shape[1])
    return np.pad(pixels, [(margin // 2, margin - margin // 2) for margin in margins])
