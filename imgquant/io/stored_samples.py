"""The samples of an image as its file stores them, for conversions that must change no value."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from imgquant.arrays import Array
from imgquant.codecs.interface import DecodedImage
from imgquant.codecs.samples import RGBA_CHANNELS
from imgquant.color import MIN_VISIBLE
from imgquant.core.image import Image, StoredSamples
from imgquant.errors import InputError
from imgquant.io.decoding_errors import translate_decoding_errors
from imgquant.io.metadata import resolve_metadata
from imgquant.io.orientation import apply_orientation
lazy from imgquant.codecs.icc import get_profile_color_space

STORED_DATA_TYPES = (np.uint8, np.uint16)
CHANNEL_COUNTS_WITH_ALPHA = (2, 4)


def load_stored_samples(decode: Callable[[], DecodedImage], path: str | None) -> StoredSamples:
    """Decode an image again, and apply only its orientation. Errors are prefixed with `path`."""
    with translate_decoding_errors(path):
        decoded = decode()
        orientation, metadata = resolve_metadata(decoded)
        frames = list(decoded.iterate_frames())
        samples = np.stack([apply_orientation(np.asarray(frame.samples), orientation) for frame in frames])
        if samples.dtype not in STORED_DATA_TYPES or samples.shape[3] > RGBA_CHANNELS:
            raise InputError(
                f"{samples.shape[3]} bands of dtype={samples.dtype} cannot be stored losslessly; "
                "use grey, RGB or RGBA of 8 or 16 bits"
            )
    color_space = get_profile_color_space(decoded.icc_profile)
    if color_space == "gray" and not decoded.is_grayscale:
        color_space = None
    samples = _select_channels(samples, is_grayscale=decoded.is_grayscale and color_space != "rgb")
    return StoredSamples(
        samples=_normalize_levels(samples, decoded),
        durations=tuple(frame.duration for frame in frames),
        metadata=replace(metadata, icc_profile=decoded.icc_profile if color_space else None),
        is_exact=not decoded.is_converted and decoded.white_level in (None, np.iinfo(samples.dtype).max),
    )


def has_hidden_colors(image: Image) -> bool:
    """Return whether the source of a loaded image stores a nonzero color under alpha 0.

    The source is decoded again only if the image has a transparent pixel.
    """
    if image.load_stored_samples is None:
        return False
    if all(frame.pixels.min() >= MIN_VISIBLE for frame in image.iterate_frames()):
        return False
    samples = image.load_stored_samples().samples
    return any(frame[frame[..., -1] == 0].any() for frame in samples)


def _select_channels(samples: Array, is_grayscale: bool) -> Array:
    """Return one gray channel or three color channels, followed by alpha unless it is opaque everywhere."""
    channel_count = samples.shape[3]
    channels = [0]
    if not is_grayscale:
        channels += [1, 2] if channel_count >= 3 else [0, 0]
    if channel_count in CHANNEL_COUNTS_WITH_ALPHA and samples[..., -1].min() < np.iinfo(samples.dtype).max:
        channels.append(channel_count - 1)
    return samples if channels == list(range(channel_count)) else samples.take(channels, axis=3)


def _normalize_levels(samples: Array, decoded: DecodedImage) -> Array:
    """Return samples in which 0 is black and the maximum of the data type is white."""
    max_value = np.iinfo(samples.dtype).max
    if decoded.white_level and decoded.white_level < max_value:
        samples = np.rint(samples * np.float32(max_value / decoded.white_level)).astype(samples.dtype)
    if decoded.is_white_zero:
        samples[..., 0] = max_value - samples[..., 0]
    return samples
