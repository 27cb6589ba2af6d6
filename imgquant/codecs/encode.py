"""Encode an image in a format that is chosen by name."""

from dataclasses import replace

from imgquant.codecs.interface import EncodedFrames, EncodeOptions, LossyOptions
from imgquant.codecs.registry import CODECS
from imgquant.core.effort import DEFAULT_EFFORT, EffortPreset
from imgquant.core.image import Image, StoredSamples
from imgquant.core.indexed_image import IndexedImage
from imgquant.errors import OutputError, check_choice
lazy from imgquant.codecs.icc import convert_colors

INDEXED_ENCODERS = frozendict({name: codec.encode_indexed for name, codec in CODECS.items() if codec.encode_indexed})
LOSSY_ENCODERS = frozendict({name: codec.encode_lossy for name, codec in CODECS.items() if codec.encode_lossy})
LOSSLESS_ENCODERS = frozendict({name: codec.encode_lossless for name, codec in CODECS.items() if codec.encode_lossless})


def check_dimensions(width: int, height: int, format: str) -> None:
    """Raise OutputError if `format` cannot store an image of `width` by `height` pixels."""
    max_side = CODECS[format].max_side
    if max_side is not None and max(width, height) > max_side:
        raise OutputError(
            f"{width}x{height} exceeds the {format.upper()} limit of {max_side} pixels a side; use PNG, or --resize"
        )


def encode_indexed(
    image: IndexedImage,
    format: str = "png",
    effort: EffortPreset = DEFAULT_EFFORT,
    encoded_frames: EncodedFrames | None = None,
    bits: int | None = None,
    symbol: str = "image",
) -> bytes:
    """Encode an indexed image.

    Parameters
    ----------
    image : IndexedImage
        The indices, the color table and the metadata. For a codec without `stores_icc_profile`, the colors are clipped
        to sRGB.
    format : str
        The name of a codec with `writes_indexed`.
    effort : EffortPreset
        The encoder's trade of time against size.
    encoded_frames : EncodedFrames, optional
        The rate-distortion search's LZW coding of `image`, which is written if it is the smaller.
    bits : int, optional
        Bits per pixel, for a codec with `bit_depths`. The default is the smallest sufficient depth.
    symbol : str
        The prefix of the identifiers in a C header.

    Returns
    -------
    bytes
        The file.

    Raises
    ------
    OptionError
        If `format` stores no indexed images.
    OutputError
        If `format` cannot store the image's size, frames or number of colors.
    """
    check_choice("format", format, INDEXED_ENCODERS)
    _, height, width = image.indices.shape
    check_dimensions(width, height, format)
    if not CODECS[format].keeps_duplicate_frames and _is_static_animation(image):
        image = replace(image, indices=image.indices[:1], durations=(0,))
        encoded_frames = None
    icc_profile = image.metadata.icc_profile
    if icc_profile and not CODECS[format].stores_icc_profile:
        image = replace(image, colors=convert_colors(image.colors, icc_profile, None))
        if encoded_frames:
            encoded_frames = encoded_frames._replace(colors=convert_colors(encoded_frames.colors, icc_profile, None))
    return INDEXED_ENCODERS[format](image, EncodeOptions(effort, encoded_frames, bits, symbol))


def _is_static_animation(image: IndexedImage) -> bool:
    """Return whether the image has several frames that are all equal."""
    if len(image.indices) == 1:
        return False
    return all((frame == image.indices[0]).all() for frame in image.indices[1:])


def encode_lossy(image: Image, format: str, options: LossyOptions) -> bytes:
    """Encode an image with a format's lossy photographic coding.

    Parameters
    ----------
    image : Image
        The frames and the metadata.
    format : str
        The name of a codec with `writes_lossy`.
    options : LossyOptions
        The encoder's quality, chroma subsampling and effort.

    Returns
    -------
    bytes
        The file.

    Raises
    ------
    OutputError
        If `format` cannot store the image's frames or transparency.
    TargetError
        If the image is animated and the library for `format` cannot write an animation correctly.
    """
    check_choice("format", format, LOSSY_ENCODERS)
    return LOSSY_ENCODERS[format](image, options)


def encode_lossless(stored: StoredSamples, format: str, effort: EffortPreset) -> bytes:
    """Encode true-color samples without changing any value, including those under alpha 0.

    Parameters
    ----------
    stored : StoredSamples
        The samples of a still image or an animation, and the metadata.
    format : str
        The name of a codec with `encode_lossless`.
    effort : EffortPreset
        The encoder's trade of time against size.

    Returns
    -------
    bytes
        The file.

    Raises
    ------
    OptionError
        If `format` has no lossless true-color coding.
    OutputError
        If `format` cannot store the image's size, bit depth or color profile.
    """
    check_choice("format", format, LOSSLESS_ENCODERS)
    _, height, width, _ = stored.samples.shape
    check_dimensions(width, height, format)
    return LOSSLESS_ENCODERS[format](stored, effort)
