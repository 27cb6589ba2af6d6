"""The objects of all pages of a segmentation: their label maps and their table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from imgquant.arrays import Array
from imgquant.core.image import Frame, Image
from imgquant.features.bands import get_band_values
from imgquant.palette.class_parameters import ObjectRules
from imgquant.segmentation.columns import Row
from imgquant.segmentation.connected_components import MAX_LABEL
from imgquant.segmentation.measurements import LabelMeasurements
from imgquant.segmentation.objects import PageObjects, apply_filters, keep_classes, label_objects
from imgquant.segmentation.page_groups import PageGroup, iterate_group_frames, stack_pages
lazy from imgquant.segmentation.detection.api import find_edge_pixels
lazy from imgquant.segmentation.object_measurements import measure_objects
lazy from imgquant.segmentation.watershed import split_class_objects


@dataclass(frozen=True, eq=False)
class ClassMaps:
    """The class labels of an image, from which its objects are derived.

    Attributes
    ----------
    image : Image
        The input.
    pages : (pages, height, width) ndarray of uint16
        The class labels.
    groups : sequence of PageGroup
        The pages across which objects are connected.
    object_classes : tuple of int
        The labels whose components are objects.
    """

    image: Image
    pages: Array
    groups: Sequence[PageGroup]
    object_classes: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class ObjectMaps:
    """The objects of each group of `class_maps`, numbered from 1 within the group."""

    class_maps: ClassMaps
    group_objects: Sequence[PageObjects]

    @cached_property
    def pages(self) -> Array:
        """The (pages, height, width) object labels, as uint16 if they fit and otherwise as uint32."""
        max_label = max(objects.labels.max() for objects in self.group_objects)
        pages = np.empty(self.class_maps.pages.shape, np.uint16 if max_label <= MAX_LABEL else np.uint32)
        for group, objects in zip(self.class_maps.groups, self.group_objects, strict=True):
            group.select_pages(pages)[...] = objects.labels
        return pages

    @cached_property
    def group_rows(self) -> list[list[Row]]:
        """The rows of each group, in ascending order of object."""
        image = self.class_maps.image
        tables = []
        group_frames = iterate_group_frames(image, self.class_maps.groups)
        for (group, frames), objects in zip(group_frames, self.group_objects, strict=True):
            labels = group.select_pages(self.class_maps.pages)
            class_labels = keep_classes(labels, self.class_maps.object_classes)
            values = stack_pages([get_band_values(image, frame) for frame in frames])
            tables.append(measure_objects(objects.labels, class_labels, find_edge_pixels(labels > 0), values, group))
        return tables


def label_group_objects(class_maps: ClassMaps, rules: ObjectRules) -> Iterator[PageObjects]:
    """Yield the objects of each group."""
    for group in class_maps.groups:
        yield label_objects(group.select_pages(class_maps.pages), class_maps.object_classes, rules, group.spacing)


def split_by_marker_watershed(
    class_maps: ClassMaps,
    rules: ObjectRules,
    measurements: Sequence[LabelMeasurements],
    bands: Sequence[int],
    background_label: int,
) -> Iterator[PageObjects]:
    """Yield the objects of each group as palette JSON 1 and 2 split them. That method does not apply to volumes."""
    for group, frames in iterate_group_frames(class_maps.image, class_maps.groups):
        labels = group.select_pages(class_maps.pages)
        if group.is_volume:
            yield label_objects(labels, class_maps.object_classes, rules, group.spacing)
        else:
            intensity = _select_intensity(frames[0], measurements[group.pages.start], bands, background_label)
            yield apply_filters(split_class_objects(labels, class_maps.object_classes, intensity), rules, labels > 0)


def _select_intensity(
    frame: Frame, measurements: LabelMeasurements, bands: Sequence[int], background_label: int
) -> Array | None:
    """Return the only clustered band if the background is its darkest class, so that valleys separate objects."""
    if len(bands) != 1:
        return None
    band_index = bands[0] - 1
    darkest_label = 1 + np.argmin(measurements.means[1:, band_index])
    return frame.values[..., band_index] if darkest_label == background_label else None
