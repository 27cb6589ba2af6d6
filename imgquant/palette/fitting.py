"""Fit a palette: k-means, followed by the corrections that accents, hues, solid colors and alpha need."""

from typing import NamedTuple

import numpy as np

from imgquant.arrays import Array
from imgquant.clustering.initialization import initialize_centroids
from imgquant.clustering.lloyd import LloydResult, run_lloyd
from imgquant.clustering.refinement import merge_centroids, refine_centroids
from imgquant.clustering.samples import NearestCentroidSearch, Samples, compute_squared_distances
from imgquant.color import OPAQUE
from imgquant.core.effort import DEFAULT_EFFORT, EffortPreset, FitSchedule
from imgquant.errors import TargetError
from imgquant.features.content_statistics import is_high_contrast
from imgquant.features.histogram import ALL, ColorSamples
from imgquant.palette.accents import compute_patch_errors, find_accent
from imgquant.palette.chroma_fit import compute_white_vector, refit_for_chroma
from imgquant.palette.fit_problem import NO_COLORS, FitProblem, remove_duplicate_colors

SMALL_IMAGE_PIXELS_PER_COLOR = 300
LARGE_PALETTE_COLORS = 64
MAX_ACCENTS = 6
# The eye blurs the hue of dithered pixels but not of a patch, whose chroma therefore counts this many times.
DITHERED_PATCH_CHROMA_WEIGHT = 2
# A cluster takes a solid color that has this fraction of its weight: as its only solid color, and as one of several.
SNAP_FRACTION = 0.2
CONTESTED_SNAP_FRACTION = 0.5
OPAQUE_ERROR_WEIGHT = 3  # A few pixels with a large error look this much worse than the same error spread thin.
EXTREME_FRACTION = 0.02  # The darkest and the lightest pixels that a dither must be able to mix.


class FittedPalette(NamedTuple):
    """The result of `fit_palette`."""

    colors: Array  # Packed and distinct, with the required colors first.
    accent_colors: Array = NO_COLORS  # Those that were added for a line or a patch.


class _PartialFit(NamedTuple):
    """A clustering whose first centroids are exact colors, which do not move."""

    clustering: LloydResult
    fixed_colors: Array


def fit_palette(
    problem: FitProblem, k: int, effort: EffortPreset = DEFAULT_EFFORT, *, spans_lightness: bool = False
) -> FittedPalette:
    """Fit `k` distinct colors, or fewer if the image has fewer.

    Parameters
    ----------
    problem : FitProblem
        The samples and the required colors.
    k : int
        The number of palette entries.
    effort : EffortPreset
        Sets the number of samples and iterations.
    spans_lightness : bool
        Extend the palette to the image's darkest and lightest colors, since a dither mixes only between entries.

    Raises
    ------
    TargetError
        If `k` is below `problem.min_color_count`.
    """
    if k < problem.min_color_count:
        raise TargetError(
            f"k={k} is below the {problem.min_color_count} entries that transparency and pinned colours need; raise k"
        )
    exact_colors = problem.find_exact_palette(k)
    if exact_colors is not None:
        return FittedPalette(exact_colors)
    if k == len(problem.required_colors):
        return FittedPalette(problem.required_colors)
    samples = problem.samples
    assert samples is not None

    fit = _PartialFit(_run_kmeans(problem, k, _select_schedule(problem, k, effort)), problem.required_colors)
    if problem.weighting != "least_squares":
        fit = _add_accents(problem, fit, k)
    accent_colors = fit.fixed_colors[len(problem.required_colors) :]
    if problem.weighting == "dithered":
        samples, clustering = refit_for_chroma(
            samples, fit.clustering, fixed_count=len(fit.fixed_colors), seed=problem.seed
        )
        fit = fit._replace(clustering=clustering)
    if problem.weighting != "least_squares":
        fit = _snap_to_solid_colors(samples, problem.statistics.solid_indices, fit)
    if spans_lightness and k > 1:
        _extend_lightness_range(samples, fit)
    return FittedPalette(_round_centroids(samples, fit, k, len(problem.required_colors)), accent_colors)


def _select_schedule(problem: FitProblem, k: int, effort: EffortPreset) -> FitSchedule:
    assert problem.samples is not None
    if problem.weighting != "dithered":
        return effort.fit
    is_small_image = problem.samples.counts[ALL].sum() < SMALL_IMAGE_PIXELS_PER_COLOR * k
    if is_small_image and effort.small_image_fit is not effort.fit:
        return effort.small_image_fit
    return effort.large_palette_fit if k > LARGE_PALETTE_COLORS else effort.fit


