"""Compare the gamuts of RGB color spaces, each given as an ICC profile or as None for sRGB."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

import imagecodecs
import numpy as np

from imgquant.arrays import STRIP_PIXELS, Array
from imgquant.codecs.icc import TRANSFORM_CACHE_SIZE, are_profiles_equivalent, build_converter
from imgquant.codecs.profiles import CHROMATICITIES_BY_CODE_POINT
from imgquant.codecs.samples import convert_to_pixels, scale_to_unit_range
from imgquant.color import MIN_VISIBLE, OPAQUE, unpack_rgba
from imgquant.tiling import split_rows

SRGB_PROFILE = imagecodecs.cms_profile("srgb")
DISPLAY_P3_PROFILE = imagecodecs.cms_profile("displayp3")
ADOBE_RGB_PROFILE = imagecodecs.cms_profile("adobergb")
REC_2020_CHROMATICITIES = CHROMATICITIES_BY_CODE_POINT[9]
# The widest working space. It has sRGB's transfer curve, which the palette fitting and the metrics assume.
REC_2020_PROFILE = imagecodecs.cms_profile(
    "rgb", whitepoint=REC_2020_CHROMATICITIES[:2], primaries=REC_2020_CHROMATICITIES[2:], transferfunction="srgb"
)
STANDARD_PROFILES = (DISPLAY_P3_PROFILE, ADOBE_RGB_PROFILE, REC_2020_PROFILE)

# In linear light. It covers the differences between two vendors' profiles of one space.
PRIMARY_TOLERANCE = 1e-3
MAX_WORKING_GAMUT_AREA = 0.22  # In the xy diagram, where Rec. 2020 has 0.212 and ProPhoto RGB 0.277.
# The luminance of the value 0.5, for exponents from 2.7 to 1.7. With others, 8-bit steps are perceptually uneven.
MIN_MIDTONE_LUMINANCE = 0.15
MAX_MIDTONE_LUMINANCE = 0.31
PRIMARY_PIXELS = np.uint32([[0x0000FF, 0x00FF00, 0xFF0000]]) | OPAQUE


def select_working_profile(icc_profile: bytes, iterate_pixels: Callable[[], Iterator[Array]]) -> bytes | None:
    """Choose the color space in which an image loses no color and can be processed at 8 bits.

    Parameters
    ----------
    icc_profile : bytes
        The usable RGB profile of the image.
    iterate_pixels : callable
        Yields the (height, width) packed pixels of each frame, in that profile's space.

    Returns
    -------
    bytes or None
        None if sRGB contains every visible color. Otherwise the smallest profile of the image's own space or, if that
        is unsuitable for 8 bits, of the narrower of Display P3 and Rec. 2020 that contains the colors.
    """
    if fits_gamut(iterate_pixels(), icc_profile, None):
        return None
    if _is_suitable_for_8_bits(icc_profile):
        equivalent_profiles = [other for other in STANDARD_PROFILES if are_profiles_equivalent(icc_profile, other)]
        return min([icc_profile, *equivalent_profiles], key=len)
    return DISPLAY_P3_PROFILE if fits_gamut(iterate_pixels(), icc_profile, DISPLAY_P3_PROFILE) else REC_2020_PROFILE


def select_common_profile(first: bytes | None, second: bytes | None) -> bytes | None:
    """Return whichever of two color spaces contains the other, or else Rec. 2020."""
    if fits_gamut([PRIMARY_PIXELS], second, first):
        return first
    return second if fits_gamut([PRIMARY_PIXELS], first, second) else REC_2020_PROFILE


def fits_gamut(frames: Iterable[Array], source: bytes | None, target: bytes | None) -> bool:
    """Return whether every visible pixel of `frames`, in the `source` space, is within one level of `target`'s gamut.

    The fast 8-bit transform finds the pixels that it may have clipped, and only their colors are tested exactly.
    """
    convert = build_converter(source, target)
    if convert is None:
        return True
    for pixels in frames:
        for rows in split_rows(pixels.shape, STRIP_PIXELS):
            strip = pixels[rows]
            is_at_limit = unpack_rgba(convert(strip.copy())) + np.uint8(1) <= 1  # 255 wraps around to 0.
            is_at_limit[..., 3] = False
            is_candidate = (is_at_limit.view(np.uint32)[..., 0] != 0) & (strip >= MIN_VISIBLE)
            if is_candidate.any() and _has_color_outside(np.unique_values(strip[is_candidate]), source, target):
                return False
    return True


def render_deep_samples(samples: Array, white_level: int | None, source: bytes, target: bytes) -> Array:
    """Convert (height, width, 3 or 4) samples of over 8 bits to packed pixels in `target`, rounding only once."""
    pixels = np.empty(samples.shape[:2], np.uint32)
    for rows in split_rows(pixels.shape, STRIP_PIXELS):
        values = scale_to_unit_range(samples[rows], white_level)
        values[..., :3] = _transform_values(values[..., :3], source, target).clip(0, 1)
        pixels[rows] = convert_to_pixels(values)
    return pixels


def _has_color_outside(colors: Array, source: bytes | None, target: bytes | None) -> bool:
    """Return whether any of (n,) packed colors is further outside `target` than rounding in `source` explains."""
    linear_target = _build_linear_profile(target)
    values = scale_to_unit_range(unpack_rgba(colors)[:, :3])
    linear = _transform_values(values, source, linear_target)
    excess = np.maximum(-linear, linear - 1) - PRIMARY_TOLERANCE
    is_outside = (excess > 0).any(axis=1)
    if not is_outside.any():
        return False
    values = values[is_outside]
    linear = linear[is_outside]
    rounding_bound = np.zeros_like(linear)
    for channel_step in np.eye(3, dtype=np.float32) / 255:
        neighbors = np.where(values < 1, values + channel_step, values - channel_step)
        rounding_bound += np.abs(_transform_values(neighbors, source, linear_target) - linear)
    return bool((excess[is_outside] > rounding_bound).any())


def _transform_values(values: Array, source: bytes | None, target: bytes) -> Array:
    """Convert (..., 3) float32 values from 0 to 1. Little CMS does not clip floats."""
    row = np.ascontiguousarray(values).reshape(1, -1, 3)
    return imagecodecs.cms_transform(row, source or SRGB_PROFILE, target, planar=False).reshape(values.shape)


@lru_cache(maxsize=TRANSFORM_CACHE_SIZE)
def _build_linear_profile(icc_profile: bytes | None) -> bytes:
    """Return a profile with the primaries of a matrix profile, and no transfer curve."""
    info = imagecodecs.cms_info(icc_profile or SRGB_PROFILE)
    primaries = [coordinate for primary in info["primaries"] for coordinate in primary[:2]]
    return imagecodecs.cms_profile("rgb", whitepoint=info["whitepoint"][:2], primaries=primaries, gamma=1.0)


def _is_suitable_for_8_bits(icc_profile: bytes) -> bool:
    """Return whether a profile is a matrix profile, with a roughly perceptual curve and a gamut that does not band."""
    info = imagecodecs.cms_info(icc_profile)
    if not info["ismatrixshaper"] or not info["primaries"] or not info["whitepoint"]:
        return False
    triangle = np.array([(x, y, 1) for x, y, _ in info["primaries"]])
    signed_area = np.linalg.det(triangle) / 2  # Negative if the primaries are not in the order red, green, blue.
    midtone = _transform_values(np.full(3, 0.5, np.float32), icc_profile, _build_linear_profile(None))
    return 0 < signed_area <= MAX_WORKING_GAMUT_AREA and MIN_MIDTONE_LUMINANCE <= midtone[1] <= MAX_MIDTONE_LUMINANCE
