"""Estimates of the number of clusters.

An error in this module is a weighted mean squared distance, in units where black to white is 1.

References
----------
Rousseeuw, "Silhouettes: a graphical aid to the interpretation and validation of cluster analysis", 1987.
"""

import numpy as np

from imgquant.arrays import Array
from imgquant.clustering.initialization import initialize_centroids
from imgquant.clustering.kmeans import kmeans
from imgquant.clustering.lloyd import LloydResult, run_lloyd
from imgquant.clustering.samples import Samples, compute_squared_distances

MAX_SILHOUETTE_CLUSTERS = 10
MAX_FITTED_ROWS = 20_000
MAX_SCORED_ROWS = 1000  # The silhouette needs all pairwise distances.

MAX_ESTIMATED_COLORS = 12
TRIAL_MAX_ITERATIONS = 8
TRIAL_TOLERANCE = 1e-3
SCREENING_ITERATIONS = 2

IMPERCEPTIBLE_ERROR = 0.006**2
ACCEPTABLE_ERROR = 0.055**2  # The image is still recognizable.
GRAPHIC_RESIDUAL_ERROR = 0.035**2  # From anti-aliasing and JPEG noise, when a graphic has all its colors.

MIN_ELBOW_RATIO = 1.7  # Splitting a class by its shading reduces the error by less.
DISTINCT_COLOR_MARGIN = 1.25  # Over the error ratio of a uniform gradient.
GRAPHIC_ERROR_FACTOR = 2.7  # An image with several distinct colors needs fewer swatches for its remaining shades.
HIGH_CONTRAST_DISTANCE = 0.3  # Between the two centroids of k=2.
HIGH_CONTRAST_ERROR_RATIO = 8  # The required reduction from the error of k=1.


def compute_silhouette_scores(rows: Array, seed: int = 0) -> dict[int, float]:
    """Compute the mean silhouette coefficient of k-means for each k from 2 to 10.

    Parameters
    ----------
    rows : ndarray of shape (n, d)
        The points. At most 20,000 are clustered, and at most 1,000 of those are scored.
    seed : int, default 0
        The seed for those subsamples.

    Returns
    -------
    dict of int to float
        The score for each k: near 1 for well-separated clusters, and near 0 for overlapping ones. A k is omitted
        if it is not below n, or if one of its clusters has no scored point.
    """
    if len(rows) > MAX_SCORED_ROWS:
        rng = np.random.default_rng(seed)
        rows = rows[rng.choice(len(rows), min(len(rows), MAX_FITTED_ROWS), replace=False)]
    scored_rows = rows[:MAX_SCORED_ROWS]
    distances = np.sqrt(compute_squared_distances(scored_rows, scored_rows))
    scores = {}
    for k in range(2, min(MAX_SILHOUETTE_CLUSTERS, len(rows) - 1) + 1):
        labels = kmeans(rows, k).labels[:MAX_SCORED_ROWS]
        cluster_sizes = np.bincount(labels, minlength=k)
        if cluster_sizes.all():
            scores[k] = _compute_mean_silhouette(distances, labels, cluster_sizes)
    return scores


def estimate_class_count(samples: Samples, black_white_distance: float) -> int:
    """Estimate the number of classes by the elbow method.

    Parameters
    ----------
    samples : Samples
        The feature vectors.
    black_white_distance : float
        The full range of the feature space, by which errors are normalized.

    Returns
    -------
    int
        The largest k, up to 12, that reduces the error sharply. Without one, 1 for nearly uniform samples, else 2.
    """
    _, errors = _fit_each_k(samples, black_white_distance)
    elbows = [k for k, ratio in _compute_error_ratios(errors).items() if ratio > MIN_ELBOW_RATIO]
    if elbows:
        return max(elbows)
    return 2 if errors[1] > ACCEPTABLE_ERROR else 1


