"""Extracting the main colors of images, with the share of pixels that is nearest to each."""

from collections.abc import Iterable, Sequence

import numpy as np

from imgquant.arrays import STRIP_PIXELS, Array
from imgquant.clustering.model_selection import (
    estimate_class_count,
    estimate_graphic_color_count,
    estimate_swatch_count,
)
from imgquant.color import ALPHA_SHIFT, COLOR_SPACE_NAMES, COLOR_SPACES, OPAQUE, ColorSpace
from imgquant.core.effort import FAST_EFFORT
from imgquant.core.image import MAX_COLORS, MAX_PIXELS, Image
from imgquant.core.indexed_image import count_indices
from imgquant.errors import OptionError, check_choice, check_number
from imgquant.features.histogram import Histogram, compute_histogram
from imgquant.io.loader import Source, load_image
from imgquant.palette.fit_problem import SampleWeighting, build_fit_problem
from imgquant.palette.fitting import fit_palette
from imgquant.palette.matcher import PaletteMatcher
from imgquant.palette.palette import SORT_ORDERS, Palette
from imgquant.palette.swatch import OPAQUE_ALPHA
from imgquant.tiling import split_rows
lazy from imgquant.io.transforms import remove_background
lazy from imgquant.palette.dominant import mark_dominant_color

DEFAULT_COLOR_COUNT = 6
MODEL_SELECTION_SAMPLE_COUNT = 1500  # Estimating k runs k-means once for each candidate, so it uses few samples.


def extract_palette(
    source: Source | Sequence[Source],
    k: int | str | None = None,
    *,
    space: str = "oklab",
    sort: str = "share",
    seed: int = 0,
    max_pixels: int = MAX_PIXELS,
    ignore_background: bool = False,
) -> Palette:
    """Extract the main colors of an image, or one palette for several images.

    Parameters
    ----------
    source : path, bytes, binary file, PIL image or ndarray, or a list or tuple of these
        The image or images.
    k : int or "auto", optional
        The number of colors, from 1 to 256. By default a photo gives 6, and a graphic gives its solid colors, up
        to 6. "auto" estimates a number up to 12.
    space : {"oklab", "lab", "rgb"}
        The color space in which distances are measured.
    sort : {"share", "lightness", "hue"}
        The order of the colors.
    seed : int
        The seed of the random number generator.
    max_pixels : int
        The largest accepted number of pixels in one source, over all its frames.
    ignore_background : bool
        Whether to exclude the color that covers most of the image's border.

    Returns
    -------
    Palette
        `k` distinct opaque colors, or fewer if the images have fewer. Each share is the exact fraction of the
        pixels, weighted by alpha, that is nearest to that color.

    Raises
    ------
    OptionError
        If an option is out of range, or `source` is an empty list.
    InputError
        If an image is unreadable or has more than `max_pixels` pixels.
    """
    check_palette_options(k, space, sort, seed)
    images: Iterable[Image]
    if isinstance(source, list | tuple):
        histogram, images = _load_multiple_sources(source, max_pixels, ignore_background)
    else:
        image = load_foreground(source, max_pixels, ignore_background)
        histogram = compute_histogram(image, FAST_EFFORT)
        images = [image]
    color_space = COLOR_SPACES[space]
    colors = fit_opaque_colors(histogram, k, color_space, "swatches", seed)
    alpha_sums = np.sum([sum_nearest_alpha(image, colors, color_space) for image in images], axis=0)
    palette = Palette.from_pixels(colors, alpha_sums).sorted("share")
    return mark_dominant_color(palette, histogram).sorted(sort)


def check_palette_options(k: int | str | None, space: str, sort: str, seed: int) -> None:
    """Raise OptionError unless these options of `extract_palette` are valid."""
    if k is not None:
        check_count_or_auto("k", k)
    check_choice("space", space, COLOR_SPACE_NAMES)
    check_choice("sort", sort, SORT_ORDERS)
    check_number("seed", seed, 0)


