"""Refit a small palette so that dithering can reproduce the image's hues.

k-means minimizes the distance from each color to its nearest entry, but a viewer of a dithered image sees mixtures of
entries. A color between entries is then reproduced well, and one outside their convex hull loses its hue, however the
indices are chosen. With ``c`` the squared chroma error of a color's best mixture, the objective here is the weighted
sum over the colors of::

    c + PIXEL_ERROR_WEIGHT * (mean squared error of the mixture's pixels) + outlier_scale * c**2

The last term, a fourth power, makes a small area that has lost its hue cost more than a slight error in a large one.
Iteratively reweighted k-means proposes palettes, and the one with the lowest objective is returned.

References
----------
Frank and Wolfe, "An algorithm for quadratic programming", 1956.
"""

from copy import copy
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from imgquant.arrays import Array
from imgquant.clustering.lloyd import LloydResult, run_lloyd
from imgquant.clustering.refinement import merge_centroids, refine_centroids
from imgquant.clustering.samples import NearestCentroidSearch, Samples, compute_squared_distances
from imgquant.color import ColorSpace
from imgquant.features.histogram import ColorSamples

MIN_VISIBLE_COLORS = 3  # Two entries could gain a hue only by giving up their range of lightness.
SUFFICIENT_COLOR_COUNT = 64  # From this palette size, k-means alone covers the hues.
PIXEL_ERROR_WEIGHT = 0.15  # Dither noise shows this much, relative to an error of the same size in a whole area.
INVISIBLE_CHROMA_ERROR = 0.012  # Where black to white is 1. Without it, a gray screenshot's faint tints are outliers.

REWEIGHTING_GAIN = 0.035  # Small steps, because a large one trades the hue of one area for that of another.
REWEIGHTING_ITERATIONS = 2
SWAP_ITERATIONS = 4
LLOYD_ITERATIONS = 10
LLOYD_TOLERANCE = 2e-3
SAMPLE_COUNT = 800  # The colors are pooled into about this many samples.

MIXTURE_STEPS = 4  # Fewer overestimate the error of a gray whose nearest entry is saturated.
MIN_SQUARED_DISTANCE = 1e-12  # Prevents division by zero where a mixture equals an entry.


class ChromaFit(NamedTuple):
    """The result of `refit_for_chroma`."""

    samples: ColorSamples  # With the raised weights, so that later iterations do not give up the hues again.
    clustering: LloydResult  # Of those samples.


class _Proposal(NamedTuple):
    """A palette, and its errors under the objective."""

    centroids: Array  # (k, d)
    points: Samples  # With the weights that it was fitted to.
    cost: float
    outlier_weights: Array  # (n,) Each sample's outlier term over its squared chroma error.
    worst_index: int  # The sample with the largest outlier term.


def compute_white_vector(space: ColorSpace) -> Array:
    """Return the (3,) coordinates of white, which is the direction of lightness because the origin is mid-gray."""
    return space.to_vectors(np.array([0xFFFFFFFF], np.uint32))[0]


def compute_squared_chroma(differences: Array, space: ColorSpace) -> Array:
    """Return the (n,) squared lengths of (n, d) color differences, without their lightness and alpha."""
    toward_white = compute_white_vector(space)
    differences = differences[:, :3]
    squared_lightness = np.square((differences * toward_white).sum(axis=1)) / np.square(toward_white).sum()
    return np.maximum(np.square(differences).sum(axis=1) - squared_lightness, 0)


def refit_for_chroma(
    samples: ColorSamples, clustering: LloydResult, *, fixed_count: int = 0, seed: int = 0
) -> ChromaFit:
    """Move centroids to the colors whose hue no mixture of the present centroids reproduces.

    Parameters
    ----------
    samples : ColorSamples
        The image's colors.
    clustering : LloydResult
        A k-means solution for `samples`.
    fixed_count : int, default 0
        The number of leading centroids that never move.
    seed : int, default 0
        Varies the search for better local minima.

    Returns
    -------
    ChromaFit
        A solution whose objective is no higher; the arguments themselves for under 3 visible centroids, or over 63.
    """
    k = len(clustering.centroids)
    if k == fixed_count or k >= SUFFICIENT_COLOR_COUNT:
        return ChromaFit(samples, clustering)
    if clustering.centroids.any(axis=1).sum() < MIN_VISIBLE_COLORS:  # The transparent entry is the origin.
        return ChromaFit(samples, clustering)
    points = samples.reduce_to(SAMPLE_COUNT)
    objective = _ChromaObjective(points, samples.space, clustering.centroids)
    best = _search_by_reweighting(objective, objective.initial_proposal, fixed_count, seed)
    best = _search_by_swapping(objective, best, fixed_count)
    samples = _transfer_weights(samples, points, best.points)
    return ChromaFit(samples, run_lloyd(samples.points, best.centroids, 1, fixed_count=k))


