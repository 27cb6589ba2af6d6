"""Classify stored samples of any depth, and pack them into 8-bit RGBA pixels."""

import numpy as np

from imgquant._kernels import pixels as kernel
from imgquant.arrays import STRIP_PIXELS, Array
from imgquant.codecs.interface import SampleKind
from imgquant.color import pack_rgba
from imgquant.errors import InputError
from imgquant.parallel import thread_map
from imgquant.tiling import split_rows

RGBA_CHANNELS = 4
RGB_MASK = 0x00FFFFFF  # The color bits of a packed pixel.
RANGE_TOLERANCE = 0.002  # Half an 8-bit level, for rounding in float images.
MIN_BINARY_ALPHA_FRACTION = 0.5  # At least this fraction of a true alpha channel is fully transparent or opaque.
ALPHA_TEST_ROWS = 500


def scale_to_unit_range(samples: Array, white_level: int | None = None) -> Array:
    """Scale samples to float32 from 0 to 1.

    Parameters
    ----------
    samples : ndarray
        Booleans, unsigned integers of 8 or 16 bits, or floats from 0 to 1, in any shape.
    white_level : int, optional
        The integer value of white. The default is the maximum of the data type.

    Returns
    -------
    ndarray of float32
        The scaled samples, in the same shape.

    Raises
    ------
    InputError
        If the data type has no defined white level, or a sample is NaN or out of range.
    """
    dtype = samples.dtype
    if dtype.kind == "i" or (dtype.kind == "u" and dtype.itemsize > 2):
        raise InputError(f"dtype={dtype} has no defined white level; use uint8, uint16, or floats from 0 to 1")
    max_value = 1 if dtype.kind in "fb" else white_level or np.iinfo(dtype).max
    low = float(samples.min())
    high = float(samples.max())
    if not (low >= -RANGE_TOLERANCE and high <= max_value + RANGE_TOLERANCE):  # Negated, so that NaN fails.
        raise InputError(f"samples range from {low:g} to {high:g}; scale them to the range 0 to {max_value}")
    return samples.astype(np.float32) / np.float32(max_value)


def convert_to_pixels(samples: Array, white_level: int | None = None) -> Array:
    """Pack gray or RGB samples, with or without alpha, into 8-bit RGBA pixels.

    Parameters
    ----------
    samples : ndarray of shape (height, width, channels)
        From 1 to 4 channels, of a type that `scale_to_unit_range` accepts.
    white_level : int, optional
        The integer value of white. The default is the maximum of the data type.

    Returns
    -------
    ndarray of uint32, of shape (height, width)
        Packed pixels. For contiguous 8-bit RGBA this is a view of `samples`.

    Raises
    ------
    InputError
        If there are more than 4 channels, or the samples cannot be scaled.
    """
    channel_count = samples.shape[2]
    if channel_count > RGBA_CHANNELS:
        raise InputError(f"the image has {channel_count} bands, which only `segment` reads; use grey, RGB or RGBA")
    if samples.dtype == np.uint8 and channel_count == RGBA_CHANNELS:
        return pack_rgba(samples)
    pixels = np.empty(samples.shape[:2], np.uint32)

    def pack_strip(rows: slice) -> None:
        strip = samples[rows]
        if strip.dtype != np.uint8:
            strip = np.clip(scale_to_unit_range(strip, white_level) * 255 + 0.5, 0, 255).astype(np.uint8)
        if channel_count == RGBA_CHANNELS:
            pixels[rows] = pack_rgba(strip)
        else:
            kernel.pack_samples(np.ascontiguousarray(strip), pixels[rows])

    thread_map(pack_strip, split_rows(pixels.shape, STRIP_PIXELS))
    return pixels


def is_last_channel_alpha(samples: Array) -> bool:
    """Estimate whether the last channel is alpha, and not a band such as the near infrared of an aerial photo."""
    row_step = 1 + len(samples) // ALPHA_TEST_ROWS
    channel = np.asarray(samples[::row_step, :, -1])
    max_value = 1 if channel.dtype.kind in "fb" else np.iinfo(channel.dtype).max
    is_opaque = channel == max_value
    return bool(is_opaque.any() and np.mean(is_opaque | (channel == 0)) >= MIN_BINARY_ALPHA_FRACTION)


def classify_samples(samples: Array, *, is_grayscale: bool, is_rgb: bool) -> SampleKind:
    """Return what the samples represent, from their data type and range and the meaning of their bands."""
    dtype = samples.dtype
    if (is_grayscale or is_rgb) and dtype.kind in "ub" and dtype.itemsize == 1:
        return "display"
    if not is_rgb:
        return "measured"
    if dtype.kind == "f" and -RANGE_TOLERANCE <= samples.min() <= samples.max() <= 1 + RANGE_TOLERANCE:
        return "deep"
    return "deep" if dtype.kind == "u" and dtype.itemsize == 2 else "measured"


def zero_transparent_samples(samples: Array) -> bool:
    """Zero the samples under alpha 0 in place, unless they are one constant color. Return whether any changed."""
    is_transparent = samples[..., -1] == 0
    transparent_samples = samples[is_transparent]
    if not transparent_samples.any() or (transparent_samples == transparent_samples[0]).all():
        return False
    samples[is_transparent] = 0
    return True
