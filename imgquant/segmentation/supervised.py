"""Classes that are learned from scribbles, with the features and the smoothing chosen by cross-validation."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
lazy from scipy import ndimage

from imgquant.arrays import Array
from imgquant.clustering.kmeans import kmeans
from imgquant.core.image import Frame, Image
from imgquant.features.extractor import FeatureExtractor
from imgquant.features.filters import COARSE_TEXTURE_SCALES, FINE_TEXTURE_SCALES
from imgquant.features.sampling import GOLDEN_RATIO_CONJUGATE, Positions
from imgquant.palette.palette import Palette
from imgquant.segmentation.class_count import COLOR_NOISE
from imgquant.segmentation.class_model import ClassModel, convert_model_to_palette
from imgquant.segmentation.feature_selection import select_extractor
from imgquant.segmentation.options import SegmentOptions
from imgquant.segmentation.scribbles import Annotations, find_annotations
from imgquant.segmentation.training import (
    MAX_CENTROIDS_PER_CLASS,
    PORTABLE_SAMPLE_COUNT,
    SAMPLES_PER_CENTROID,
    add_fit_statistics,
    add_object_rules,
    collect_detectors,
)

MAX_CLASS_SAMPLE_COUNT = 4000
COVARIANCE_SHRINKAGE = 0.1  # Toward the diagonal.
MIN_RELATIVE_VARIANCE = 1e-3  # Of a feature's variance over all classes, for classes that are flat.

FOLD_COUNT = 4
VALIDATION_SAMPLE_COUNT = 1500  # Shared equally by the classes.
NEIGHBOR_COUNT = 32  # The smoothed probability at a pixel is estimated from this many neighbors.
PROBABILITY_SIGMAS = (0.0, 1.5, 3.0, 6.0, 12.0)
BANDWIDTHS = (1.0, 0.4, 0.15)  # In within-class standard deviations. Narrow ones resolve classes of many colors.
# Strokes avoid boundaries, where texture and smoothing do harm. So simpler features win unless others have an error
# rate that is lower by this fraction and by this amount.
RELATIVE_ERROR_MARGIN = 0.1
ABSOLUTE_ERROR_MARGIN = 0.01
STEP_PENALTY = 0.003  # Likewise, each larger sigma and each narrower bandwidth must lower the error rate by this.


class Candidate(NamedTuple):
    """A configuration of the classifier, with its cross-validated error rate, averaged over the classes."""

    extractor: FeatureExtractor
    probability_sigma: float
    bandwidth: float
    error_rate: float


def fit_from_scribbles(image: Image, options: SegmentOptions) -> Palette:
    """Fit a mixture of Gaussians to the pixels of each class of `options.scribbles`.

    Parameters
    ----------
    image : Image
        The image over whose first page the scribbles were drawn.
    options : SegmentOptions
        Options that have scribbles.

    Returns
    -------
    Palette
        The classes, in ascending order of the hex codes of their scribbles or of their numbers in a raster.

    Raises
    ------
    InputError
        If the scribbles differ from the image in size, have no transparency, or have too few or too many classes.
    """
    assert options.scribbles is not None
    frame = next(image.iterate_frames())
    extractor = select_extractor(image, options)
    annotations = find_annotations(options.scribbles, image, extractor.compute_valid_mask(frame))
    folds = assign_folds(annotations, (image.height, image.width))
    indices = _sample_each_class(annotations.classes, MAX_CLASS_SAMPLE_COUNT)
    rows, columns = annotations.positions
    annotations = annotations._replace(
        positions=(rows[indices], columns[indices]), classes=annotations.classes[indices]
    )

    sigmas = PROBABILITY_SIGMAS if options.smooth is None else (options.smooth,)
    candidates = [
        _cross_validate(frame, candidate_extractor, annotations, folds[indices], sigmas)
        for candidate_extractor in _iterate_extractors(extractor, options.features)
    ]
    best = _select_candidate(candidates)
    planes = best.extractor.extract_planes(frame, annotations.positions)
    model = fit_densities(best.extractor, planes, annotations.classes, annotations.colors)
    model = replace(_set_bandwidth(model, best.bandwidth), names=annotations.names)
    model = replace(model, probability_sigma=best.probability_sigma)
    model = add_fit_statistics(model, *best.extractor.sample_planes(image, PORTABLE_SAMPLE_COUNT))
    return convert_model_to_palette(add_object_rules(model, collect_detectors(image, extractor, options), options))


def fit_densities(extractor: FeatureExtractor, planes: Array, classes: Array, colors: Array) -> ClassModel:
    """Whiten (d, n) features by their within-class covariance, and fit centroids to each of the 0-based `classes`."""
    planes = planes.astype(np.float64)
    class_planes = [planes[:, classes == index] for index in range(len(colors))]
    whitening = np.linalg.inv(np.linalg.cholesky(_estimate_covariance(extractor, class_planes)))
    extractor = extractor._replace(
        origin=tuple(planes.mean(axis=1).tolist()), whitening=tuple(map(tuple, whitening.tolist()))
    )
    class_centroids = []
    fractions = []
    for members in class_planes:
        centroid_count = min(MAX_CENTROIDS_PER_CLASS, 1 + members.shape[1] // SAMPLES_PER_CENTROID)
        clustering = kmeans(extractor.scale_planes(members).T, centroid_count, effort="fast")
        sizes = np.bincount(clustering.labels, minlength=len(clustering.centroids))
        class_centroids.append(clustering.centroids[sizes > 0])
        fractions.append(sizes[sizes > 0] / sizes.sum())
    model = ClassModel.from_centroids(extractor, class_centroids, colors)
    return replace(model, centroid_fractions=np.concatenate(fractions))


def assign_folds(annotations: Annotations, shape: tuple[int, int]) -> Array:
    """Return the cross-validation fold of each labeled pixel. A stroke lies in one fold, since its pixels are alike.

    A class with too few strokes is cut into parts along its longer axis. Fold -1 is never held out.
    """
    folds = np.full(len(annotations.classes), -1)
    for index in range(len(annotations.colors)):
        members = np.flatnonzero(annotations.classes == index)
        if len(members) < FOLD_COUNT:
            continue
        rows, columns = (coordinates[members] for coordinates in annotations.positions)
        mask = np.zeros(shape, bool)
        mask[rows, columns] = True
        strokes, stroke_count = ndimage.label(mask, np.ones((3, 3)))
        if stroke_count >= FOLD_COUNT:
            folds[members] = strokes[rows, columns] % FOLD_COUNT
        else:
            order = np.argsort(rows if np.ptp(rows) > np.ptp(columns) else columns, kind="stable")
            folds[members[order]] = np.arange(len(members)) * FOLD_COUNT // len(members)
    return folds


def _estimate_covariance(extractor: FeatureExtractor, class_planes: list[Array]) -> Array:
    """Return the mean of the classes' covariances, regularized to be positive definite."""
    covariance = np.mean([np.atleast_2d(np.cov(planes, bias=True)) for planes in class_planes], axis=0)
    min_variances = MIN_RELATIVE_VARIANCE * np.hstack(class_planes).var(axis=1)
    if not extractor.uses_bands:
        color_feature_count = 3 * (1 + len(extractor.filters.texture_scales))
        min_variances[:color_feature_count] += (COLOR_NOISE * extractor.color_space.black_white_distance) ** 2
    min_variances[min_variances == 0] = 1  # The feature is constant, so any variance serves.
    diagonal = COVARIANCE_SHRINKAGE * np.diag(covariance) + min_variances
    return (1 - COVARIANCE_SHRINKAGE) * covariance + np.diag(diagonal)


