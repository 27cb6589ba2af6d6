"""Objects of a class map: the choice of their classes, and their labeling, splitting and filtering."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy from skimage.measure import label as label_components

from imgquant.arrays import Array
from imgquant.errors import InputError
from imgquant.palette.class_parameters import ObjectRules
lazy from imgquant.segmentation.detection import api as detection


class PageObjects(NamedTuple):
    """The objects of one page or volume.

    Attributes
    ----------
    labels : (height, width) or (depth, height, width) ndarray of int
        Objects numbered from 1 in raster order, and 0 elsewhere.
    filtered_count : int
        The number of objects that were removed for their area or for touching an edge.
    estimates : dict
        The parameters that were estimated from these pages, by the names of the options that override them.
    """

    labels: Array
    filtered_count: int = 0
    estimates: frozendict[str, float] = frozendict()


def select_object_classes(shares: Array, levels: Array, polarity: str | None) -> tuple[int, ...]:
    """Return the 1-based labels of all classes but the background.

    The background has the lowest of `levels` for bright objects, the highest for dark objects, and the largest of
    `shares` if `polarity` is None.
    """
    if not len(shares):
        return ()
    scores = shares if polarity is None else (-levels if polarity == "bright" else levels)
    background_index = int(np.argmax(scores))
    return tuple(index + 1 for index in range(len(shares)) if index != background_index)


def check_object_classes(object_classes: tuple[int, ...], segment_count: int) -> None:
    """Raise InputError if one of `object_classes` exceeds `segment_count`."""
    max_label = max(object_classes, default=0)
    if max_label > segment_count:
        raise InputError(
            f"the image has {segment_count} classes, so there is no class {max_label}; change --objects-of"
        )


def label_objects(
    labels: Array, object_classes: Sequence[int], rules: ObjectRules, spacing: Sequence[float] | None = None
) -> PageObjects:
    """Find the objects of a 2D class map, or of a 3D one with `spacing`. Each lies within one of `object_classes`."""
    foreground = keep_classes(labels, object_classes)
    if not rules.split or not foreground.any():
        return apply_filters(label_components(foreground), rules, labels > 0)
    overrides = detection.ObjectOverrides(diameter=rules.diameter, polarity="bright", min_area=rules.min_area)
    scale = detection.estimate_model(foreground > 0, overrides, spacing=spacing)
    if not scale.contrast and rules.diameter is None:  # Nothing is compact enough to have a diameter.
        return apply_filters(label_components(foreground), rules, labels > 0)
    objects = split_classes(foreground, object_classes, scale.diameter, spacing)
    page_objects = apply_filters(objects, rules._replace(min_area=scale.min_area), labels > 0)
    return page_objects._replace(estimates=frozendict(diameter=scale.diameter, min_area=scale.min_area))


def split_classes(
    labels: Array, object_classes: Sequence[int], diameter: float, spacing: Sequence[float] | None = None
) -> Array:
    """Return the unfiltered objects into which each of `object_classes` of a class map is split."""
    objects = np.zeros(labels.shape, np.int32)
    for label in object_classes:
        mask = labels == label
        if mask.any():
            objects[mask] = detection.split_mask(mask, diameter, spacing=spacing)[mask] + objects.max()
    return objects


def apply_filters(object_labels: Array, rules: ObjectRules, valid: Array | None) -> PageObjects:
    """Remove the objects that the area limits and `exclude_edge` of `rules` reject, and renumber the others."""
    objects = detection.filter_objects(
        object_labels, rules.min_area or 0, rules.max_area, exclude_edge=rules.exclude_edge, valid=valid
    )
    return PageObjects(objects.labels, objects.area_filtered_count + objects.edge_filtered_count)


def keep_classes(labels: Array, classes: Sequence[int]) -> Array:
    """Return `labels` with 0 in place of every label that is not in `classes`."""
    is_kept = np.isin(np.arange(int(labels.max()) + 1), classes)
    return labels * is_kept.take(labels)
