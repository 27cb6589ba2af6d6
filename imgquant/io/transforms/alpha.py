"""Operations on alpha: compositing on a background, thresholding, and making the background transparent."""

import numpy as np

from imgquant.arrays import Array
from imgquant.codecs.registry import CODECS
from imgquant.color import HALF_OPAQUE, OKLAB, OPAQUE, composite_over, unpack_rgba
from imgquant.core.image import Image
from imgquant.io.transforms.frames import map_pixels

MAX_BACKGROUND_DISTANCE = 0.035  # In Oklab. This tolerates compression noise in a uniform background.
MIN_BACKGROUND_BORDER_FRACTION = 0.5


def composite_on_background(image: Image, background_rgb: tuple[int, int, int]) -> Image:
    """Composite an image over an opaque color.

    Parameters
    ----------
    image : Image
        The foreground.
    background_rgb : tuple of int
        Red, green and blue, each from 0 to 255.

    Returns
    -------
    Image
        An opaque image, which is `image` itself if that is already opaque.
    """
    if all(frame.pixels.min() >= OPAQUE for frame in image.iterate_frames()):
        return image
    return map_pixels(image, lambda pixels: composite_over(pixels, background_rgb))


def binarize_alpha(image: Image) -> Image:
    """Make each pixel opaque if its alpha is at least 128, and otherwise transparent.

    Parameters
    ----------
    image : Image
        The image to threshold.

    Returns
    -------
    Image
        The thresholded image, which is `image` itself if that has no partial alpha.
    """
    # `load_indexed` is set only while the frames are those of the file, whose format may rule out partial alpha.
    if image.load_indexed and image.format in CODECS and CODECS[image.format].alpha == "binary":
        return image
    if not any(_has_partial_alpha(frame.pixels) for frame in image.iterate_frames()):
        return image
    return map_pixels(image, lambda pixels: _apply_mask(pixels | OPAQUE, pixels >= HALF_OPAQUE))


def remove_background(image: Image) -> Image:
    """Make every pixel of the background color transparent.

    The background color is the most frequent color on the border of the first frame, provided that at least half of
    the border is close to it.

    Parameters
    ----------
    image : Image
        The image, which is not modified.

    Returns
    -------
    Image
        The foreground. If there is no background color, a copy of `image` with a note that says so. An empty
        foreground has a note too.
    """
    first_pixels = image.get_first_pixels()
    border = np.concatenate([first_pixels[0], first_pixels[-1], first_pixels[:, 0], first_pixels[:, -1]])
    border_colors, counts = np.unique(border, return_counts=True)
    background = border_colors[[counts.argmax()]]
    background_vector = OKLAB.to_vectors(background, 4)
    if _match_background(border, background_vector).mean() < MIN_BACKGROUND_BORDER_FRACTION:
        return image.add_note("found no plain background to ignore: no colour covers half of the border")
    foreground = map_pixels(image, lambda pixels: _apply_mask(pixels, ~_match_background(pixels, background_vector)))
    if background[0] and not any(frame.pixels.any() for frame in foreground.iterate_frames()):
        background_hex = unpack_rgba(background)[0, :3].tobytes().hex()
        return foreground.add_note(f"the image has only its background colour, #{background_hex}, which was ignored")
    return foreground


def _has_partial_alpha(pixels: Array) -> bool:
    """Return whether any packed pixel is neither transparent nor opaque."""
    if pixels.min() >= OPAQUE:
        return False
    # Subtracting 1 wraps a transparent pixel, which is 0, to the largest value, so one comparison tests both bounds.
    return bool((pixels - np.uint32(1) < OPAQUE - 1).any())


def _match_background(pixels: Array, background_vector: Array) -> Array:
    """Return a mask of the packed pixels that are close to a (1, 4) vector of Oklab and alpha."""
    squared_distances = np.square(OKLAB.to_vectors(pixels, 4) - background_vector).sum(axis=1)
    return (squared_distances < MAX_BACKGROUND_DISTANCE**2).reshape(pixels.shape)


def _apply_mask(pixels: Array, mask: Array) -> Array:
    """Return packed pixels that are transparent where `mask` is false."""
    return pixels * mask  # Unlike `np.where`, this does not branch on each pixel.
