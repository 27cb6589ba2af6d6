"""Changes to the image before quantization."""

import numpy as np

from imgquant.codecs.registry import CODECS
from imgquant.color import pack_rgba, unpack_rgba
from imgquant.compression.options import CompressOptions
from imgquant.core.image import Image
from imgquant.io import convert_colors, convert_to_srgb
from imgquant.io.transforms import binarize_alpha, composite_on_background, resize_image


def transform_image(image: Image, options: CompressOptions) -> Image:
    """Apply `resize`, `background` and `hard_alpha`, and return `image` itself if they change nothing.

    The result is the reference that scores are measured against.
    """
    if options.resize:
        image = resize_image(
            image,
            options.resize,
            options.fit,
            options.max_pixels,
            resample=options.resample,
            upscale=not options.no_upscale,
        )
    if options.background:
        image = composite_on_background(image, _convert_background(options.background, image))
    if options.hard_alpha:
        image = binarize_alpha(image)
    return image


def _convert_background(background: tuple[int, int, int], image: Image) -> tuple[int, int, int]:
    """Convert an sRGB color to the image's color space."""
    packed = convert_colors(pack_rgba(np.array([[*background, 255]])), None, image.metadata.icc_profile)
    red, green, blue, _ = unpack_rgba(packed)[0].tolist()
    return red, green, blue


def restrict_gamut(image: Image, options: CompressOptions, format: str) -> Image:
    """Clip the image to sRGB, if the format holds no color profile or the user gave colors, which are sRGB."""
    if options.palette is not None or options.pin or not CODECS[format].stores_icc_profile:
        return convert_to_srgb(image)
    return image


def restrict_alpha(image: Image, options: CompressOptions, format: str) -> Image:
    """Make each pixel transparent or opaque, if the format or the fixed palette has no partial transparency."""
    palette = options.palette
    has_binary_palette = palette is not None and all(color.alpha in (0, 255) for color in palette.colors)
    if has_binary_palette or (CODECS[format].writes_indexed and CODECS[format].alpha != "full"):
        return binarize_alpha(image)
    return image
