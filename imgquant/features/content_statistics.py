"""What kind of content a histogram shows: a photo, a graphic, pixel art or a gradient."""

from typing import NamedTuple

import numpy as np

from imgquant.arrays import Array
from imgquant.color import unpack_rgba
from imgquant.core.image import MAX_COLORS
from imgquant.features.histogram import ALL, FLAT, LOW_CONTRAST, Histogram

GRAPHIC_SOLID_FRACTION = 0.3  # An image with this fraction of its pixels transparent or in solid colors is a graphic.
# Of the pixels that are not flat, the fraction with low contrast: where a gradient begins, and where it is complete.
GRADIENT_FRACTIONS = (0.955, 0.99)
PIXEL_ART_MAX_LOW_CONTRAST = 0.1  # The same fraction. Pixel art has hard edges only.
VIVID_CHANNEL_RANGES = (40, 80)  # The mean range of a color's channels: where a gradient turns vivid, and is fully so.
VIVIDNESS_SAMPLES = 2000

MAX_AREA_COLORS = 256
MAX_LINE_COLORS = 16
MIN_SOLID_FRACTION = 3e-4
MIN_AREA_PIXELS = 8
MIN_LINE_PIXELS = 60
SIMILAR_COLOR_LEVELS = 2
LINE_PROMINENCE = 12  # How many times more frequent a line's color is than its neighbors in the histogram.


class ContentStatistics(NamedTuple):
    """The properties of an image that adapt palette fitting and dithering to it."""

    color_count: int  # Exact up to 256, and otherwise the count in a sample.
    non_flat_pixel_count: float  # Pixels that differ from a neighbor.
    solid_indices: Array  # Of the solid colors, into the histogram without its transparent entry.
    graphic_weight: float  # 1 for a graphic, and 0 for an image with no solid or transparent pixel.
    gradient_weight: float  # 1 for an image without edges, and 0 for most others.
    vivid_gradient_weight: float  # 1 for such an image in saturated colors, where nothing masks an error in hue.
    is_pixel_art: bool  # Every color fills flat areas with hard edges, which dithering would only make ragged.

    @property
    def is_graphic(self) -> bool:
        """Whether solid colors, of which transparency is one, cover much of the image."""
        return self.graphic_weight == 1

    @property
    def is_gradient(self) -> bool:
        """Whether the image is smooth everywhere."""
        return self.gradient_weight > 0.5


def compute_content_statistics(histogram: Histogram) -> ContentStatistics:
    """Classify the content of the image that `histogram` counts."""
    pixel_count, low_contrast_count, _, flat_count = histogram.counts.sum(axis=1).tolist()
    non_flat_count = pixel_count - flat_count
    low_contrast_fraction = (low_contrast_count - flat_count) / max(non_flat_count, 1)
    gradient_weight = float(np.interp(low_contrast_fraction, GRADIENT_FRACTIONS, (0, 1)))

    visible = histogram.drop_transparent()
    solid_indices = find_solid_colors(visible.colors, visible.counts) if len(visible.keys) else np.empty(0, np.intp)
    solid_count = float(visible.counts[ALL, solid_indices].sum())
    if histogram.has_transparent:
        solid_count += float(histogram.counts[ALL, 0])

    return ContentStatistics(
        color_count=len(histogram.keys),
        non_flat_pixel_count=non_flat_count,
        solid_indices=solid_indices,
        graphic_weight=min(solid_count / max(GRAPHIC_SOLID_FRACTION * pixel_count, 1), 1),
        gradient_weight=gradient_weight,
        vivid_gradient_weight=round(gradient_weight * _compute_vividness(histogram), 1) if gradient_weight else 0,
        is_pixel_art=low_contrast_fraction <= PIXEL_ART_MAX_LOW_CONTRAST and _has_only_flat_colors(histogram),
    )


def _has_only_flat_colors(histogram: Histogram) -> bool:
    """Tell whether the colors fit a palette, and a quarter of each one's pixels lie inside flat areas."""
    return len(histogram.keys) <= MAX_COLORS and bool((histogram.counts[FLAT] >= histogram.counts[ALL] / 4).all())


def _compute_vividness(histogram: Histogram) -> float:
    """Return 0 for muted colors, up to 1 for saturated ones."""
    stride = 1 + len(histogram.keys) // VIVIDNESS_SAMPLES
    channel_ranges = np.ptp(unpack_rgba(histogram.colors[::stride])[:, :3], axis=1)
    return float(np.interp(channel_ranges.mean(), VIVID_CHANNEL_RANGES, (0, 1)))


def find_solid_colors(colors: Array, counts: Array) -> Array:
    """Find the colors of flat areas and of thin lines, which a viewer expects to stay exact.

    Parameters
    ----------
    colors : ndarray of shape (n,)
        The packed colors of a histogram, in its order.
    counts : ndarray of shape (4, n)
        Their pixel counts.

    Returns
    -------
    ndarray
        Indices into `colors`: those of areas and then those of lines, each with the most frequent first.
    """
    min_pixels = MIN_SOLID_FRACTION * counts[ALL].sum()
    return np.append(_find_area_colors(colors, counts, min_pixels), _find_line_colors(counts, min_pixels))


def _find_area_colors(colors: Array, counts: Array, min_pixels: float) -> Array:
    flat_counts = counts[FLAT]
    indices = np.flatnonzero(flat_counts >= max(min_pixels / 4, MIN_AREA_PIXELS))
    indices = indices[np.argsort(-flat_counts[indices], kind="stable")[:MAX_AREA_COLORS]]
    # A slow gradient is flat from pixel to pixel too, but each of its levels has a similar one on either side.
    is_isolated = _count_similar_colors(colors[indices], flat_counts[indices]) < 2
    is_large = flat_counts[indices] >= min_pixels
    is_mostly_flat = 4 * flat_counts[indices] >= counts[ALL, indices]
    return indices[is_isolated & is_large & is_mostly_flat]


def _count_similar_colors(colors: Array, counts: Array) -> Array:
    """Count, for each color, the others within SIMILAR_COLOR_LEVELS that are at least an eighth as frequent."""
    levels = unpack_rgba(colors).astype(np.int16).T
    is_similar = np.abs(levels[:, :, None] - levels[:, None]).max(axis=0, initial=0) <= SIMILAR_COLOR_LEVELS
    return (is_similar & (8 * counts >= counts[:, None])).sum(axis=1) - 1


def _find_line_colors(counts: Array, min_pixels: float) -> Array:
    """Find colors that occur only at high contrast and are peaks of the histogram, which a photo's are not."""
    pixel_counts = counts[ALL]
    is_frequent = pixel_counts >= max(min_pixels, MIN_LINE_PIXELS)
    indices = np.flatnonzero(is_frequent & is_high_contrast(counts))
    neighbor_counts = pixel_counts.take(indices[:, None] + [-2, -1, 1, 2], mode="wrap").max(axis=1, initial=0)
    indices = indices[pixel_counts[indices] > LINE_PROMINENCE * neighbor_counts]
    return indices[np.argsort(-pixel_counts[indices], kind="stable")[:MAX_LINE_COLORS]]


def is_high_contrast(counts: Array) -> Array:
    """Tell, for each column of (4, n) histogram counts, whether under an eighth of its pixels have low contrast."""
    return 8 * counts[LOW_CONTRAST] < counts[ALL]
