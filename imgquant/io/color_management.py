"""Convert loaded images between color spaces, each given as an ICC profile or as None for sRGB."""

from collections.abc import Iterator
from dataclasses import replace

from imgquant.arrays import Array
from imgquant.core.image import Frame, Image
lazy from imgquant.codecs.gamut import select_common_profile
lazy from imgquant.codecs.icc import convert_colors


def convert_to_srgb(image: Image) -> Image:
    """Return the image in sRGB, with the colors outside it clipped; `image` itself if it has no profile."""
    return convert_color_space(image, None)


def convert_to_common_space(first: Image, second: Image) -> tuple[Image, Image]:
    """Return both images in one color space that clips neither."""
    if first.metadata.icc_profile == second.metadata.icc_profile:
        return first, second
    icc_profile = select_common_profile(first.metadata.icc_profile, second.metadata.icc_profile)
    return convert_color_space(first, icc_profile), convert_color_space(second, icc_profile)


def convert_color_space(image: Image, icc_profile: bytes | None) -> Image:
    """Convert an image to another RGB color space.

    Parameters
    ----------
    image : Image
        Its pixels are in the space of ``image.metadata.icc_profile``.
    icc_profile : bytes or None
        The new color space; None is sRGB. Colors outside it are clipped.

    Returns
    -------
    Image
        An image with that profile, or `image` itself if it already has it. An animation is converted on each pass.
    """
    source_profile = image.metadata.icc_profile
    if source_profile == icc_profile:
        return image

    def convert_frame(frame: Frame) -> Frame:
        pixels = convert_colors(frame.pixels, source_profile, icc_profile)
        if image.kind == "display":
            return Frame.from_pixels(pixels, frame.duration)
        return Frame(frame.values, frame.alpha, lambda: pixels, frame.duration)

    def iterate_frames() -> Iterator[Frame]:
        return map(convert_frame, image.iterate_frames())

    def load_indexed() -> tuple[Array, Array] | None:
        indexed = image.load_indexed() if image.load_indexed else None
        if indexed is None:
            return None
        indices, colors = indexed
        return indices, convert_colors(colors, source_profile, icc_profile)

    return replace(
        image,
        iterate_frames=list(iterate_frames()).__iter__ if image.frame_count == 1 else iterate_frames,
        metadata=replace(image.metadata, icc_profile=icc_profile),
        load_indexed=load_indexed if image.load_indexed else None,
        has_converted_colors=True,
    )