def _run_kmeans(problem: FitProblem, k: int, schedule: FitSchedule) -> LloydResult:
    """Cluster a coarse reduction of the samples, then a finer one, then all of them."""
    assert problem.samples is not None
    assert problem.placement_samples is not None
    fixed_count = len(problem.required_colors)

    points = problem.placement_samples.reduce_to(schedule.coarse_samples_per_color * (k + 24))
    centroids = _initialize_around_required_colors(problem.samples, points, problem.required_colors, k)
    clustering = run_lloyd(points, centroids, 40, tolerance=3 * schedule.tolerance, fixed_count=fixed_count)
    refinement_iterations = schedule.refinement_iterations
    if k > LARGE_PALETTE_COLORS:
        refinement_iterations -= 1
    clustering = refine_centroids(points, clustering, refinement_iterations, fixed_count=fixed_count, seed=problem.seed)

    if schedule.fine_samples_per_color:
        points = problem.placement_samples.reduce_to(schedule.fine_samples_per_color * (k + 48))
    clustering = run_lloyd(points, clustering.centroids, 60, tolerance=schedule.tolerance, fixed_count=fixed_count)
    return run_lloyd(
        problem.samples.points, clustering.centroids, schedule.final_iterations, tolerance=1e-6, fixed_count=fixed_count
    )


def _initialize_around_required_colors(samples: ColorSamples, points: Samples, required_colors: Array, k: int) -> Array:
    """Return (k, d) centroids that start with those of the required colors."""
    fixed_count = len(required_colors)
    if not required_colors.any():  # A transparent entry serves no sample, so it displaces no centroid.
        return np.vstack([np.zeros((fixed_count, samples.dimensions)), initialize_centroids(points, k - fixed_count)])
    centroids = np.vstack([samples.to_vectors(required_colors), initialize_centroids(points, k)])
    clustering = run_lloyd(points, centroids, 2, fixed_count=fixed_count)
    return merge_centroids(clustering.centroids, clustering.cluster_weights, k, fixed_count)


def _refit_free_centroids(samples: ColorSamples, fixed_colors: Array, free_centroids: Array) -> _PartialFit:
    centroids = np.vstack([samples.to_vectors(fixed_colors), free_centroids])
    return _PartialFit(
        run_lloyd(samples.points, centroids, 3, tolerance=1e-3, fixed_count=len(fixed_colors)), fixed_colors
    )


