"""The `teach` image: scribbles in one color for each class, or a raster of class numbers."""

from typing import NamedTuple

import numpy as np
lazy from scipy import ndimage

from imgquant.arrays import Array
from imgquant.color import OPAQUE, unpack_rgba
from imgquant.core.image import Frame, Image
from imgquant.errors import InputError
from imgquant.features.bands import compute_valid_mask, get_band_values
from imgquant.features.sampling import Positions
from imgquant.io.loader import Source, load_image
from imgquant.segmentation.rendering import generate_class_colors
from imgquant.storage import fetch_if_url
from imgquant.text import format_count

MAX_CLASS_COUNT = 32
# Only a color under both limits can be a blend where soft strokes cross.
MAX_BLEND_PIXELS = 9
MAX_BLEND_FRACTION = 0.02  # Of the most frequent color's pixels.


class Scribbles(NamedTuple):
    """An annotation layer.

    Attributes
    ----------
    values : (height, width) ndarray
        Packed opaque colors or class numbers, and 0 where a pixel is unlabeled.
    is_raster : bool
        Whether `values` are class numbers.
    """

    values: Array
    is_raster: bool


class Annotations(NamedTuple):
    """The labeled pixels of an image, with the 0-based class of each, and the color and name of each class."""

    positions: Positions
    classes: Array
    colors: Array
    names: tuple[str, ...]


def load_scribbles(source: Source, max_pixels: int) -> Scribbles:
    """Load the first page of `source`, as a label raster if it has one band and is not a transparent layer."""
    image = load_image(fetch_if_url(source), max_pixels, measuring=True)
    frame = next(image.iterate_frames())
    numbers = _read_class_numbers(image, frame)
    if numbers is not None:
        return Scribbles(numbers, is_raster=True)
    return Scribbles(np.where(frame.pixels >= OPAQUE, frame.pixels, 0), is_raster=False)


def find_annotations(scribbles: Scribbles, image: Image, valid: Array | None) -> Annotations:
    """Return the labeled pixels of `image` at which `valid` is true.

    Classes are in ascending order of their numbers, or of the hex codes of their colors.

    Raises
    ------
    InputError
        If the scribbles differ from the image in size, have no transparency, or have too few or too many classes.
    """
    height, width = scribbles.values.shape
    if (height, width) != (image.height, image.width):
        raise InputError(
            f"the --teach image is {width}x{height}, but the first input is {image.width}x{image.height}; "
            "draw the scribbles on a layer over that input"
        )
    if not scribbles.is_raster and scribbles.values.all():
        raise InputError("the --teach image has no transparent background; save only the scribble layer, as a PNG")
    values = scribbles.values if valid is None else scribbles.values * valid
    return _find_raster_classes(values) if scribbles.is_raster else _find_color_classes(values)


def _read_class_numbers(image: Image, frame: Frame) -> Array | None:
    """Return the (height, width) values or palette indices of a label raster, or None for a layer of scribbles."""
    valid = compute_valid_mask(frame)
    if valid is not None and image.kind == "display":
        return None
    indexed = image.load_indexed() if image.load_indexed else None
    if indexed is not None and not image.is_grayscale:
        return indexed[0][0]
    values = get_band_values(image, frame)
    if values.shape[2] != 1:
        return None
    return values[..., 0] if valid is None else np.where(valid, values[..., 0], 0)


def _find_raster_classes(numbers: Array) -> Annotations:
    """Give consecutive classes to the nonzero `numbers`, and name each by its number."""
    rows, columns = np.nonzero(numbers)
    class_values, classes = np.unique(numbers[rows, columns], return_inverse=True)
    if not 2 <= len(class_values) <= MAX_CLASS_COUNT:
        raise InputError(
            f"the --teach raster has {format_count(len(class_values), 'label')} other than 0; "
            f"use 2 to {MAX_CLASS_COUNT}, with 0 for unlabelled pixels"
        )
    names = tuple(f"{value:.10g}" for value in class_values.tolist())
    return Annotations((rows, columns), classes, generate_class_colors(len(class_values)), names)


def _find_color_classes(pixels: Array) -> Annotations:
    """Give a class to each color of packed `pixels` that is not a blend."""
    rows, columns = np.nonzero(pixels)
    # Swapping the bytes makes red the most significant, so that the colors sort as their hex codes do.
    sort_keys, color_indices, counts = np.unique(
        pixels[rows, columns].byteswap(), return_inverse=True, return_counts=True
    )
    colors = sort_keys.byteswap()
    strokes = ndimage.label(pixels, np.ones((3, 3)))[0][rows, columns]
    is_class = ~_find_blends(colors, counts, color_indices, strokes)
    class_count = int(is_class.sum())
    if not 2 <= class_count <= MAX_CLASS_COUNT:
        raise InputError(
            f"the --teach image has {format_count(class_count, 'opaque colour')}; "
            f"draw 2 to {MAX_CLASS_COUNT} with a hard brush"
        )
    has_class = is_class[color_indices]
    classes = (np.cumsum(is_class) - 1)[color_indices[has_class]]
    return Annotations((rows[has_class], columns[has_class]), classes, colors[is_class], ("",) * class_count)


def _find_blends(colors: Array, counts: Array, color_indices: Array, strokes: Array) -> Array:
    """Return whether each color is rare, lies between the frequent colors, and is only in strokes that have one."""
    is_rare = (counts <= MAX_BLEND_PIXELS) & (counts < MAX_BLEND_FRACTION * counts.max(initial=0))
    if not is_rare.any():
        return is_rare
    channels = unpack_rgba(colors)
    is_between = (channels >= channels[~is_rare].min(axis=0)) & (channels <= channels[~is_rare].max(axis=0))
    is_isolated = ~np.isin(strokes, strokes[~is_rare[color_indices]])
    return is_rare & is_between.all(axis=1) & (np.bincount(color_indices, is_isolated) == 0)
