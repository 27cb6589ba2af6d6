"""Color histograms of images, and their colors as weighted samples for k-means."""

from collections.abc import Iterable
from math import isqrt
from typing import NamedTuple

import numpy as np

from imgquant._kernels import counting as kernel
from imgquant.arrays import Array
from imgquant.clustering.samples import Samples
from imgquant.color import ALPHA_SHIFT, OPAQUE, ColorSpace
from imgquant.core.effort import DEFAULT_EFFORT, EffortPreset
from imgquant.core.image import MAX_COLORS, Image
from imgquant.tiling import ceil_divide

# The rows of `Histogram.counts`. Each counts a subset of the previous row's pixels: those whose 2x2 patch
# has a range of at most 24 levels, at most 5 levels, and 0 levels in every channel.
ALL, LOW_CONTRAST, SMOOTH, FLAT = range(4)
COUNT_ROWS = 4

KEY_ALPHA_MASK = 0x88888888  # Every fourth bit of a key is from alpha.

MAX_TRANSFERRED_COLORS = 16_000  # Keeps a histogram that is sent between processes near 300 KB.
MAX_ACCUMULATED_COLORS = 400_000  # Bounds the memory of a running total over any number of frames or files.
HISTOGRAM_OVERHEAD_COLORS = 100  # The fixed memory cost of one histogram, expressed in colors.

MIN_POOLING_RATIO = 1.5  # Pooling does not repay its cost for a smaller reduction.
POOLING_CELL_FRACTION = 0.75  # The rest of the bins are left for cells that exceed the weight limit.
MAX_BIN_WEIGHT_RATIO = 3  # Relative to the mean weight of a bin, so that frequent colors keep their resolution.


class Histogram(NamedTuple):
    """The colors of an image and their frequencies.

    If the image has at most 256 colors, all of them are present. Otherwise the colors may be a sample.

    Attributes
    ----------
    keys : ndarray of shape (n,), uint32
        The colors as Morton codes, in ascending order, so that similar colors are mostly adjacent.
    counts : ndarray of shape (4, n), float32
        The estimated number of pixels of each color, in the rows `ALL`, `LOW_CONTRAST`, `SMOOTH` and `FLAT`.
    """

    keys: Array
    counts: Array

    @classmethod
    def from_pixels(cls, pixels: Array, step: int = 1) -> Histogram:
        """Count (h, w) packed pixels, sampling one pixel of each `step` x `step` cell."""
        height, width = pixels.shape
        samples = np.empty((ceil_divide(height, step), ceil_divide(width, step)), np.uint64)
        kernel.sample_pixels(pixels, step, samples)
        sorted_samples = np.empty(samples.size, np.uint64)
        kernel.sort_samples(samples.ravel(), sorted_samples)
        keys = np.empty(samples.size, np.uint32)
        counts = np.empty((COUNT_ROWS, samples.size), np.float32)
        color_count = kernel.count_samples(sorted_samples, pixels.size / samples.size, keys, counts)
        return cls(keys[:color_count], counts[:, :color_count])

    @classmethod
    def merge_all(cls, histograms: Iterable[Histogram]) -> Histogram:
        """Sum one or more histograms, reducing the running total whenever it grows too large."""
        pending: list[Histogram] = []
        pending_size = 0
        for histogram in histograms:
            pending.append(histogram)
            pending_size += len(histogram.keys) + HISTOGRAM_OVERHEAD_COLORS
            if pending_size > 2 * MAX_ACCUMULATED_COLORS and len(pending) > 1:
                total = _sum_histograms(pending).reduce_to(MAX_ACCUMULATED_COLORS)
                pending = [total]
                pending_size = len(total.keys)
        return _sum_histograms(pending)

    @property
    def colors(self) -> Array:
        """The (n,) colors as packed pixels."""
        return kernel.decode_keys(np.ascontiguousarray(self.keys))

    @property
    def has_transparent(self) -> bool:
        """Whether the fully transparent color, whose key is 0, is present."""
        return len(self.keys) > 0 and not self.keys[0]

    def drop_transparent(self) -> Histogram:
        """Return the histogram without the fully transparent color."""
        if not self.has_transparent:
            return self
        return Histogram(self.keys[1:], self.counts[:, 1:])

    def drop_alpha(self) -> Histogram:
        """Return the visible colors made opaque, with their counts weighted by opacity."""
        visible = self.drop_transparent()
        colors = visible.colors
        if len(colors) == 0 or colors.min() >= OPAQUE:
            return visible
        alpha = (colors >> ALPHA_SHIFT).astype(np.float32)
        return _sum_duplicate_keys(visible.keys | KEY_ALPHA_MASK, visible.counts * alpha / 255)

    def reduce_for_transfer(self) -> Histogram:
        """Reduce the histogram for sending between processes, as one image's contribution to a shared palette."""
        return self.reduce_to(MAX_TRANSFERRED_COLORS)

    def reduce_to(self, max_colors: int) -> Histogram:
        """Reduce the histogram to about `max_colors` colors.

        Each cell of a grid over RGBA is represented by its most frequent color, which receives the cell's
        counts. Transparent, translucent and opaque colors are never combined.
        """
        if len(self.keys) <= max_colors:
            return self
        cells = self._assign_cells(kernel.choose_ignored_bits(self.keys, max_colors))
        order = np.lexsort((-self.counts[ALL], cells))
        cell_starts = _find_run_starts(cells[order])
        representatives = order[cell_starts]
        keys = self.keys[representatives]
        counts = np.add.reduceat(self.counts.take(order, axis=1), cell_starts, axis=1)
        counts[FLAT] = self.counts[FLAT, representatives]  # A flat area is evidence only for its exact color.
        key_order = np.argsort(keys)
        return Histogram(keys[key_order], counts.take(key_order, axis=1))

    def _assign_cells(self, ignored_bits: int) -> Array:
        """Return each color's cell: the high bits of its key, followed by an opaque and a transparent flag."""
        cells = (self.keys >> ignored_bits).astype(np.int64) << 2
        cells |= np.where(self.colors >= OPAQUE, 0b01, 0)
        cells[self.keys == 0] |= 0b10
        return cells