def estimate_swatch_count(samples: Samples, black_white_distance: float) -> int:
    """Estimate the number of swatches that represent an image.

    Parameters
    ----------
    samples : Samples
        The image's colors.
    black_white_distance : float
        The distance from black to white in their color space.

    Returns
    -------
    int
        From 1 to 12: the number of distinct colors, or more if the error would otherwise be unacceptable,
        as it is for a photo, which has no distinct colors.
    """
    results, errors = _fit_each_k(samples, black_white_distance)
    distinct_color_count = _count_distinct_colors(errors)
    max_error = ACCEPTABLE_ERROR
    if distinct_color_count > 2:
        max_error *= GRAPHIC_ERROR_FACTOR
    squared_contrast = np.square(np.ptp(results[2].centroids, axis=0)).sum()
    if squared_contrast > (HIGH_CONTRAST_DISTANCE * black_white_distance) ** 2:
        # Thin lines on a plain background contribute little error, but are the image's content.
        max_error = min(max_error, errors[1] / HIGH_CONTRAST_ERROR_RATIO)
    sufficient_count = min((k for k, error in errors.items() if error < max_error), default=MAX_ESTIMATED_COLORS)
    return max(distinct_color_count, sufficient_count)


def estimate_graphic_color_count(samples: Samples, black_white_distance: float, max_count: int) -> int:
    """Estimate the number of colors of a flat graphic.

    Parameters
    ----------
    samples : Samples
        The image's colors.
    black_white_distance : float
        The distance from black to white in their color space.
    max_count : int
        The upper limit.

    Returns
    -------
    int
        The number of colors if the image is a graphic with fewer than `max_count`, and otherwise `max_count`.
    """
    # One short fit rejects most photos, which saves fitting every k.
    screening = run_lloyd(samples, initialize_centroids(samples, max_count), SCREENING_ITERATIONS)
    if screening.inertia > GRAPHIC_RESIDUAL_ERROR / 2 * black_white_distance**2 * samples.weights.sum():
        return max_count
    color_count = estimate_swatch_count(samples, black_white_distance)
    if color_count >= max_count:
        return max_count
    error = _compute_normalized_error(_fit_trial(samples, color_count), black_white_distance)
    return color_count if error < GRAPHIC_RESIDUAL_ERROR else max_count


def _compute_mean_silhouette(distances: Array, labels: Array, cluster_sizes: Array) -> float:
    """Return the mean silhouette coefficient for (n, n) distances; a point alone in its cluster scores 0."""
    point_indices = np.arange(len(labels))
    distance_sums = distances @ np.eye(len(cluster_sizes))[labels]  # From each point to each cluster.
    neighbor_counts = cluster_sizes[labels] - 1
    intra_cluster = distance_sums[point_indices, labels] / np.maximum(neighbor_counts, 1)
    distance_sums[point_indices, labels] = np.inf
    nearest_cluster = (distance_sums / cluster_sizes).min(axis=1)
    coefficients = (nearest_cluster - intra_cluster) / np.maximum(intra_cluster, nearest_cluster)
    return float(np.where(neighbor_counts > 0, coefficients, 0).mean())


def _fit_trial(samples: Samples, k: int) -> LloydResult:
    """Fit `k` centroids approximately."""
    return run_lloyd(samples, initialize_centroids(samples, k), TRIAL_MAX_ITERATIONS, tolerance=TRIAL_TOLERANCE)


def _compute_normalized_error(result: LloydResult, black_white_distance: float) -> float:
    """Return the mean squared error of a fit, in units where black to white is 1."""
    return result.inertia / result.cluster_weights.sum() / black_white_distance**2


def _fit_each_k(samples: Samples, black_white_distance: float) -> tuple[dict[int, LloydResult], dict[int, float]]:
    """Return the fit and its normalized error for each k from 1 to `MAX_ESTIMATED_COLORS`."""
    results = {k: _fit_trial(samples, k) for k in range(1, MAX_ESTIMATED_COLORS + 1)}
    errors = {k: _compute_normalized_error(result, black_white_distance) for k, result in results.items()}
    return results, errors


def _compute_error_ratios(errors: dict[int, float]) -> dict[int, float]:
    """Return, for each k from 2, the factor by which the perceptible error is lower than with k - 1."""
    return {k: (errors[k - 1] + IMPERCEPTIBLE_ERROR) / (errors[k] + IMPERCEPTIBLE_ERROR) for k in errors if k > 1}


def _count_distinct_colors(errors: dict[int, float]) -> int:
    """Return the largest k that reduces the error by much more than subdividing a uniform gradient would."""
    color_count = 1
    for k, ratio in _compute_error_ratios(errors).items():
        gradient_ratio = (k / (k - 1)) ** 2
        if ratio > DISTINCT_COLOR_MARGIN * gradient_ratio:
            color_count = k
    return color_count
