"""Find the small patches and thin lines that a viewer notices and least squares gives up."""

import math
from typing import NamedTuple

import numpy as np

from imgquant.arrays import Array
from imgquant.clustering.lloyd import LloydResult
from imgquant.color import ColorSpace, unpack_rgba
from imgquant.features.content_statistics import is_high_contrast
from imgquant.features.histogram import LOW_CONTRAST, ColorSamples
from imgquant.palette.chroma_fit import compute_squared_chroma

MAX_LINE_ERROR_LEVELS = 4
MIN_ACCENT_DISTANCE = 0.11  # From the nearest centroid, where black to white is 1.
MIN_ACCENT_ERROR_RATIO = 6  # Its squared distance over the image's mean.
MIN_ACCENT_PIXELS = 4
MAX_PATCH_TRIALS = 4
# A patch is the colors within the inner radius, and it must hold most of those within the outer one; otherwise it is
# the tail of a cluster. The radii are fractions of the patch's distance from its centroid.
INNER_RADIUS = 0.3
OUTER_RADIUS = 0.7
MIN_INNER_FRACTION = 0.7


class Accent(NamedTuple):
    """A color that deserves a palette entry of its own."""

    color: np.uint32
    distance: float  # From its nearest centroid, with weighted chroma; infinite for a line, which must be exact.


def compute_patch_errors(differences: Array, space: ColorSpace, chroma_weight: float) -> Array:
    """Return the (n,) squared errors that a viewer sees in patches whose colors are off by (n, d) `differences`."""
    added_chroma_errors = (chroma_weight**2 - 1) * compute_squared_chroma(differences, space)
    return np.square(differences).sum(axis=1) + added_chroma_errors


def find_accent(
    samples: ColorSamples, clustering: LloydResult, solid_indices: Array, chroma_weight: float
) -> Accent | None:
    """Return the most prominent line or patch that has no centroid near it.

    `solid_indices` are the samples that may be lines. `chroma_weight` multiplies the chroma error of a patch.
    """
    return _find_line_accent(samples, clustering, solid_indices) or _find_patch_accent(
        samples, clustering, chroma_weight
    )


def _find_line_accent(samples: ColorSamples, clustering: LloydResult, solid_indices: Array) -> Accent | None:
    line_indices = solid_indices[is_high_contrast(samples.counts[:, solid_indices])]
    if not len(line_indices):
        return None
    line_colors = samples.colors[line_indices]
    nearest_colors = samples.space.to_pixels(clustering.centroids[clustering.labels[line_indices]])
    level_errors = np.abs(unpack_rgba(nearest_colors).astype(int) - unpack_rgba(line_colors)).max(axis=1)
    is_shifted = level_errors > MAX_LINE_ERROR_LEVELS
    return Accent(line_colors[is_shifted.argmax()], math.inf) if is_shifted.any() else None


def _find_patch_accent(samples: ColorSamples, clustering: LloydResult, chroma_weight: float) -> Accent | None:
    min_error = max(
        (MIN_ACCENT_DISTANCE * samples.space.black_white_distance) ** 2,
        MIN_ACCENT_ERROR_RATIO * clustering.inertia / clustering.cluster_weights.sum(),
    )
    errors = clustering.squared_distances[: samples.points.size]
    interior_counts = samples.counts[LOW_CONTRAST]
    outliers = np.flatnonzero((errors > min_error / 9) & (interior_counts > 0))
    if not len(outliers):
        return None
    planes = samples.points.planes.take(outliers, axis=1)
    errors = errors[outliers]
    interior_counts = interior_counts[outliers]
    differences = planes.T - clustering.centroids[clustering.labels[outliers]]
    patch_errors = compute_patch_errors(differences, samples.space, chroma_weight)

    priorities = np.where(patch_errors > min_error, patch_errors * np.sqrt(np.sqrt(interior_counts)), 0)
    for _ in range(MAX_PATCH_TRIALS):
        if not priorities.any():
            break
        center = priorities.argmax()
        squared_radii = np.square(planes - planes[:, center, None]).sum(axis=0) / errors[center]
        is_inside_outer = squared_radii < OUTER_RADIUS**2
        patch_counts = interior_counts * (squared_radii < INNER_RADIUS**2)
        outer_count = (interior_counts * is_inside_outer).sum()
        if patch_counts.sum() >= max(MIN_ACCENT_PIXELS, MIN_INNER_FRACTION * outer_count):
            index = outliers[_select_representative(planes, patch_counts)]
            return Accent(samples.colors[index], float(np.sqrt(patch_errors[center])))
        priorities[is_inside_outer] = 0
    return None


def _select_representative(planes: Array, counts: Array) -> int:
    """Return the index of the color that has over a third of the pixels, or else of the one nearest their mean."""
    if 3 * counts.max() > counts.sum():
        return int(counts.argmax())
    mean = (planes * counts).sum(axis=1, keepdims=True) / counts.sum()
    return int(np.where(counts > 0, np.square(planes - mean).sum(axis=0), np.inf).argmin())