def _add_accents(problem: FitProblem, fit: _PartialFit, k: int) -> _PartialFit:
    """Give each accent the entry that the cheapest merge frees, as long as the merge is the smaller error."""
    assert problem.samples is not None
    line_candidates = problem.statistics.solid_indices[: 0 if problem.statistics.is_graphic else None]
    for _ in range(min(k // 4, k - len(fit.fixed_colors) - 1, MAX_ACCENTS)):
        clustering, fixed_colors = fit
        accent = find_accent(problem.samples, clustering, line_candidates, _get_patch_chroma_weight(problem))
        if accent is None or accent.color in fixed_colors:
            break
        centroids = clustering.centroids
        merged = merge_centroids(centroids, clustering.cluster_weights, len(centroids) - 1, len(fixed_colors))
        if _measure_merge_error(problem, clustering, merged) > accent.distance:
            break
        fit = _refit_free_centroids(problem.samples, np.append(fixed_colors, accent.color), merged[len(fixed_colors) :])
    return fit


def _get_patch_chroma_weight(problem: FitProblem) -> float:
    return DITHERED_PATCH_CHROMA_WEIGHT if problem.weighting == "dithered" else 1


def _measure_merge_error(problem: FitProblem, clustering: LloydResult, merged_centroids: Array) -> float:
    """Return how far a merge moves the centroids. One that serves a solid area is measured as a patch is."""
    assert problem.samples is not None
    centroids = clustering.centroids
    nearest_centroids: Array = merged_centroids[compute_squared_distances(centroids, merged_centroids).argmin(axis=1)]
    differences = centroids - nearest_centroids
    errors = np.square(differences).sum(axis=1)
    solid_indices = problem.statistics.solid_indices
    area_clusters = clustering.labels[solid_indices[~is_high_contrast(problem.samples.counts[:, solid_indices])]]
    chroma_weight = _get_patch_chroma_weight(problem)
    errors[area_clusters] = compute_patch_errors(differences[area_clusters], problem.samples.space, chroma_weight)
    shifts = np.sqrt(errors)
    # In a graphic, two colors that become one are a loss of the same kind as the accent.
    return float(shifts.sum() if problem.statistics.is_graphic else shifts.max())


def _snap_to_solid_colors(samples: ColorSamples, solid_indices: Array, fit: _PartialFit) -> _PartialFit:
    """Replace each centroid whose cluster is dominated by a solid color with that color."""
    clustering, fixed_colors = fit
    has_several_solid_colors = np.bincount(clustering.labels[solid_indices]) > 1
    sample_by_cluster: dict[int, int] = {}
    for index in solid_indices.tolist():  # The most frequent comes first.
        cluster = int(clustering.labels[index])
        min_fraction = CONTESTED_SNAP_FRACTION if has_several_solid_colors[cluster] else SNAP_FRACTION
        is_dominant = samples.points.weights[index] >= min_fraction * clustering.cluster_weights[cluster]
        if is_dominant and cluster >= len(fixed_colors):
            sample_by_cluster.setdefault(cluster, index)
    if not sample_by_cluster:
        return fit
    free_centroids = np.delete(clustering.centroids, [*range(len(fixed_colors)), *sample_by_cluster], axis=0)
    snapped_colors = samples.colors[list(sample_by_cluster.values())]
    return _refit_free_centroids(samples, np.append(fixed_colors, snapped_colors), free_centroids)


def _extend_lightness_range(samples: ColorSamples, fit: _PartialFit) -> None:
    """Move the lightest and the darkest centroid out to the mean of the most extreme pixels, in place."""
    centroids = fit.clustering.centroids
    points = samples.reduce_to(2000)
    rows = points.get_rows()
    weights = points.weights[: points.size]
    toward_white = compute_white_vector(samples.space)
    for direction in (toward_white, -toward_white):
        order = np.argsort(-(rows[:, :3] * direction).sum(axis=1), kind="stable")
        extreme = order[: 1 + np.searchsorted(np.cumsum(weights[order]), EXTREME_FRACTION * weights.sum())]
        extreme_mean = np.average(rows[extreme], axis=0, weights=weights[extreme])
        outermost = int((centroids[:, :3] * direction).sum(axis=1).argmax())
        moves_outward = ((extreme_mean - centroids[outermost])[:3] * direction).sum() > 0
        if moves_outward and outermost >= len(fit.fixed_colors):
            centroids[outermost] = extreme_mean


def _round_centroids(samples: ColorSamples, fit: _PartialFit, k: int, required_count: int) -> Array:
    """Convert the centroids to `k` distinct packed colors."""
    clustering, fixed_colors = fit
    colors = np.append(fixed_colors, samples.space.to_pixels(clustering.centroids[len(fixed_colors) :]))
    if samples.dimensions == 4 and samples.colors.max() >= OPAQUE:
        _make_entries_opaque(samples, clustering, colors, required_count)
    colors = remove_duplicate_colors(colors)
    if len(colors) >= k:
        return colors
    # Rounding made duplicates, whose entries go to the colors with the largest weighted error.
    search = NearestCentroidSearch(samples.points.planes).assign(samples.to_vectors(colors))
    errors = (search.squared_distances * samples.points.weights)[: samples.points.size]
    worst_colors = samples.colors[np.argsort(-errors, kind="stable")[:k]]
    return remove_duplicate_colors(np.append(colors, worst_colors))[:k]


def _make_entries_opaque(samples: ColorSamples, clustering: LloydResult, colors: Array, required_count: int) -> None:
    """Make an entry opaque, in place, where that costs less than moving its opaque pixels to another entry.

    An opaque pixel may take only an opaque entry.
    """
    opaque_indices = np.flatnonzero(samples.colors >= OPAQUE)
    labels = clustering.labels[opaque_indices]
    weights = samples.points.weights[opaque_indices]
    opaque_weights = np.bincount(labels, weights, len(colors))
    clusters = np.argsort(-opaque_weights, kind="stable")[: np.count_nonzero(opaque_weights)]
    clusters = clusters[(clusters >= required_count) & (colors[clusters] < OPAQUE)]
    opaque_sums = [np.bincount(labels, weights * plane[opaque_indices], len(colors)) for plane in samples.points.planes]
    opaque_means = np.transpose(opaque_sums)[clusters] / opaque_weights[clusters, None]

    colors_on_gray = samples.space.to_pixels(clustering.centroids[:, :3])
    opaque_colors = np.where(colors >= OPAQUE, colors, colors_on_gray)
    opaque_vectors = samples.to_vectors(opaque_colors)
    distances = compute_squared_distances(opaque_means, opaque_vectors)
    translucent_weights = clustering.cluster_weights - opaque_weights
    conversion_costs = np.square(opaque_vectors - clustering.centroids).sum(axis=1) * translucent_weights

    for cluster, cluster_distances in zip(clusters.tolist(), distances, strict=True):
        added_error = cluster_distances[colors >= OPAQUE].min(initial=np.inf) - cluster_distances[cluster]
        if OPAQUE_ERROR_WEIGHT * opaque_weights[cluster] * added_error > conversion_costs[cluster]:
            colors[cluster] = opaque_colors[cluster]
    if colors.max() < OPAQUE:
        colors[-1] = opaque_colors[-1]