def _set_bandwidth(model: ClassModel, bandwidth: float) -> ClassModel:
    """Return the result of `fit_densities` with Gaussians whose standard deviation is `bandwidth`."""
    whitening = np.divide(model.extractor.whitening, bandwidth)
    extractor = model.extractor._replace(whitening=tuple(map(tuple, whitening.tolist())))
    return replace(model, extractor=extractor, centroids=model.centroids / bandwidth)


def _iterate_extractors(extractor: FeatureExtractor, features: str | None) -> Iterator[FeatureExtractor]:
    """Yield the extractors that `features` allows, the simpler first."""
    for name, scales in (("color", ()), ("texture", FINE_TEXTURE_SCALES), ("texture", COARSE_TEXTURE_SCALES)):
        if features in (None, name):
            yield extractor._replace(filters=extractor.filters._replace(texture_scales=scales, sigma=0.0))


def _sample_each_class(classes: Array, max_count: int) -> Array:
    """Return the indices of at most `max_count` evenly spaced samples of each class."""
    samples = []
    for index in np.unique(classes):
        members = np.flatnonzero(classes == index)
        count = min(len(members), max_count)
        samples.append(members[np.arange(count) * len(members) // count])
    return np.concatenate(samples)


def _cross_validate(
    frame: Frame, extractor: FeatureExtractor, annotations: Annotations, folds: Array, sigmas: tuple[float, ...]
) -> Candidate:
    """Return the best combination of `sigmas` and `BANDWIDTHS` for the features of `extractor`."""
    rows, columns = annotations.positions
    classes = annotations.classes
    tested = _sample_each_class(classes, VALIDATION_SAMPLE_COUNT // len(annotations.colors))
    neighbors = _locate_neighbors((rows[tested], columns[tested]), sigmas, frame, extractor)
    all_planes = extractor.extract_planes(frame, (np.append(rows, neighbors[0]), np.append(columns, neighbors[1])))
    planes = all_planes[:, : len(rows)]
    neighbor_planes = all_planes[:, len(rows) :].reshape(-1, *neighbors[0].shape)

    is_wrong = np.zeros((len(BANDWIDTHS), len(tested), len(sigmas)), bool)
    for fold in range(FOLD_COUNT):
        is_held_out = folds[tested] == fold
        is_training = folds != fold
        if not is_held_out.any() or len(np.unique(classes[is_training])) < len(annotations.colors):
            continue
        model = fit_densities(extractor, planes[:, is_training], classes[is_training], annotations.colors)
        for index, bandwidth in enumerate(BANDWIDTHS):
            predictions = _predict_from_neighbors(_set_bandwidth(model, bandwidth), neighbor_planes[:, is_held_out])
            is_wrong[index, is_held_out] = predictions != classes[tested][is_held_out, None]
    weights = 1 / np.bincount(classes[tested])[classes[tested]]
    error_rates = np.average(is_wrong, axis=1, weights=weights)
    costs = error_rates + STEP_PENALTY * np.indices(error_rates.shape).sum(axis=0)
    bandwidth_index, sigma_index = divmod(int(costs.argmin()), len(sigmas))
    error_rate = float(error_rates[bandwidth_index, sigma_index])
    return Candidate(extractor, sigmas[sigma_index], BANDWIDTHS[bandwidth_index], error_rate)


def _locate_neighbors(
    positions: Positions, sigmas: tuple[float, ...], frame: Frame, extractor: FeatureExtractor
) -> Positions:
    """Return (n, len(sigmas), NEIGHBOR_COUNT) normally distributed positions around each of `positions`.

    A neighbor without data is replaced by the position itself.
    """
    quantiles = (np.arange(NEIGHBOR_COUNT) + 0.5) / NEIGHBOR_COUNT
    lattice = quantiles, (0.5 + np.arange(NEIGHBOR_COUNT) * GOLDEN_RATIO_CONJUGATE) % 1
    offsets = np.rint(np.vectorize(NormalDist().inv_cdf)(lattice)[:, None, None] * np.array(sigmas)[:, None])
    centers = np.array(positions)[..., None, None]
    limits = np.reshape(frame.values.shape[:2], (2, 1, 1, 1)) - 1
    neighbors = np.clip(centers + offsets.astype(np.intp), 0, limits)
    valid = extractor.compute_valid_mask(frame)
    if valid is not None:
        neighbors = np.where(valid[neighbors[0], neighbors[1]], neighbors, centers)
    return neighbors[0], neighbors[1]


def _predict_from_neighbors(model: ClassModel, neighbor_planes: Array) -> Array:
    """Return the class of the highest mean probability over the last axis of (d, ..., neighbors) features."""
    probabilities = model.compute_probabilities(neighbor_planes.reshape(len(neighbor_planes), -1))
    return probabilities.reshape(-1, *neighbor_planes.shape[1:]).sum(axis=-1).argmax(axis=0)


def _select_candidate(candidates: list[Candidate]) -> Candidate:
    """Return the first candidate whose error rate is within the margins of the lowest."""
    min_error_rate = min(candidate.error_rate for candidate in candidates)
    max_error_rate = (1 + RELATIVE_ERROR_MARGIN) * min_error_rate + ABSOLUTE_ERROR_MARGIN
    return next(candidate for candidate in candidates if candidate.error_rate <= max_error_rate)
