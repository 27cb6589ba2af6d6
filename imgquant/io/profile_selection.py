"""Decide in which color space an image with a color profile is loaded."""

from collections.abc import Iterator
from functools import partial

from imgquant.arrays import Array
from imgquant.codecs.icc import build_converter, build_srgb_converter
from imgquant.codecs.interface import DecodedImage, DecodeOptions
from imgquant.codecs.samples import convert_to_pixels
from imgquant.io.frames import ColorConversion
lazy from imgquant.codecs.gamut import render_deep_samples, select_working_profile


def plan_color_conversion(
    decoded: DecodedImage, options: DecodeOptions, *, keep_gamut: bool, is_cached: bool
) -> tuple[DecodedImage, ColorConversion]:
    """Plan the conversion of an image's pixels to sRGB or, if they exceed it, to a wider space.

    Parameters
    ----------
    decoded : DecodedImage
        The image.
    options : DecodeOptions
        The options that it was decoded with.
    keep_gamut : bool
        Whether a space other than sRGB is allowed.
    is_cached : bool
        Whether all frames fit in memory. The result then holds them, so they may be modified only once.

    Returns
    -------
    decoded : DecodedImage
        The image, with notes on its profile.
    conversion : ColorConversion
        The conversion of its frames.
    """
    convert_to_srgb, notes = build_srgb_converter(decoded.icc_profile, decoded.is_grayscale)
    decoded = decoded._replace(notes=(*decoded.notes, *notes))
    if convert_to_srgb is None:
        return decoded, ColorConversion()
    if keep_gamut and decoded.icc_profile and not decoded.is_grayscale and decoded.kind != "measured":
        source_profile = decoded.icc_profile
        if is_cached:
            decoded = decoded._replace(iterate_frames=list(decoded.iterate_frames()).__iter__)
        working_profile = select_working_profile(source_profile, partial(_iterate_stored_pixels, decoded))
        if working_profile:
            return decoded, _build_wide_conversion(decoded, source_profile, working_profile)
    # Stored values in another color space cannot be measured as sRGB, and the transform works on 8-bit pixels.
    if decoded.kind == "deep" and options.measuring and not options.as_bands:
        note = "the colour profile was applied at 8 bits; pass --bands all to use the stored values"
        decoded = decoded._replace(kind="display", notes=(*decoded.notes, note))
    return decoded, ColorConversion(convert_pixels=convert_to_srgb)


def _iterate_stored_pixels(decoded: DecodedImage) -> Iterator[Array]:
    return (convert_to_pixels(frame.samples, decoded.white_level) for frame in decoded.iterate_frames())


def _build_wide_conversion(decoded: DecodedImage, source: bytes, target: bytes) -> ColorConversion:
    convert_pixels = build_converter(source, target)
    if convert_pixels is None or decoded.kind != "deep":
        return ColorConversion(target, convert_pixels)
    render_samples = partial(render_deep_samples, white_level=decoded.white_level, source=source, target=target)
    return ColorConversion(target, convert_pixels, render_samples)