def compute_histogram(image: Image, effort: EffortPreset = DEFAULT_EFFORT) -> Histogram:
    """Compute the color histogram of all frames of an image.

    Parameters
    ----------
    image : Image
        The image or animation.
    effort : EffortPreset, optional
        Its `histogram_samples` determines how many pixels are sampled.

    Returns
    -------
    Histogram
        The counts are scaled to the whole image. For each frame, it has every color if there are at most
        256, and always the least and the most opaque color.
    """
    step = choose_sampling_step(image.pixel_count, effort.histogram_samples)
    frame_histograms = image.map_in_threads(
        lambda frame: _compute_frame_histogram(frame.pixels, step), image.iterate_frames()
    )
    return Histogram.merge_all(frame_histograms)


def find_distinct_colors(pixels: Array) -> Array:
    """Return the first 257 distinct packed pixels in order of occurrence: enough to tell whether a palette fits."""
    colors = np.empty(MAX_COLORS + 1, np.uint32)
    color_count = kernel.find_distinct_colors(pixels.ravel(), colors)
    return colors[:color_count]


class ColorSamples:
    """The colors of a histogram as weighted samples in a color space.

    Parameters
    ----------
    histogram : Histogram
        At least one color.
    space : ColorSpace
        The space of the samples' coordinates.
    weights : ndarray of shape (n,)
        The weight of each color.
    dimensions : {3, 4}, default 3
        The number of coordinates if every color is opaque. Otherwise there are 4.

    Attributes
    ----------
    keys, counts, colors : ndarray
        Those of `histogram`.
    points : Samples
        One float32 sample for each color.
    """

    def __init__(self, histogram: Histogram, space: ColorSpace, weights: Array, dimensions: int = 3) -> None:
        self.keys = histogram.keys
        self.counts = histogram.counts
        self.colors = histogram.colors
        self.space = space
        self.dimensions = dimensions if self.colors.min() >= OPAQUE else 4
        color_count = len(self.colors)
        planes = space.to_planes(self.colors, self.dimensions)
        padded_weights = np.zeros(planes.shape[1], np.float32)
        padded_weights[:color_count] = weights
        self.points = Samples(planes, padded_weights, color_count)

    def to_vectors(self, pixels: Array) -> Array:
        """Convert packed pixels to (n, dimensions) coordinates in the samples' space."""
        return self.space.to_vectors(pixels, self.dimensions)

    def reduce_to(self, target_count: int) -> Samples:
        """Pool similar colors into about `target_count` samples, each with its members' total weight and mean."""
        planes, weights, color_count = self.points
        if color_count <= target_count * MIN_POOLING_RATIO:
            return self.points
        ignored_bits = kernel.choose_ignored_bits(self.keys, target_count * POOLING_CELL_FRACTION)
        max_bin_weight = MAX_BIN_WEIGHT_RATIO * weights.sum() / target_count
        bins = np.empty((self.dimensions + 1, color_count), np.float32)
        bin_count = kernel.pool_colors(self.keys, planes, weights, ignored_bits, max_bin_weight, bins)
        return Samples.from_planes(bins[:-1, :bin_count], bins[-1, :bin_count])


