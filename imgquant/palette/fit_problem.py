"""The weighted samples and the constraints that a palette is fitted to."""

from typing import Literal, NamedTuple

import numpy as np

from imgquant.arrays import Array
from imgquant.color import OPAQUE, ColorSpace
from imgquant.features.content_statistics import ContentStatistics, compute_content_statistics
from imgquant.features.histogram import ALL, LOW_CONTRAST, SMOOTH, ColorSamples, Histogram

# How the pixels are weighted, by what the palette is for:
#   least_squares  each counts once, and a photo gets plain k-means;
#   nearest        each counts once, and solid colors and accents stay exact;
#   dithered       smooth areas, where banding shows, count more, and so do hues that a small palette would lose;
#   swatches       the blends at edges hardly count;
#   animation      frequent colors count less, so that they are not split among entries and do not flicker.
type SampleWeighting = Literal["least_squares", "nearest", "dithered", "swatches", "animation"]

NO_COLORS = np.empty(0, np.uint32)
# The added weight of a pixel in low-contrast and in smooth surroundings. `python -m benchmarks.tune_search` fits them.
LOW_CONTRAST_WEIGHT = 1.5
SMOOTH_WEIGHT = 3.0
SOLID_WEIGHT = 2


class FitProblem(NamedTuple):
    """Everything about fitting a palette that does not depend on its size."""

    samples: ColorSamples | None  # None if every pixel is transparent.
    placement_samples: ColorSamples | None  # For all but the last iterations, which use the true weights.
    weighting: SampleWeighting
    required_colors: Array  # Packed: the transparent color if the image has it, then the pinned colors.
    statistics: ContentStatistics
    seed: int

    @property
    def solid_colors(self) -> Array:
        """The packed colors of flat areas and lines that are to stay exact."""
        if self.samples is None or self.weighting == "least_squares":
            return NO_COLORS
        return self.samples.colors[self.statistics.solid_indices]

    @property
    def min_color_count(self) -> int:
        """The smallest k that holds the required colors and keeps opaque pixels opaque."""
        has_opaque_pixels = self.samples is not None and self.samples.colors.max() >= OPAQUE
        if has_opaque_pixels and not (self.required_colors >= OPAQUE).any():
            return len(self.required_colors) + 1
        return max(len(self.required_colors), 1)

    def find_exact_palette(self, k: int) -> Array | None:
        """Return the required colors and all of the image's, if they fit in `k` entries."""
        if self.samples is None:
            return self.required_colors
        if len(self.samples.colors) > k:
            return None
        colors = remove_duplicate_colors(np.append(self.required_colors, self.samples.colors))
        return colors if len(colors) <= k else None


def build_fit_problem(
    histogram: Histogram,
    space: ColorSpace,
    weighting: SampleWeighting,
    *,
    pinned_colors: Array = NO_COLORS,
    seed: int = 0,
    statistics: ContentStatistics | None = None,
) -> FitProblem:
    """Convert a histogram to weighted samples.

    Parameters
    ----------
    histogram : Histogram
        The colors to fit.
    space : ColorSpace
        The space in which distance is measured.
    weighting : SampleWeighting
        What the palette is for.
    pinned_colors : ndarray of shape (n,)
        Packed colors that every palette must hold.
    seed : int
        Varies the refinement of the centroids.
    statistics : ContentStatistics, optional
        Those of `histogram`, if the caller has them.
    """
    statistics = statistics or compute_content_statistics(histogram)
    if histogram.has_transparent:
        pinned_colors = np.append(np.uint32(0), pinned_colors)
    required_colors = remove_duplicate_colors(pinned_colors)
    visible = histogram.drop_transparent()
    if not len(visible.keys):
        return FitProblem(None, None, weighting, required_colors, statistics, seed)

    if weighting == "least_squares" and statistics.is_graphic:
        weighting = "nearest"
    dimension_count = 4 if (required_colors < OPAQUE).any() else 3
    samples = ColorSamples(visible, space, _compute_weights(visible, weighting), dimension_count)
    if weighting != "least_squares":
        samples.points.weights[statistics.solid_indices] *= SOLID_WEIGHT
    placement_samples = samples
    if weighting == "animation":
        root_weights = np.sqrt(samples.points.weights[: len(visible.keys)])
        placement_samples = ColorSamples(visible, space, root_weights, samples.dimensions)
    return FitProblem(samples, placement_samples, weighting, required_colors, statistics, seed)


def _compute_weights(histogram: Histogram, weighting: SampleWeighting) -> Array:
    counts = histogram.counts
    match weighting:
        case "dithered":
            return counts[ALL] + LOW_CONTRAST_WEIGHT * counts[LOW_CONTRAST] + SMOOTH_WEIGHT * counts[SMOOTH]
        case "swatches":
            # The smoother the image, the more surely its remaining pixels are anti-aliasing and not texture.
            edge_weight = float(np.clip(2 - 2.4 * counts[SMOOTH].sum() / counts[ALL].sum(), 0.03, 1))
            return edge_weight * counts[ALL] + (1 - edge_weight) * (0.1 * counts[LOW_CONTRAST] + counts[SMOOTH])
        case _:
            return counts[ALL]


def remove_duplicate_colors(colors: Array) -> Array:
    """Drop the repeats from a few packed colors, keeping their order."""
    return np.array(list(dict.fromkeys(colors.tolist())), np.uint32)
