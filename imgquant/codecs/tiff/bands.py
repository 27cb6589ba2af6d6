"""Decide which bands of a TIFF are color, alpha or measurements."""

from typing import Any, NamedTuple

import numpy as np

from imgquant.arrays import Array
from imgquant.codecs.interface import DecodeOptions, SampleKind
from imgquant.codecs.samples import RGBA_CHANNELS, classify_samples, is_last_channel_alpha, scale_to_unit_range

PHOTOMETRIC_WHITE_IS_ZERO = 0
PHOTOMETRIC_BLACK_IS_ZERO = 1
PHOTOMETRIC_RGB = 2
PHOTOMETRIC_PALETTE = 3
PHOTOMETRIC_YCBCR = 6
COMPRESSION_JPEG = 7
ASSOCIATED_ALPHA = 1  # Values of the ExtraSamples tag.
UNASSOCIATED_ALPHA = 2
MIN_ALPHA = 1e-6  # Avoids a division by zero.
INTEGER_ROUNDING_OFFSET = 0.49  # Under one half, so that the maximum value cannot overflow.


class BandLayout(NamedTuple):
    """How the stored bands are interpreted."""

    band_count: int  # Of the bands that are used, including alpha.
    has_alpha: bool
    is_premultiplied: bool
    is_grayscale: bool
    kind: SampleKind
    notes: tuple[str, ...]


def decodes_to_rgb(page: Any) -> bool:
    """Return whether tifffile decodes a page to red, green and blue."""
    if page.photometric == PHOTOMETRIC_YCBCR:
        return page.compression == COMPRESSION_JPEG
    return page.photometric == PHOTOMETRIC_RGB


def interpret_bands(
    page: Any, samples: Array, options: DecodeOptions, *, is_georeferenced: bool, has_channel_axis: bool
) -> BandLayout:
    """Decide from the tags and the first page's samples which bands are color, alpha or measurements."""
    stored_band_count = samples.shape[2]
    alpha_type = page.extrasamples[-1] if page.extrasamples and not has_channel_axis else None
    declares_alpha = alpha_type in (ASSOCIATED_ALPHA, UNASSOCIATED_ALPHA)
    has_alpha = declares_alpha and _is_declared_alpha_plausible(samples, options, is_georeferenced)
    notes: tuple[str, ...] = ()
    if declares_alpha and not has_alpha:
        notes = (f"band {stored_band_count} is marked as alpha but holds values, so it is used as a band",)
    alpha_band_count = 1 if has_alpha else 0
    value_band_count = stored_band_count - alpha_band_count
    if not options.measuring and stored_band_count <= RGBA_CHANNELS:  # Unspecified extra samples are not displayed.
        value_band_count = 3 if decodes_to_rgb(page) else 1
    is_grayscale = value_band_count == 1
    is_reflectance = is_georeferenced and samples.itemsize > 1
    is_rgb = decodes_to_rgb(page) and value_band_count == 3 and not is_reflectance
    return BandLayout(
        band_count=value_band_count + alpha_band_count,
        has_alpha=has_alpha,
        is_premultiplied=has_alpha and alpha_type == ASSOCIATED_ALPHA,
        is_grayscale=is_grayscale,
        kind="measured" if options.as_bands else classify_samples(samples, is_grayscale=is_grayscale, is_rgb=is_rgb),
        notes=notes,
    )


def _is_declared_alpha_plausible(samples: Array, options: DecodeOptions, is_georeferenced: bool) -> bool:
    """Writers of scientific rasters often tag a fourth band as alpha, so in those files its values decide."""
    is_ordinary_image = samples.itemsize == 1 and not is_georeferenced and not options.as_bands
    return not options.measuring or is_ordinary_image or is_last_channel_alpha(samples)


def select_bands(samples: Array, layout: BandLayout) -> Array:
    """Return the used bands of `samples`, with straight alpha. `samples` may be modified."""
    if layout.is_premultiplied:
        _unpremultiply_alpha(samples)
    return samples[..., : layout.band_count]


def _unpremultiply_alpha(samples: Array) -> None:
    """Divide the color bands by the last band, in place."""
    alpha = samples[..., -1:]
    opacity = np.maximum(scale_to_unit_range(alpha), MIN_ALPHA)
    rounding_offset = 0 if samples.dtype.kind == "f" else INTEGER_ROUNDING_OFFSET
    samples[..., :-1] = np.minimum(samples[..., :-1], alpha) / opacity + rounding_offset
