"""Two classes, background and objects, that the object detector defines."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np
lazy from skimage.measure import label as label_components

from imgquant.arrays import Array
from imgquant.core.image import Frame, Image
from imgquant.errors import InputError, OptionError
from imgquant.features.bands import get_band_values
from imgquant.features.extractor import FeatureExtractor
from imgquant.io.conversion import scale_to_unit_range
from imgquant.segmentation.class_model import ClassModel
from imgquant.segmentation.detection import api as detection
from imgquant.segmentation.levels import has_step_edges, has_two_levels
from imgquant.segmentation.objects import PageObjects, apply_filters
from imgquant.segmentation.options import DETECTED_LABEL, SegmentOptions
from imgquant.segmentation.page_groups import group_pages, iterate_group_frames, stack_pages
from imgquant.segmentation.rendering import generate_class_colors

BACKGROUND_LABEL = 1
MAX_DETECTOR_LENGTH = 1_000_000  # In pixels. No image has such objects, so a saved length above it is an error.


class Detection(NamedTuple):
    """The result of the detector on one page or volume.

    Attributes
    ----------
    labels : (height, width) or (depth, height, width) ndarray of uint16
        `DETECTED_LABEL` on exactly the pixels of `objects`, `BACKGROUND_LABEL` on the others, and 0 without data.
    objects : PageObjects
    detector : ObjectModel
        The parameters, adapted to these pages.
    """

    labels: Array
    objects: PageObjects
    detector: detection.ObjectModel


def estimate_detectors(
    image: Image, extractor: FeatureExtractor, options: SegmentOptions
) -> tuple[detection.ObjectModel | None, ...]:
    """Estimate a detector from each page or volume of `image`, or None if only plain k-means finds its objects.

    Each `min_area` that is estimated is that of a page, so that the detector applies to pages and to volumes.
    """
    detectors = []
    for values, valid, spacing in _iterate_inputs(image, extractor, options):
        overrides = _select_overrides(options, values, valid)
        detector = detection.estimate_model(values, overrides, valid=valid, spacing=spacing)
        if options.min_area is None:
            detector = replace(
                detector, min_area=detector.min_area / _compute_voxels_per_pixel(detector, values, spacing)
            )
        detectors.append(detector if _is_applicable(detector, values, valid, options) else None)
    return tuple(detectors)


def select_typical_detector(detectors: Sequence[detection.ObjectModel | None]) -> detection.ObjectModel | None:
    """Return the detector of the prevailing polarity whose diameter and contrast are nearest to their medians.

    Pages without objects are ignored unless there are no others. Return None if the others need plain k-means.
    """
    candidates = [detector for detector in detectors if detector is not None and detector.contrast]
    if not candidates:
        return None if None in detectors else next(iter(detectors), None)
    [(kind, _)] = Counter((detector.polarity, len(detector.band_weights)) for detector in candidates).most_common(1)
    candidates = [detector for detector in candidates if (detector.polarity, len(detector.band_weights)) == kind]
    scales = np.log([(detector.diameter, detector.contrast) for detector in candidates])
    return candidates[np.abs(scales - np.median(scales, axis=0)).sum(axis=1).round(6).argmin()]


def create_detector_model(
    extractor: FeatureExtractor, detector: detection.ObjectModel, options: SegmentOptions
) -> ClassModel:
    """Return the classes that `detector` defines on the colors or bands of `extractor`."""
    extractor = FeatureExtractor(extractor.space, extractor.bands, extractor.band_count)
    model = ClassModel.from_centroids(extractor, [np.empty((0, 0))] * 2, generate_class_colors(2))
    rules = options.object_rules._replace(detector=frozendict(asdict(detector)))
    return replace(model, names=("background", "objects"), object_rules=rules, object_classes=(DETECTED_LABEL,))


def fit_and_detect(
    image: Image, extractor: FeatureExtractor, options: SegmentOptions
) -> tuple[ClassModel, Detection] | None:
    """Fit and split the objects of one page, filtering it only once. Return None if it needs plain k-means."""
    frame = next(image.iterate_frames())
    valid = extractor.compute_valid_mask(frame)
    values = _select_values(image, frame, extractor)
    detector, objects = detection.detect_objects(
        values, _select_overrides(options, values, valid), valid=valid, exclude_edge=options.exclude_edge
    )
    if not _is_applicable(detector, values, valid, options):
        return None
    model = create_detector_model(extractor, detector, options)
    page_objects = PageObjects(objects.labels, objects.area_filtered_count + objects.edge_filtered_count)
    return model, _create_detection(page_objects, detector, model, valid)


def iterate_detections(image: Image, model: ClassModel, options: SegmentOptions) -> Iterator[Detection]:
    """Apply the detector of `model` to each page or volume, with the object options that override its rules."""
    detector = load_detector(model)
    rules = options.merge_object_rules(model.object_rules)
    for values, valid, spacing in _iterate_inputs(image, model.extractor, options):
        min_area = rules.min_area
        if min_area is None:
            min_area = detector.min_area * _compute_voxels_per_pixel(detector, values, spacing) if rules.split else 0
        min_area = max(min_area, options.min_size)
        bands = _match_band_count(values, len(detector.band_weights))
        adapted = detection.adapt_model(
            replace(detector, min_area=0, max_area=None), bands, valid=valid, spacing=spacing
        )
        labels = _find_unfiltered_objects(bands, adapted, valid, spacing, split=rules.split)
        objects = apply_filters(labels, rules._replace(min_area=min_area), valid)
        yield _create_detection(objects, replace(adapted, min_area=min_area), model, valid)


def apply_detector(
    image: Image, model: ClassModel, detector: detection.ObjectModel, *, split: bool
) -> tuple[Array, Array]:
    """Return the unfiltered objects and the valid mask of one page, for a `detector` that is already adapted."""
    frame = next(image.iterate_frames())
    valid = model.extractor.compute_valid_mask(frame)
    bands = _match_band_count(_select_values(image, frame, model.extractor), len(detector.band_weights))
    labels = _find_unfiltered_objects(bands, detector, valid, None, split=split)
    return labels, np.ones(labels.shape, bool) if valid is None else valid


def label_detected_classes(object_labels: Array, model: ClassModel, valid: Array | None) -> Array:
    """Return the `labels` of `Detection` for the objects that the detector of `model` found."""
    [object_label] = model.object_classes  # Sorting a palette can exchange the two labels.
    background_label = BACKGROUND_LABEL + DETECTED_LABEL - object_label
    labels = np.where(object_labels > 0, np.uint16(object_label), np.uint16(background_label))
    if valid is not None:
        labels *= valid
    return labels


def load_detector(model: ClassModel) -> detection.ObjectModel:
    """Return the detector that `model` stores. Raise InputError if its record is invalid."""
    assert model.object_rules is not None
    record: dict[str, Any] = dict(model.object_rules.detector or {})
    try:
        detector = detection.ObjectModel(**record)
        _check_detector(detector, model.extractor)
    except (TypeError, ValueError, OptionError) as error:
        raise InputError(f"objects.detector of the palette is invalid ({error}); save the classes again") from None
    return detector


def describe_detector(detector: detection.ObjectModel) -> dict[str, Any]:
    """Return the parameters that the user can override, by the names and in the values of their options."""
    return {
        "polarity": detector.polarity,
        "diameter": detector.diameter,
        "background": detector.background_width or "none",
        "smooth": detector.sigma,
    }


def diagnose_detections(detections: Sequence[Detection], *, has_saved_classes: bool) -> list[str]:
    """Return notes about pages whose objects are doubtful, and about a detector that cannot find any."""
    if not detections[0].detector.contrast:
        if has_saved_classes:
            return ["the classes were fitted to images without objects, so they find none"]
        return ["no objects stand out from the noise; if there are some, give --diameter and --polarity"]
    separations = [
        page.detector.separation for page in detections if not page.detector.is_separated and page.objects.labels.any()
    ]
    if not separations:
        return []
    return [
        f"the classes do not separate (separation={min(separations):.2g}), so the count is unreliable; "
        "check the overlay, and give --diameter or --polarity"
    ]


def _check_detector(detector: detection.ObjectModel, extractor: FeatureExtractor) -> None:
    """Raise ValueError or TypeError unless every field of `detector` has a usable value."""
    detection.ObjectOverrides(detector.diameter, detector.polarity, detector.background_width, detector.sigma)
    for name, value in asdict(detector).items():
        if name != "polarity" and value is not None and not all(map(math.isfinite, np.ravel(value).tolist())):
            raise ValueError(f"{name}={value!r} is not finite")
    if max(detector.diameter, detector.background_width or 0, detector.sigma) > MAX_DETECTOR_LENGTH:
        raise ValueError(f"a length is over {MAX_DETECTOR_LENGTH} pixels")
    if len(detector.band_weights) not in ((len(extractor.bands),) if extractor.uses_bands else (1, 3)):
        raise ValueError(f"band_weights={detector.band_weights} does not match the bands")


def _is_applicable(
    detector: detection.ObjectModel, values: Array, valid: Array | None, options: SegmentOptions
) -> bool:
    """Return False if `detector` finds no compact objects in an image that plainly has two classes."""
    return bool(detector.contrast) or not has_two_levels(values, valid, options.polarity)


def _select_overrides(options: SegmentOptions, values: Array, valid: Array | None) -> detection.ObjectOverrides:
    """Return the user's overrides. Shapes of two levels get no correction, which could only distort them."""
    background = options.background
    smooth = options.smooth
    if has_step_edges(values, valid):
        background = background or "none"
        smooth = smooth or 0.0
    return detection.ObjectOverrides(
        diameter=options.diameter,
        polarity=options.polarity,
        background=background,
        smooth=smooth,
        min_area=options.min_area,
        max_area=options.max_area,
    )