def choose_sampling_step(pixel_count: int, sample_count: int) -> int:
    """Return the step that takes at most about `sample_count` samples, rising to three times that for large images."""
    step = isqrt(pixel_count // sample_count) + 1
    large_image_step = isqrt(pixel_count // (3 * sample_count)) + 2
    return min(step, large_image_step)


def _compute_frame_histogram(pixels: Array, step: int) -> Histogram:
    """Sample (h, w) packed pixels, and add the colors that sampling must not miss."""
    histogram = Histogram.from_pixels(pixels, step)
    return histogram if step == 1 else add_required_colors(histogram, pixels)


def add_required_colors(histogram: Histogram, pixels: Array) -> Histogram:
    """Return the `histogram` of a sample of `pixels`, with those of their colors that sampling must not miss."""
    required_colors = _find_required_colors(pixels, histogram)
    if len(required_colors) == 0:
        return histogram
    supplement = Histogram.from_pixels(required_colors[None])
    supplement.counts[LOW_CONTRAST:] = 0  # These pixels were not neighbors in the image.
    return Histogram.merge_all([histogram, supplement])


def _find_required_colors(pixels: Array, sampled: Histogram) -> Array:
    """Return the colors of `pixels` that must be added to the histogram of a sample of them."""
    required_colors = np.empty(0, np.uint32)
    if len(sampled.keys) <= MAX_COLORS:
        # The image may fit a palette exactly, which requires every color.
        distinct_colors = find_distinct_colors(pixels)
        required_colors = distinct_colors[~np.isin(distinct_colors, sampled.colors, assume_unique=True)]
    least_opaque = pixels.min()
    if least_opaque < OPAQUE:
        # The extremes of alpha determine whether the palette needs a transparent and an opaque entry.
        required_colors = np.append(required_colors, [least_opaque, pixels.max()])
    return required_colors


def _sum_histograms(histograms: list[Histogram]) -> Histogram:
    """Return the exact sum of one or more histograms."""
    if len(histograms) == 1:
        return histograms[0]
    keys = np.concatenate([histogram.keys for histogram in histograms])
    counts = np.hstack([histogram.counts for histogram in histograms])
    return _sum_duplicate_keys(keys, counts)


def _sum_duplicate_keys(keys: Array, counts: Array) -> Histogram:
    """Build a histogram from unsorted keys, summing the counts of equal ones."""
    order = np.argsort(keys, kind="stable")
    run_starts = _find_run_starts(keys[order])
    summed_counts = np.add.reduceat(counts.take(order, axis=1), run_starts, axis=1)
    return Histogram(keys[order[run_starts]], summed_counts)


def _find_run_starts(values: Array) -> Array:
    """Return the index at which each run of equal integers starts."""
    # The complement differs from the first value, so index 0 always starts a run.
    return np.flatnonzero(np.diff(values, prepend=~values[:1]))
