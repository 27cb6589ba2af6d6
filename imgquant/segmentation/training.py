"""Fitting of class models by k-means on samples of one or more images."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from imgquant.arrays import Array
from imgquant.clustering.kmeans import kmeans
from imgquant.clustering.model_selection import estimate_class_count
from imgquant.clustering.samples import Samples
from imgquant.color import OPAQUE
from imgquant.core.image import Image
from imgquant.features.color import convert_pixels_to_vectors, convert_vectors_to_pixels
from imgquant.features.extractor import FeatureExtractor
from imgquant.features.histogram import ALL, LOW_CONTRAST, Histogram, compute_histogram
from imgquant.features.knee import estimate_knee
from imgquant.palette.extraction import fit_opaque_colors
from imgquant.palette.palette import Palette
from imgquant.segmentation.class_count import ClassCount, count_classes
from imgquant.segmentation.class_model import ClassModel, convert_model_to_palette
from imgquant.segmentation.columns import DISTANCE_DIGITS, round_significant
from imgquant.segmentation.feature_selection import select_extractor
from imgquant.segmentation.objects import select_object_classes
from imgquant.segmentation.options import DEFAULT_CLASS_COUNT, SegmentOptions
from imgquant.segmentation.rendering import generate_class_colors
from imgquant.segmentation.sample_limits import limit_pixel_count
from imgquant.segmentation.standardization import fit_axis_weights, has_different_units
lazy from imgquant.segmentation.detection.api import ObjectModel
lazy from imgquant.segmentation.detector import create_detector_model, estimate_detectors, select_typical_detector

SAMPLE_COUNT = 120_000
PORTABLE_SAMPLE_COUNT = 20_000  # Small enough to send between processes.
MAX_MERGED_SAMPLE_RATIO = 4  # Merged samples are resampled when they reach this multiple of the sample count.
ELBOW_SAMPLE_COUNT = 5000
MAX_CENTROIDS_PER_CLASS = 8
SAMPLES_PER_CENTROID = 10
MAX_KNEE_CLASS_COUNT = 3  # With more classes, very bright objects can have a separate one.
EDGE_PIXEL_WEIGHT = 0.05  # Blended colors at edges would fill the gaps between modes.
MIN_MODE_PURITY = 0.9
SHARE_DECIMALS = 6
RESTART_COUNT = 4  # Standardized features have no dominant axis, so the deterministic start is often a poor one.


class TrainingSamples(NamedTuple):
    """The training data of one or more images: a histogram for 8-bit color, and otherwise weighted features."""

    extractor: FeatureExtractor
    histogram: Histogram | None
    planes: Array  # (d, n) unscaled features
    weights: Array  # (n,) pixel counts
    detectors: tuple[ObjectModel | None, ...] = ()  # One for each page, if the options need them.


def collect_samples(image: Image, options: SegmentOptions, portable: bool = False) -> TrainingSamples:
    """Sample `image` for training. If `portable`, take few enough samples to send between processes."""
    extractor = select_extractor(image, options)
    detectors = collect_detectors(image, extractor, options)
    if uses_histogram(image, extractor, options):
        histogram = compute_histogram(image)
        if portable:
            histogram = histogram.reduce_for_transfer()
        return TrainingSamples(extractor, histogram, np.empty(0), np.empty(0), detectors)
    planes, weights = extractor.sample_planes(image, select_sample_count(extractor, portable))
    return TrainingSamples(extractor, None, planes, weights, detectors)


def select_sample_count(extractor: FeatureExtractor, portable: bool) -> int:
    """Return the number of pixels that `collect_samples` takes if they are not a histogram."""
    return limit_pixel_count(PORTABLE_SAMPLE_COUNT if portable else SAMPLE_COUNT, len(extractor.bands))


def uses_histogram(image: Image, extractor: FeatureExtractor, options: SegmentOptions) -> bool:
    """Return whether the features are the plain 8-bit colors, whose samples are a histogram."""
    return image.kind == "display" and not (extractor.uses_bands or extractor.halo or options.standardize)


def collect_detectors(
    image: Image, extractor: FeatureExtractor, options: SegmentOptions
) -> tuple[ObjectModel | None, ...]:
    """Estimate a detector for each page, if it may define the classes or its polarity may select the background."""
    has_one_band = len(extractor.bands) == 1 or image.is_grayscale
    needs_polarity = options.requests_objects and has_one_band and not (options.object_classes or options.polarity)
    may_define_classes = options.allows_detector and options.k in (2, "auto")
    return estimate_detectors(image, extractor, options) if needs_polarity or may_define_classes else ()


def merge_samples(parts: Iterator[TrainingSamples]) -> TrainingSamples:
    """Merge the samples of several images in bounded memory, skipping those with other features than the first."""
    first = next(parts)
    detectors = list(first.detectors)

    def iterate_compatible_parts() -> Iterator[TrainingSamples]:
        for part in parts:
            if part.extractor._replace(filters=first.extractor.filters) == first.extractor:
                detectors.extend(part.detectors)  # They do not depend on the filters.
            if part.extractor == first.extractor:
                yield part

    compatible_parts = iterate_compatible_parts()
    if first.histogram is not None:
        histograms = chain([first.histogram], map(_convert_to_histogram, compatible_parts))
        histogram = Histogram.merge_all(histograms)
        return first._replace(histogram=histogram, detectors=tuple(detectors))
    planes = first.planes
    weights = first.weights
    sample_count = limit_pixel_count(SAMPLE_COUNT, len(first.extractor.bands))
    for part in compatible_parts:
        part_planes, part_weights = _convert_to_planes(part)
        planes = np.hstack([planes, part_planes])
        weights = np.hstack([weights, part_weights])
        if len(weights) > MAX_MERGED_SAMPLE_RATIO * sample_count:
            planes, weights = _resample_systematically(planes, weights, sample_count)
    return first._replace(planes=planes, weights=weights, detectors=tuple(detectors))


def fit_classes(samples: TrainingSamples, options: SegmentOptions) -> Palette:
    """Return the result of `fit_class_model` as a palette."""
    return convert_model_to_palette(fit_class_model(samples, options))


def fit_class_model(samples: TrainingSamples, options: SegmentOptions) -> ClassModel:
    """Fit `options.k` classes by k-means, or two classes by the object detector if `options` allows that.

    Parameters
    ----------
    samples : TrainingSamples
        The training data.
    options : SegmentOptions
        The source of `k`, `seed`, `standardize` and the object options.

    Returns
    -------
    ClassModel
        The classes. There are none if `samples` is empty.
    """
    is_standardized = _requires_standardization(samples, options)
    has_samples = len(samples.weights if samples.histogram is None else samples.histogram.drop_transparent().keys) > 0
    if not has_samples:
        return ClassModel.from_colors(FeatureExtractor(samples.extractor.space), np.empty(0, np.uint32))
    detector = select_typical_detector(samples.detectors) if samples.detectors else None
    may_use_detector = options.allows_detector and not is_standardized
    if detector is not None and may_use_detector and options.k == 2:
        return create_detector_model(samples.extractor, detector, options)
    model = _fit_kmeans_model(samples, options, is_standardized)
    if detector is not None and may_use_detector and options.k == "auto" and model.class_count == 2:
        return create_detector_model(samples.extractor, detector, options)
    return add_object_rules(model, samples.detectors, options)


def add_object_rules(model: ClassModel, detectors: Sequence[ObjectModel | None], options: SegmentOptions) -> ClassModel:
    """Return `model` with the rules and the classes of its objects, if `options` requests objects.

    Without a polarity, the background is the largest class, unless `detectors` show that it is the objects.
    """
    if not options.requests_objects:
        return model
    shares = np.array(model.shares)
    levels = model.compute_levels()
    polarity = options.polarity
    detector = select_typical_detector(detectors) if detectors else None
    if polarity is None and detector is not None and detector.contrast and len(detector.band_weights) == 1:
        extreme_class = levels.argmax() if detector.polarity == "bright" else levels.argmin()
        if extreme_class == shares.argmax():
            polarity = detector.polarity
    object_classes = options.object_classes or select_object_classes(shares, levels, polarity)
    return replace(model, object_rules=options.object_rules, object_classes=object_classes)


def _requires_standardization(samples: TrainingSamples, options: SegmentOptions) -> bool:
    """Return whether the features are scaled by their spread: on request, for texture, or for different units."""
    if options.standardize is not None:
        return options.standardize
    if samples.extractor.filters.texture_scales:
        return True
    return samples.extractor.uses_bands and len(samples.weights) > 0 and has_different_units(samples.planes)


def _fit_kmeans_model(samples: TrainingSamples, options: SegmentOptions, is_standardized: bool) -> ClassModel:
    """Fit `options.k` classes to nonempty `samples`, in descending order of share."""
    extractor, histogram, planes, weights, _ = samples
    mode_weights = weights
    if histogram is not None:
        opaque_histogram = histogram.drop_alpha()
        planes = convert_pixels_to_vectors(opaque_histogram.colors, extractor.color_space).T
        weights = opaque_histogram.counts[ALL]
        mode_weights = opaque_histogram.counts[LOW_CONTRAST] + EDGE_PIXEL_WEIGHT * weights

    k = options.k or DEFAULT_CLASS_COUNT
    if is_standardized:
        extractor = extractor._replace(axis_weights=fit_axis_weights(extractor, planes, weights))
    else:
        extractor = _fit_knee(extractor, planes, k)
    k, sample_modes = count_classes(extractor, planes, mode_weights) if k == "auto" else ClassCount(k)
    if histogram is None:
        model = _fit_feature_centroids(extractor, planes, weights, k, options.seed)
    else:  # The centroids are sRGB colors, which every palette format can store.
        colors = fit_opaque_colors(histogram, k, extractor.color_space, "nearest", options.seed)
        model = ClassModel.from_colors(extractor, colors)
    if sample_modes is not None and not _separates_modes(model, planes, weights, sample_modes):
        model = _create_model(extractor, _fit_class_centroids(extractor, planes, weights, sample_modes))

    model = add_fit_statistics(model, planes, weights).sort_by_share()
    if not _has_color_centroids(extractor):
        model = replace(model, colors=generate_class_colors(model.class_count))
    return model


def _has_color_centroids(extractor: FeatureExtractor) -> bool:
    """Return whether a centroid of the features is a color."""
    filters = extractor.filters
    return not (extractor.uses_bands or extractor.axis_weights or filters.background or filters.texture_scales)


def _convert_to_histogram(samples: TrainingSamples) -> Histogram:
    """Return color samples as an 8-bit histogram."""
    if samples.histogram is not None:
        return samples.histogram
    return Histogram.from_pixels(convert_vectors_to_pixels(samples.planes.T, samples.extractor.color_space)[None])


def _convert_to_planes(samples: TrainingSamples) -> tuple[Array, Array]:
    """Return samples as (d, n) features and (n,) weights."""
    if samples.histogram is None:
        return samples.planes, samples.weights
    visible = samples.histogram.drop_transparent()
    return convert_pixels_to_vectors(visible.colors, samples.extractor.color_space).T, visible.counts[ALL]


def _resample_systematically(planes: Array, weights: Array, sample_count: int) -> tuple[Array, Array]:
    """Draw `sample_count` equally weighted samples at even intervals of cumulative weight."""
    interval = weights.sum() / sample_count
    indices = np.searchsorted(np.cumsum(weights), (np.arange(sample_count) + 0.5) * interval)
    return planes[:, indices], np.full(sample_count, interval)


def _fit_knee(extractor: FeatureExtractor, planes: Array, k: int | str) -> FeatureExtractor:
    """Add a knee to `extractor` if one band is divided into few classes."""
    if len(planes) == 1 and (k == "auto" or int(k) <= MAX_KNEE_CLASS_COUNT):
        return extractor._replace(knee=estimate_knee(planes[0]))
    return extractor


def _fit_feature_centroids(
    extractor: FeatureExtractor, planes: Array, weights: Array, k: int | str, seed: int
) -> ClassModel:
    """Fit one centroid for each of `k` classes. If `k` is "auto", the elbow method chooses it."""
    scaled_planes = extractor.scale_planes(planes)
    if k == "auto":
        step = 1 + len(weights) // ELBOW_SAMPLE_COUNT
        feature_range = float(np.ptp(scaled_planes, axis=1).max())
        k = estimate_class_count(Samples.from_planes(scaled_planes[:, ::step]), feature_range or 1)
    clusterings = [kmeans(scaled_planes.T, int(k), weights=weights, seed=seed)]
    for restart in range(RESTART_COUNT if extractor.axis_weights else 0):
        clusterings.append(kmeans(scaled_planes.T, int(k), weights=weights, init="k-means++", seed=seed + restart))
    centroids = min(clusterings, key=lambda clustering: clustering.inertia).centroids
    return _create_model(extractor, list(centroids[:, None]))


def _fit_class_centroids(
    extractor: FeatureExtractor, planes: Array, weights: Array, sample_classes: Array
) -> list[Array]:
    """Fit up to `MAX_CENTROIDS_PER_CLASS` centroids to the samples of each class."""
    vectors = extractor.scale_planes(planes).T
    class_centroids = []
    for class_index in range(sample_classes.max() + 1):
        is_member = sample_classes == class_index
        centroid_count = min(MAX_CENTROIDS_PER_CLASS, 1 + int(is_member.sum()) // SAMPLES_PER_CENTROID)
        class_centroids.append(kmeans(vectors[is_member], centroid_count, weights=weights[is_member]).centroids)
    return class_centroids


def _separates_modes(model: ClassModel, planes: Array, weights: Array, sample_modes: Array) -> bool:
    """Return whether `model` assigns nearly all of each mode to one class, which no other mode shares."""
    mode_count = sample_modes.max() + 1
    sample_classes, _ = model.classify_planes(planes)
    contingency = np.zeros((model.class_count, mode_count))
    np.add.at(contingency, (sample_classes, sample_modes), weights)
    if (contingency.max(axis=0) < MIN_MODE_PURITY * contingency.sum(axis=0)).any():
        return False
    return len(set(contingency.argmax(axis=0))) == mode_count


def _create_model(extractor: FeatureExtractor, class_centroids: list[Array]) -> ClassModel:
    """Create a model whose colors are the means of each class's centroids, or black if they are not colors."""
    if not _has_color_centroids(extractor):
        colors = np.full(len(class_centroids), OPAQUE, np.uint32)
    else:
        means = np.array([centroids.mean(axis=0) for centroids in class_centroids])
        colors = convert_vectors_to_pixels(means, extractor.color_space)
    return ClassModel.from_centroids(extractor, class_centroids, colors)


def add_fit_statistics(model: ClassModel, planes: Array, weights: Array) -> ClassModel:
    """Return `model` with the class shares and the RMS distance of the weighted samples."""
    sample_classes, squared_distances = model.classify_planes(planes)
    shares = np.bincount(sample_classes, weights, model.class_count) / weights.sum()
    fit_distance = math.sqrt(np.average(squared_distances, weights=weights))
    return replace(
        model,
        shares=tuple(shares.round(SHARE_DECIMALS).tolist()),
        fit_distance=round_significant(fit_distance, DISTANCE_DIGITS),
    )