def check_count_or_auto(name: str, count: int | str, max_count: int = MAX_COLORS) -> None:
    """Raise OptionError unless the option `name` is "auto" or an integer from 1 to `max_count`."""
    if count != "auto":
        check_number(name, count, 1, max_count)


def load_foreground(source: Source, max_pixels: int, ignore_background: bool) -> Image:
    """Load an image. With `ignore_background`, its background is transparent, or it has a note if there is none."""
    image = load_image(source, max_pixels)
    return remove_background(image) if ignore_background else image


def fit_opaque_colors(
    histogram: Histogram, k: int | str | None, space: ColorSpace, weighting: SampleWeighting, seed: int
) -> Array:
    """Fit opaque colors to the visible pixels of a histogram.

    Parameters
    ----------
    histogram : Histogram
        The colors to fit. Partial alpha is ignored.
    k : int, "auto" or None
        The number of colors, as for `extract_palette`.
    space : ColorSpace
        The space in which distances are measured.
    weighting : str
        The sample weighting. With "swatches", "auto" estimates a number of swatches, and otherwise of classes.
    seed : int
        The seed of the random number generator.

    Returns
    -------
    ndarray of uint32, shape (n,)
        At most `k` packed colors. Empty if every pixel is transparent.
    """
    problem = build_fit_problem(histogram.drop_alpha(), space, weighting, seed=seed)
    if problem.samples is None:
        return problem.required_colors
    if k is not None and k != "auto":
        return fit_palette(problem, int(k)).colors
    samples = problem.samples.reduce_to(MODEL_SELECTION_SAMPLE_COUNT)
    if k is None:
        color_count = estimate_graphic_color_count(samples, space.black_white_distance, DEFAULT_COLOR_COUNT)
    elif weighting == "swatches":
        color_count = estimate_swatch_count(samples, space.black_white_distance)
    else:
        color_count = estimate_class_count(samples, space.black_white_distance)
    return fit_palette(problem, int(color_count)).colors


def sum_nearest_alpha(image: Image, colors: Array, space: ColorSpace) -> Array:
    """Sum the alpha of the pixels that are nearest to each color, over all frames.

    Parameters
    ----------
    image : Image
        The image whose pixels are counted.
    colors : ndarray of uint32, shape (k,)
        At most 256 packed colors.
    space : ColorSpace
        The space in which distances are measured.

    Returns
    -------
    ndarray of int64, shape (k,)
        An opaque pixel adds 255.
    """
    alpha_sums = np.zeros(len(colors), np.int64)
    if len(colors) == 0:
        return alpha_sums
    matcher = PaletteMatcher(colors, space)
    indices = np.empty((image.height, image.width), np.uint8)
    for frame in image.iterate_frames():
        pixels = frame.pixels
        if pixels.min() >= OPAQUE:
            matcher.map_pixels(pixels, indices)
            alpha_sums += OPAQUE_ALPHA * count_indices(indices)[: len(colors)]
            continue
        matcher.map_pixels(pixels | OPAQUE, indices)  # Alpha is a pixel's weight, and has no effect on its color.
        for rows in split_rows(pixels.shape, STRIP_PIXELS):
            alpha = pixels[rows].ravel() >> ALPHA_SHIFT
            alpha_sums += np.bincount(indices[rows].ravel(), alpha, len(colors)).astype(np.int64)
    return alpha_sums


def _load_multiple_sources(
    sources: Sequence[Source], max_pixels: int, ignore_background: bool
) -> tuple[Histogram, Iterable[Image]]:
    """Return the merged histogram, and an iterator that decodes the images again so that one is in memory at a time."""
    if not sources:
        raise OptionError("source is an empty list; give at least one image")
    # A file object cannot be read twice.
    buffered_sources = [source.read() if hasattr(source, "read") else source for source in sources]
    histogram = Histogram.merge_all(
        compute_histogram(load_foreground(source, max_pixels, ignore_background)).reduce_for_transfer()
        for source in buffered_sources
    )
    return histogram, (load_foreground(source, max_pixels, ignore_background) for source in buffered_sources)
