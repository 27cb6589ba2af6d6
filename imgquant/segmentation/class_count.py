"""The number of classes for k="auto", from the modes of the feature density."""

import math
from typing import NamedTuple

import numpy as np

from imgquant.arrays import Array
from imgquant.clustering.modes import MAX_MODES, find_modes
from imgquant.clustering.samples import compute_squared_distances
from imgquant.features.extractor import FeatureExtractor

COLOR_NOISE = 0.008  # The smallest significant color difference, as a fraction of that from black to white.
STANDARDIZED_NOISE = 0.05  # In standard deviations.
NOISE_SAMPLE_COUNT = 5000
MIN_BAND_LEVELS = 50  # The noise of a band is at most its range divided by this.
MAX_CHROMATICITY_DISTANCE = 0.08  # Between modes that differ only in illumination.
MAX_LIGHTNESS_DEVIATIONS = 4  # Likewise, in standard deviations of the largest mode's lightness.
LAB_LIGHTNESS_OFFSET = 16  # Illumination scales L + 16, a and b by one factor.

# A rare class whose blended edges fill the valley beside its mode is found as a tail of the chromaticities.
MIN_TAIL_DEVIATIONS = 6  # In multiples of the median distance from the median chromaticity.
MIN_TAIL_DISTANCE = 6  # In Lab units, so that compression artifacts on a flat color are no tail.
TAIL_SHARE_RANGE = (0.003, 0.15)
MIN_TAIL_ALIGNMENT = 0.9  # The length of the mean of the tail's unit vectors: it must have one hue.
MIN_TAIL_OVERLAP = 0.9  # The fraction of a rare mode that the tail must contain to replace it.
TAIL_QUANTILE = 0.9  # The pixels at this quantile of the tail are unblended.


class ClassCount(NamedTuple):
    """A number of classes, with the evidence for it."""

    k: int | str  # "auto" if the modes are inconclusive, and the elbow method must decide.
    sample_modes: Array | None = None  # The (n,) mode of each sample, if the modes are the classes.


def count_classes(extractor: FeatureExtractor, planes: Array, weights: Array) -> ClassCount:
    """Estimate the number of classes in (d, n) unscaled features."""
    if extractor.axis_weights:
        sample_modes = find_modes(extractor.scale_planes(planes).T.astype(np.float64), weights, STANDARDIZED_NOISE)
    else:
        sample_modes = find_modes(planes.T.astype(np.float64), weights, estimate_noise(extractor, planes))
    if extractor.space == "lab" and not (extractor.halo or extractor.axis_weights):
        sample_modes = _merge_illumination_modes(planes, weights, sample_modes)
        sample_modes = _refine_rare_mode(planes, weights, sample_modes)
    mode_count = int(sample_modes.max()) + 1
    if extractor.knee is not None:
        is_object = planes[0] > extractor.knee.midpoint
        object_modes = sample_modes[is_object]
        background_mode = np.bincount(sample_modes, weights * ~is_object).argmax()
        if np.mean(object_modes == background_mode) > 0.5:  # Blur joins most objects to the background's mode.
            return ClassCount(mode_count + 1)
    if 1 < mode_count < MAX_MODES:
        return ClassCount(mode_count, sample_modes)
    return ClassCount("auto")


def estimate_noise(extractor: FeatureExtractor, planes: Array) -> float:
    """Return the smallest difference between (d, n) unscaled features that can separate two classes."""
    if not extractor.uses_bands:
        return COLOR_NOISE * extractor.color_space.black_white_distance
    level_steps = np.diff(np.unique(planes[0, :NOISE_SAMPLE_COUNT]))
    if not len(level_steps):
        return 1.0
    return float(min(np.median(level_steps), np.ptp(planes[0]) / MIN_BAND_LEVELS))


def _refine_rare_mode(lab_planes: Array, weights: Array, sample_modes: Array) -> Array:
    """Return the tail of the chromaticities as mode 1 if there is only one mode, or if it contains the second.

    The valley between a large and a rare mode is too near the rare one, so it would leave out the blended edges.
    """
    if sample_modes.max() > 1:
        return sample_modes
    in_tail = _find_rare_chromaticity(lab_planes, weights)
    in_rare_mode = sample_modes != np.bincount(sample_modes, weights).argmax()
    if weights[in_rare_mode & in_tail].sum() < MIN_TAIL_OVERLAP * weights[in_rare_mode].sum():
        return sample_modes
    return in_tail.astype(np.intp)


def _find_rare_chromaticity(lab_planes: Array, weights: Array) -> Array:
    """Return the mask of a small group of samples that are far from all others in one direction of chromaticity."""
    illuminations = lab_planes[0] + LAB_LIGHTNESS_OFFSET
    median_chromaticity = [[_compute_quantile(plane / illuminations, weights, 0.5)] for plane in lab_planes[1:]]
    offsets = lab_planes[1:] - illuminations * median_chromaticity  # Dividing instead would amplify dark noise.
    distances = np.hypot(*offsets)
    in_tail = distances > max(MIN_TAIL_DEVIATIONS * _compute_quantile(distances, weights, 0.5), MIN_TAIL_DISTANCE)
    if not TAIL_SHARE_RANGE[0] <= np.average(in_tail, weights=weights) <= TAIL_SHARE_RANGE[1]:
        return np.zeros_like(in_tail)
    tail_weights = weights[in_tail] * np.square(distances[in_tail])  # Noise and blends are near the threshold.
    direction = np.average(offsets[:, in_tail] / distances[in_tail], axis=1, weights=tail_weights)
    if np.hypot(*direction) < MIN_TAIL_ALIGNMENT:
        return np.zeros_like(in_tail)
    projections = direction @ offsets
    return projections > _compute_quantile(projections[in_tail], tail_weights, TAIL_QUANTILE) / 2


def _compute_quantile(values: Array, weights: Array, quantile: float) -> float:
    return float(np.quantile(values, quantile, weights=weights, method="inverted_cdf"))


def _merge_illumination_modes(lab_planes: Array, weights: Array, sample_modes: Array) -> Array:
    """Merge modes of equal chromaticity whose difference in lightness is explained by uneven illumination."""
    mode_weights = np.bincount(sample_modes, weights)
    mode_means = np.array([np.bincount(sample_modes, weights * plane) / mode_weights for plane in lab_planes]).T
    largest_mode = mode_weights.argmax()
    in_largest_mode = sample_modes == largest_mode
    lightness_errors = lab_planes[0, in_largest_mode] - mode_means[largest_mode, 0]
    lightness_deviation = math.sqrt(np.average(np.square(lightness_errors), weights=weights[in_largest_mode]))

    chromaticities = mode_means[:, 1:] / (mode_means[:, :1] + LAB_LIGHTNESS_OFFSET)
    same_chromaticity = compute_squared_distances(chromaticities, chromaticities) < MAX_CHROMATICITY_DISTANCE**2
    lightness_distances = np.abs(mode_means[:, :1] - mode_means[:, 0])
    # The epsilon makes each mode match itself when the deviation is 0.
    similar_lightness = lightness_distances < MAX_LIGHTNESS_DEVIATIONS * lightness_deviation + 1e-9
    first_matches = (same_chromaticity & similar_lightness).argmax(axis=1)
    _, merged_modes = np.unique(first_matches, return_inverse=True)
    return merged_modes[sample_modes]