class _ChromaObjective:
    """The module's objective for `points`.

    Its `outlier_scale` is relative to the mean error of the initial centroids, and grows as the palette shrinks.
    """

    def __init__(self, points: Samples, space: ColorSpace, initial_centroids: Array) -> None:
        self._rows = points.get_rows().astype(np.float32)
        self._weights = points.weights[: points.size].astype(np.float64)
        self._space = space
        chroma_errors, pixel_errors = self._compute_errors(initial_centroids)
        invisible_error = (INVISIBLE_CHROMA_ERROR * space.black_white_distance) ** 2
        typical_error = np.average(chroma_errors, weights=self._weights) + invisible_error
        self._outlier_scale = (SUFFICIENT_COLOR_COUNT / len(initial_centroids) - 1) / typical_error
        self.initial_proposal = self._make_proposal(initial_centroids, points, chroma_errors, pixel_errors)

    def evaluate(self, centroids: Array, points: Samples) -> _Proposal:
        """Measure the `centroids` that were fitted to the reweighted `points`."""
        return self._make_proposal(centroids, points, *self._compute_errors(centroids))

    def _compute_errors(self, centroids: Array) -> tuple[Array, Array]:
        mixtures, pixel_errors = _find_mixtures(self._rows, centroids.astype(np.float32))
        return compute_squared_chroma(mixtures - self._rows, self._space), pixel_errors

    def _make_proposal(self, centroids: Array, points: Samples, chroma_errors: Array, pixel_errors: Array) -> _Proposal:
        outlier_weights = self._outlier_scale * self._weights * chroma_errors
        outlier_costs = outlier_weights * chroma_errors
        costs = self._weights * (chroma_errors + PIXEL_ERROR_WEIGHT * pixel_errors) + outlier_costs
        return _Proposal(centroids, points, float(costs.sum()), outlier_weights, int(outlier_costs.argmax()))


def _search_by_reweighting(objective: _ChromaObjective, start: _Proposal, fixed_count: int, seed: int) -> _Proposal:
    """Alternate between raising the weights and running k-means, and return the best proposal on the way."""
    proposals = [start]
    for iteration in range(REWEIGHTING_ITERATIONS):
        points = _raise_weights(proposals[-1])
        clustering = _fit_centroids(points, proposals[-1].centroids, fixed_count)
        clustering = refine_centroids(points, clustering, 1, fixed_count=fixed_count, seed=seed + iteration)
        proposals.append(objective.evaluate(clustering.centroids, points))
    return min(proposals, key=attrgetter("cost"))


def _search_by_swapping(objective: _ChromaObjective, start: _Proposal, fixed_count: int) -> _Proposal:
    """Repeatedly free a centroid by the cheapest merge and put it on the worst sample; return the best proposal.

    Reweighting alone can stop with a centroid between a rare hue and a common gray, where it serves neither.
    """
    k = len(start.centroids)
    proposals = [start]
    for _ in range(SWAP_ITERATIONS):
        previous = proposals[-1]
        points = _raise_weights(previous)
        centroids = np.insert(previous.centroids, fixed_count, points.get_rows([previous.worst_index]), axis=0)
        clustering = run_lloyd(points, centroids, 1, fixed_count=fixed_count + 1)
        centroids = merge_centroids(clustering.centroids, clustering.cluster_weights, k, fixed_count + 1)
        proposals.append(objective.evaluate(_fit_centroids(points, centroids, fixed_count + 1).centroids, points))
    return min(proposals, key=attrgetter("cost"))


def _raise_weights(proposal: _Proposal) -> Samples:
    """Add to the weights of the proposal's samples. None falls, so a hue keeps its entry once its error is gone."""
    planes, weights, size = proposal.points
    return Samples.from_planes(planes[:, :size], weights[:size] + REWEIGHTING_GAIN * proposal.outlier_weights)


def _fit_centroids(points: Samples, centroids: Array, fixed_count: int) -> LloydResult:
    return run_lloyd(points, centroids, LLOYD_ITERATIONS, tolerance=LLOYD_TOLERANCE, fixed_count=fixed_count)


def _transfer_weights(samples: ColorSamples, points: Samples, reweighted_points: Samples) -> ColorSamples:
    """Return a copy of `samples` in which each weight is scaled as that of the nearest of `points` was."""
    factors = reweighted_points.weights[: points.size] / points.weights[: points.size]
    nearest_indices = NearestCentroidSearch(samples.points.planes).assign(points.get_rows()).labels
    reweighted = copy(samples)
    reweighted.points = samples.points._replace(weights=samples.points.weights * factors[nearest_indices])
    return reweighted


def _find_mixtures(rows: Array, centroids: Array) -> tuple[Array, Array]:
    """Return the (n, d) mean of each row's best mixture of centroids, and the (n,) mean squared error of its pixels.

    A mixture costs the squared error of its mean plus `PIXEL_ERROR_WEIGHT` times that of its pixels. It starts as the
    nearest centroid, and each Frank-Wolfe step blends in the centroid that lowers the cost most.
    """
    row_indices = np.arange(len(rows))
    centroid_errors = compute_squared_distances(rows, centroids)
    nearest_indices = centroid_errors.argmin(axis=1)
    mixtures = centroids[nearest_indices]
    pixel_errors = centroid_errors[row_indices, nearest_indices]
    centroid_costs = (1 + PIXEL_ERROR_WEIGHT) * centroid_errors
    for _ in range(MIXTURE_STEPS):
        # Blending in the fraction t of a centroid lowers the cost by t * (slope - t * curvature).
        costs = np.square(mixtures - rows).sum(axis=1) + PIXEL_ERROR_WEIGHT * pixel_errors
        curvatures = compute_squared_distances(mixtures, centroids) + MIN_SQUARED_DISTANCE
        slopes = curvatures + costs[:, None] - centroid_costs
        fractions = np.clip(slopes / (2 * curvatures), 0, 1)
        best_indices = (fractions * (slopes - fractions * curvatures)).argmax(axis=1)
        best_fractions = fractions[row_indices, best_indices]
        mixtures = mixtures + best_fractions[:, None] * (centroids[best_indices] - mixtures)
        pixel_errors = pixel_errors + best_fractions * (centroid_errors[row_indices, best_indices] - pixel_errors)
    return mixtures, pixel_errors
