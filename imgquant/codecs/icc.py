"""Transforms between ICC profiles, by Little CMS. A profile of None is sRGB.

`imgquant.io` applies them to frames. A decoder applies one itself only to a color table, or to CMYK and Lab samples.
"""

import io
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, Literal

import numpy as np
lazy import PIL.Image
lazy from PIL import ImageCms

from imgquant.arrays import Array, fill_by_strips
from imgquant.codecs.samples import RGB_MASK
from imgquant.color import OPAQUE, pack_rgba, unpack_rgba

TRANSFORM_CACHE_SIZE = 16
SRGB_TEST_LEVELS = (0, 3, 8, 16, 32, 64, 96, 128, 160, 192, 224, 255)  # Densest where transfer curves differ most.

type PixelConverter = Callable[[Array], Array]
type ImageConverter = Callable[[PIL.Image.Image], PIL.Image.Image]


def build_srgb_converter(
    icc_profile: bytes | None, is_grayscale: bool
) -> tuple[PixelConverter | None, tuple[str, ...]]:
    """Build the conversion of packed pixels to sRGB.

    Parameters
    ----------
    icc_profile : bytes or None
        The color space of the pixels; None is sRGB.
    is_grayscale : bool
        Whether the pixels are gray, so that a gray profile may describe them.

    Returns
    -------
    converter : callable or None
        Converts (height, width) packed pixels in place and returns them. None if the pixels are used as they are.
    notes : tuple of str
        A diagnostic if the profile is unusable.
    """
    if not icc_profile:
        return None, ()
    gray_transform = _build_transform(icc_profile, "L") if is_grayscale else None
    if gray_transform:
        return partial(_convert_gray_pixels, _build_gray_table(gray_transform)), ()
    transform = _build_transform(icc_profile, "RGBA")
    if not transform:
        return None, ("the colour profile is unreadable or for another colour space; read as sRGB",)
    if _is_identity_transform(transform):
        return None, ()
    return partial(_convert_color_pixels, transform), ()


def build_converter(source: bytes | None, target: bytes | None) -> PixelConverter | None:
    """Return the in-place conversion of packed pixels between two usable RGB profiles; None if they are equivalent."""
    if source == target:
        return None
    transform = _build_transform(source, "RGBA", target)
    return None if _is_identity_transform(transform) else partial(_convert_color_pixels, transform)


def are_profiles_equivalent(first: bytes | None, second: bytes | None) -> bool:
    """Return whether two usable RGB profiles describe the same color space, up to rounding."""
    return build_converter(first, second) is None and build_converter(second, first) is None


def convert_colors(colors: Array, source: bytes | None, target: bytes | None) -> Array:
    """Convert packed colors between RGB color spaces.

    Parameters
    ----------
    colors : ndarray of uint32
        Packed pixels of any shape. They are not modified.
    source, target : bytes or None
        The ICC profiles, such as `Metadata.icc_profile`; None is sRGB.

    Returns
    -------
    ndarray of uint32
        The colors in `target`, clipped to its gamut, with the same shape and alpha.
    """
    convert = build_converter(source, target)
    if convert is None or colors.size == 0:
        return colors
    rows = np.atleast_2d(colors)
    return convert(rows.reshape(-1, rows.shape[-1]).copy()).reshape(colors.shape)


def get_profile_color_space(icc_profile: bytes | None) -> Literal["gray", "rgb"] | None:
    """Return the kind of samples that a profile describes; None if it is missing, unusable or for another kind."""
    if not icc_profile:
        return None
    if _build_transform(icc_profile, "RGBA"):
        return "rgb"
    return "gray" if _build_transform(icc_profile, "L") else None


def build_mode_converter(mode: str, icc_profile: bytes | None) -> ImageConverter | None:
    """Return the conversion of a Pillow image in `mode` "CMYK" or "LAB" to sRGB, or None without a usable profile."""
    if mode == "LAB":
        transform = _build_transform(None, mode)
    elif icc_profile:
        transform = _build_transform(icc_profile, mode)
    else:
        return None
    return transform.apply if transform else None


@lru_cache(maxsize=TRANSFORM_CACHE_SIZE)
def _build_transform(source: bytes | None, mode: str, target: bytes | None = None) -> Any:
    """Return the transform from `mode` to RGB, or None if `source` does not describe that mode. Lab has no profile."""
    try:
        source_profile = ImageCms.createProfile("LAB") if mode == "LAB" else _open_profile(source)
        flags = ImageCms.Flags.NOOPTIMIZE if mode == "L" else ImageCms.Flags.NONE
        output_mode = "RGBA" if mode == "RGBA" else "RGB"
        return ImageCms.buildTransform(source_profile, _open_profile(target), mode, output_mode, flags=flags)
    except OSError, ImageCms.PyCMSError:
        return None


def _open_profile(icc_profile: bytes | None) -> Any:
    return ImageCms.ImageCmsProfile(io.BytesIO(icc_profile)) if icc_profile else ImageCms.createProfile("sRGB")


def _build_gray_table(transform: Any) -> Array:
    """Return the (256,) packed sRGB color of each gray level, with alpha 0."""
    ramp = transform.apply(PIL.Image.frombytes("L", (256, 1), bytes(range(256))))
    return pack_rgba(np.asarray(ramp.convert("RGBA")))[0] & RGB_MASK


def _convert_gray_pixels(gray_table: Array, pixels: Array) -> Array:
    return fill_by_strips(pixels, lambda rows: gray_table[pixels[rows] & 0xFF] | (pixels[rows] & OPAQUE))


def _convert_color_pixels(transform: Any, pixels: Array) -> Array:
    return fill_by_strips(pixels, lambda rows: _apply_transform(transform, pixels[rows]))


def _apply_transform(transform: Any, pixels: Array) -> Array:
    return pack_rgba(np.asarray(transform.apply(PIL.Image.fromarray(unpack_rgba(pixels)))))


@lru_cache(maxsize=TRANSFORM_CACHE_SIZE)
def _is_identity_transform(transform: Any) -> bool:
    """Return whether a transform moves no test color by more than one level.

    Most embedded profiles are copies of sRGB, and applying one would only add rounding error.
    """
    levels = np.array(SRGB_TEST_LEVELS, np.uint32)
    test_pixels = (levels[:, None, None] | levels[:, None] << 8 | levels << 16 | OPAQUE).reshape(1, -1)
    difference = unpack_rgba(_apply_transform(transform, test_pixels)).astype(int) - unpack_rgba(test_pixels)
    return bool(np.abs(difference).max() <= 1)