def _iterate_inputs(
    image: Image, extractor: FeatureExtractor, options: SegmentOptions
) -> Iterator[tuple[Array, Array | None, Sequence[float] | None]]:
    """Yield the values, the valid mask and the spacing of each page or volume."""
    for group, frames in iterate_group_frames(image, group_pages(image, per_page=options.has_planar_objects)):
        masks = [extractor.compute_valid_mask(frame) for frame in frames]
        valid = None
        if any(mask is not None for mask in masks):
            valid = stack_pages(
                [np.ones((image.height, image.width), bool) if mask is None else mask for mask in masks]
            )
        yield stack_pages([_select_values(image, frame, extractor) for frame in frames]), valid, group.spacing


def _compute_voxels_per_pixel(detector: detection.ObjectModel, values: Array, spacing: Sequence[float] | None) -> float:
    """Return the voxel count of a typical object over the pixel count of its section. It is 1 for a page."""
    if spacing is None:
        return 1.0
    voxel_count = detection.compute_nominal_area(detector.diameter, np.divide(spacing, spacing[-1]), values.shape[:3])
    return voxel_count / detection.compute_nominal_area(detector.diameter, np.ones(2), values.shape[1:3])


def _select_values(image: Image, frame: Frame, extractor: FeatureExtractor) -> Array:
    """Return the (height, width, bands) input of the detector. Colors of any depth are on the scale of 8 bits."""
    if extractor.uses_bands:
        return frame.values[..., np.subtract(extractor.bands, 1)]
    values = get_band_values(image, frame)
    return values if values.dtype == np.uint8 else 255 * scale_to_unit_range(values)


def _match_band_count(values: Array, band_count: int) -> Array:
    """Convert between grayscale and color, which the images of one study may mix."""
    if values.shape[-1] == band_count:
        return values
    return values.mean(axis=-1, keepdims=True, dtype=np.float32).repeat(band_count, axis=-1)


def _find_unfiltered_objects(
    bands: Array, detector: detection.ObjectModel, valid: Array | None, spacing: Sequence[float] | None, *, split: bool
) -> Array:
    """Return objects of any area. Without `split`, those that touch are one."""
    labels = detection.find_objects(
        bands, replace(detector, min_area=0, max_area=None), valid=valid, spacing=spacing
    ).labels
    return labels if split else label_components(labels > 0)


def _create_detection(
    objects: PageObjects, detector: detection.ObjectModel, model: ClassModel, valid: Array | None
) -> Detection:
    labels = label_detected_classes(objects.labels, model, valid)
    estimates = frozendict(min_area=detector.min_area, separation=detector.separation)
    return Detection(labels, objects._replace(estimates=estimates), detector)
