"""Divisive clustering at density valleys, which finds well-separated groups of very unequal weight.

k-means splits a large group before it gives a centroid to a rare one. Here a group is split in two only if its
projection on some direction has a density valley between two well-separated modes.
"""

from collections import deque

import numpy as np

from imgquant.arrays import Array
from imgquant.clustering.kmeans import kmeans

MAX_MODES = 9  # A typical photo has more modes than this, and they are not classes.
MIN_MODE_FRACTION = 0.002  # Of the total weight.

PRINCIPAL_DIRECTIONS = 3
CENTROID_DIRECTIONS = 10
MAX_CLUSTERED_ROWS = 8000  # For finding the centroid directions.

BIN_COUNT = 128
RANGE_BIN_COUNT = 16 * BIN_COUNT  # For finding the range of the projections without their outliers.
OUTLIER_WEIGHT_RATIO = 1 / 8  # Each end of that range excludes this fraction of a mode's minimum weight.
RANGE_MARGIN_SIGMAS = 4  # The range is then widened by this multiple of the noise.
MIN_BANDWIDTH_BINS = 2
MIN_PEAK_DENSITY = 1e-30  # Avoids division by zero.

# A threshold must meet one of these pairs: a minimum separation of the two sides, in their pooled standard
# deviations, and a maximum density relative to the lower peak. A halved uniform distribution has 3.5 and 1.
SPLIT_CRITERIA = ((2.8, 0.4), (4.0, 0.8))


def find_modes(rows: Array, weights: Array, noise: float) -> Array:
    """Group points by the modes of their density.

    Parameters
    ----------
    rows : ndarray of shape (n, d)
        The points.
    weights : ndarray of shape (n,)
        Their weights.
    noise : float
        The standard deviation of the measurement noise, in the units of `rows`. Finer structure is ignored.

    Returns
    -------
    ndarray of shape (n,), intp
        The group of each point, from 0. There are at most `MAX_MODES` groups.
    """
    labels = np.zeros(len(rows), np.intp)
    min_weight = MIN_MODE_FRACTION * weights.sum()
    mode_count = 1
    pending_labels = deque([0])
    while pending_labels and mode_count < MAX_MODES:
        members = np.flatnonzero(labels == pending_labels[0])
        is_above = _find_best_split(rows[members], weights[members], noise, min_weight)
        if is_above is None:
            pending_labels.popleft()
        else:
            labels[members[is_above]] = mode_count
            pending_labels.append(mode_count)
            mode_count += 1
    return labels


def _find_best_split(rows: Array, weights: Array, noise: float, min_weight: float) -> Array | None:
    """Return a mask of the points on one side of the best valley, or None if the points are unimodal."""
    centered = rows - np.average(rows, axis=0, weights=weights)
    best_score = 0.0
    best_mask = None
    for direction in _propose_directions(centered, weights, noise):
        projections = centered @ (direction / np.linalg.norm(direction))
        score, threshold = _find_valley(projections, weights, noise, min_weight)
        if score > best_score:
            best_score = score
            best_mask = projections > threshold
    return best_mask


def _propose_directions(centered: Array, weights: Array, noise: float) -> Array:
    """Return (m, d) nonzero directions along which to look for a valley."""
    row_count, dimensions = centered.shape
    covariance = (centered.T * weights) @ centered / weights.sum() + noise**2 * np.eye(dimensions)
    variances, axes = np.linalg.eigh(covariance)
    if dimensions == 1:
        return axes
    # After whitening, a rare group lies far from the origin, so k-means places a centroid in its direction.
    whitening = axes / np.sqrt(variances)
    step = 1 + row_count // MAX_CLUSTERED_ROWS
    clustering = kmeans(centered[::step] @ whitening, CENTROID_DIRECTIONS, weights=weights[::step], effort="fast")
    directions = np.vstack([axes.T[-PRINCIPAL_DIRECTIONS:], clustering.centroids @ whitening.T])
    return directions[np.linalg.norm(directions, axis=1) > 0]


def _find_valley(projections: Array, weights: Array, noise: float, min_weight: float) -> tuple[float, float]:
    """Return the score of the best threshold on `projections`, or 0 if none qualifies, and that threshold."""
    low, high = _find_robust_range(projections, weights, noise, min_weight)
    bins_per_unit = BIN_COUNT / (high - low)
    bins = np.clip((projections - low) * bins_per_unit, 0, BIN_COUNT - 1).astype(np.intp)
    bin_weights = np.bincount(bins, weights, BIN_COUNT)
    noise_bins = noise * bins_per_unit

    # Element i of each array describes the threshold between the bins i and i + 1.
    separations, lighter_side_weights = _measure_separations(bin_weights, noise_bins, min_weight)
    relative_densities = _compute_relative_densities(bin_weights, max(noise_bins, MIN_BANDWIDTH_BINS))
    qualifies = np.zeros(BIN_COUNT, bool)
    for min_separation, max_density in SPLIT_CRITERIA:
        qualifies |= (separations >= min_separation) & (relative_densities <= max_density)
    qualifies &= lighter_side_weights >= min_weight

    scores = np.where(qualifies, separations * (1 - relative_densities), 0)
    best_bin = scores.argmax()
    threshold = low + (best_bin + 1) * (high - low) / BIN_COUNT
    return float(scores[best_bin]), float(threshold)


def _find_robust_range(projections: Array, weights: Array, noise: float, min_weight: float) -> tuple[float, float]:
    """Return the range of `projections` without outliers, widened by a margin for noise."""
    bin_weights, edges = np.histogram(projections, RANGE_BIN_COUNT, weights=weights)
    tail_weight = min_weight * OUTLIER_WEIGHT_RATIO
    first_bin, last_bin = np.searchsorted(np.cumsum(bin_weights), [tail_weight, bin_weights.sum() - tail_weight])
    margin = RANGE_MARGIN_SIGMAS * noise
    return edges[first_bin] - margin, edges[min(last_bin + 1, RANGE_BIN_COUNT)] + margin


def _measure_separations(bin_weights: Array, noise_bins: float, min_weight: float) -> tuple[Array, Array]:
    """Return, for each threshold, the distance of the sides' means in standard deviations, and the lesser weight."""
    powers = np.arange(BIN_COUNT) ** np.arange(3)[:, None]
    lower_moments = np.cumsum(bin_weights * powers, axis=1)
    upper_moments = lower_moments[:, -1:] - lower_moments
    side_weights, sums, square_sums = np.stack([lower_moments, upper_moments], axis=1)  # Each is (2, BIN_COUNT).
    divisors = np.maximum(side_weights, min_weight)
    means = sums / divisors
    variances = np.maximum(square_sums / divisors - means**2, 0) + noise_bins**2
    separations = (means[1] - means[0]) / np.sqrt(variances.mean(axis=0))
    return separations, side_weights.min(axis=0)


def _compute_relative_densities(bin_weights: Array, bandwidth: float) -> Array:
    """Return each bin's Gaussian kernel density, divided by the lower of the highest peaks on its two sides."""
    positions = np.arange(BIN_COUNT)
    densities = np.exp(-np.square((positions[:, None] - positions) / bandwidth) / 2) @ bin_weights
    left_peaks = np.maximum.accumulate(densities)
    right_peaks = np.maximum.accumulate(densities[::-1])[::-1]
    return densities / np.maximum(np.minimum(left_peaks, right_peaks), MIN_PEAK_DENSITY)
