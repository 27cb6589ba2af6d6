"""Resampling of packed pixels, by nearest neighbor or by a filter with premultiplied alpha."""

from functools import cache

import numpy as np
lazy import PIL.Image

from imgquant.arrays import Array
from imgquant.color import OPAQUE, SRGB_TO_LINEAR, linear_to_srgb, pack_rgba, unpack_rgba
from imgquant.io.conversion import zero_transparent_pixels
from imgquant.parallel import thread_map

type CropBox = tuple[float, float, float, float]  # Left, top, right and bottom, in source pixels.

ALPHA_CHANNEL = 3
REDUCING_GAP = 3  # Pillow first reduces by an integer factor, while the image stays this many times the output size.
MIN_ALPHA_DIVISOR = 1e-6  # Avoids division by zero when premultiplication is undone.
MAX_LINEAR_INDEX = 65535  # One step of the table from linear light is at most 0.05 of an sRGB level.
UNIT_LEVELS = np.arange(256, dtype=np.float32) / 255


def resample_nearest(pixels: Array, size: tuple[int, int], crop_box: CropBox) -> Array:
    """Resample a region of packed pixels to (width, height), taking the source pixel under each pixel's center."""
    width, height = size
    left, top, right, bottom = crop_box
    rows = top + (np.arange(height) + 0.5) * (bottom - top) / height
    columns = left + (np.arange(width) + 0.5) * (right - left) / width
    return pixels.take(rows.astype(np.intp), axis=0).take(columns.astype(np.intp), axis=1)


def resample_lanczos(pixels: Array, size: tuple[int, int], crop_box: CropBox) -> Array:
    """Resample a region of packed pixels to (width, height) with a windowed sinc filter.

    A reduction is filtered in linear light, which preserves the mean luminance of fine detail. An enlargement
    averages no detail, so it is filtered in sRGB, where ringing is less visible. Premultiplied alpha keeps the color
    of transparent pixels out of the result.
    """
    width, height = size
    rgba = unpack_rgba(pixels)
    is_opaque = bool(pixels.min() >= OPAQUE)
    is_upscaling = width > crop_box[2] - crop_box[0]
    decoding_table = UNIT_LEVELS if is_upscaling else SRGB_TO_LINEAR
    source_alpha = None if is_opaque else rgba[..., ALPHA_CHANNEL] / np.float32(255)

    def resample_plane(plane: PIL.Image.Image) -> Array:
        if is_upscaling:
            return _resize_plane(plane, size, crop_box, PIL.Image.Resampling.LANCZOS)
        if is_opaque:
            return _reduce_without_ringing(plane, size, crop_box)
        # The ringing of Lanczos would leave a halo and isolated pixels along the alpha edges of a reduced shape.
        return _resize_plane(plane, size, crop_box, PIL.Image.Resampling.HAMMING)

    alpha = None if source_alpha is None else resample_plane(PIL.Image.fromarray(source_alpha))
    source = PIL.Image.fromarray(rgba)
    output = np.empty((height, width, 4), np.uint8)
    output[..., ALPHA_CHANNEL] = 255 if alpha is None else _quantize_plane(alpha, 255)

    def resample_channel(channel: int) -> None:
        plane = source.getchannel(channel).point(decoding_table.tolist(), "F")
        if alpha is None:
            values = resample_plane(plane)
        else:
            premultiplied = PIL.Image.fromarray(np.asarray(plane) * source_alpha)
            values = resample_plane(premultiplied) / np.maximum(alpha, MIN_ALPHA_DIVISOR)
        output[..., channel] = _quantize_plane(values, 255) if is_upscaling else _encode_srgb(values)

    thread_map(resample_channel, range(ALPHA_CHANNEL))
    return zero_transparent_pixels(pack_rgba(output))


def _resize_plane(
    plane: PIL.Image.Image, size: tuple[int, int], crop_box: CropBox, resampling: PIL.Image.Resampling
) -> Array:
    """Resample a region of a float image to an array of shape (height, width)."""
    return np.asarray(plane.resize(size, resampling, crop_box, reducing_gap=REDUCING_GAP))


def _reduce_without_ringing(plane: PIL.Image.Image, size: tuple[int, int], crop_box: CropBox) -> Array:
    """Reduce with Lanczos, and clip each value to the range of the 3x3 area averages around it.

    In linear light, the undershoot beside a bright shape exceeds the value of a dark background, and would draw a
    black outline. An area average never leaves the range of the source values.
    """
    sharp = _resize_plane(plane, size, crop_box, PIL.Image.Resampling.LANCZOS)
    averages = np.pad(_resize_plane(plane, size, crop_box, PIL.Image.Resampling.BOX), 1, mode="edge")
    return np.clip(sharp, _filter_3x3(averages, np.minimum), _filter_3x3(averages, np.maximum))


def _filter_3x3(padded: Array, combine: np.ufunc) -> Array:
    """Reduce each 3x3 window of an (h + 2, w + 2) array with a binary function, giving (h, w)."""
    columns = combine(combine(padded[:-2], padded[1:-1]), padded[2:])
    return np.asarray(combine(combine(columns[:, :-2], columns[:, 1:-1]), columns[:, 2:]))


def _quantize_plane(values: Array, max_level: int) -> Array:
    """Round values, clipped to the range 0 to 1, to uint16 levels from 0 to `max_level`."""
    return np.rint(np.clip(values, 0, 1) * max_level).astype(np.uint16)


def _encode_srgb(linear: Array) -> Array:
    """Convert linear light to 8-bit sRGB levels."""
    return _build_encoding_table().take(_quantize_plane(linear, MAX_LINEAR_INDEX))


@cache
def _build_encoding_table() -> Array:
    """Return the 8-bit sRGB level of each linear value from 0 to `MAX_LINEAR_INDEX`."""
    return np.rint(255 * linear_to_srgb(np.arange(MAX_LINEAR_INDEX + 1) / MAX_LINEAR_INDEX)).astype(np.uint8)
