"""The measurements of all pages' segments, and what follows from them: rows, colors and the classes of objects."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from imgquant.arrays import Array
from imgquant.color import OPAQUE
from imgquant.core.image import Frame, Image
from imgquant.features.bands import get_band_values
from imgquant.features.extractor import FeatureExtractor
from imgquant.io.conversion import convert_to_pixels
from imgquant.palette.palette import Palette
from imgquant.palette.swatch import Swatch
from imgquant.segmentation.class_model import ClassModel
from imgquant.segmentation.columns import DISTANCE_DIGITS, Row, round_significant
from imgquant.segmentation.measurements import LabelMeasurements, iterate_segment_rows, measure_page
from imgquant.segmentation.objects import select_object_classes
from imgquant.segmentation.options import SegmentOptions
from imgquant.segmentation.page_groups import PageGroup, group_pages
from imgquant.segmentation.rendering import generate_class_colors


@dataclass(frozen=True, eq=False)
class ClassStatistics:
    """The measurements of labels 0 to n on each page. No method needs the pixels.

    Attributes
    ----------
    groups : sequence of PageGroup
        One for each page.
    measurements : sequence of LabelMeasurements
        One for each page.
    distances : sequence of (n + 1,) ndarray
        For each page, the RMS centroid distance of each label, or NaN.
    color_dtype : numpy.dtype or None
        The data type of the stored values if they are colors, and None if they are measured values.
    """

    groups: Sequence[PageGroup]
    measurements: Sequence[LabelMeasurements]
    distances: Sequence[Array]
    color_dtype: np.dtype | None

    @cached_property
    def pixel_counts(self) -> Array:
        """The (n + 1,) pixel counts over all pages."""
        return np.sum([page.pixel_counts for page in self.measurements], axis=0)

    @property
    def label_count(self) -> int:
        """The number of labels from 1."""
        return len(self.pixel_counts) - 1

    def build_rows(self, swatches: Sequence[Swatch]) -> list[list[Row]]:
        """Return the rows of `--stats` for each page."""
        tables = []
        for group, measurements, distances in zip(self.groups, self.measurements, self.distances, strict=True):
            means = np.nan_to_num(measurements.means)
            means[0] = 0  # Label 0 can hold nodata values that are outside the range of colors.
            mean_colors = self._convert_means_to_colors(means)
            tables.append(list(iterate_segment_rows(measurements, group, swatches, mean_colors, distances)))
        return tables

    def compute_rms_distance(self) -> float:
        """Pool the RMS distances of all pages and classes, weighted by pixel count."""
        pixel_counts = np.array([page.pixel_counts for page in self.measurements])
        squared_sum = np.nansum(pixel_counts * np.square(self.distances))
        return round_significant(math.sqrt(squared_sum / max(self.pixel_counts[1:].sum(), 1)), DISTANCE_DIGITS)

    def compute_colors(self, classes: Palette | None) -> Array:
        """Return the packed color of each label from 1: its mean, or else that of `classes` or a generated one."""
        if not self.label_count:
            return np.empty(0, np.uint32)
        sums = np.sum([page.means[1:] * page.pixel_counts[1:, None] for page in self.measurements], axis=0)
        mean_colors = self._convert_means_to_colors(sums / np.maximum(self.pixel_counts[1:, None], 1))
        if classes is None:
            return generate_class_colors(self.label_count) if mean_colors is None else mean_colors
        if mean_colors is None:
            return classes.pixels
        return np.where(self.pixel_counts[1:] > 0, mean_colors, classes.pixels | OPAQUE)

    def find_background_label(self, classes: Palette | None) -> int:
        """Return the most frequent label: in the training data if its shares are known, and else in this image."""
        if not self.label_count:
            return 0
        if classes is not None and any(classes.shares):
            return 1 + int(np.argmax([share or 0 for share in classes.shares]))
        return 1 + int(np.argmax(self.pixel_counts[1:]))

    def select_object_classes(
        self, options: SegmentOptions, model: ClassModel | None, classes: Palette | None
    ) -> tuple[int, ...]:
        """Return the labels whose components are objects."""
        if options.object_classes:
            return options.object_classes
        if model is not None and model.object_rules is not None and (model.has_detector or not options.polarity):
            return model.object_classes
        if options.polarity is None or not self.label_count:
            background_label = self.find_background_label(classes)
            return tuple(label for label in range(1, self.label_count + 1) if label != background_label)
        levels = self.measurements[0].means[1:].mean(axis=1) if model is None else model.compute_levels()
        return select_object_classes(self.pixel_counts[1:], levels, options.polarity)

    def _convert_means_to_colors(self, means: Array) -> Array | None:
        """Convert (n, bands) means of stored values to packed pixels, or return None if they are not colors."""
        if self.color_dtype is None:
            return None
        if self.color_dtype.kind != "f":
            means = np.rint(means)
        return convert_to_pixels(means.astype(self.color_dtype)[None])[0]


def measure_classes(
    image: Image, pages: Array, max_label: int, extractor: FeatureExtractor, model: ClassModel | None
) -> ClassStatistics:
    """Measure the (pages, height, width) labels of `image`, with their distances if `model` has centroids."""
    groups = group_pages(image, per_page=True)
    measurements = []
    distances = []
    for group, frame, labels in zip(groups, image.iterate_frames(), pages, strict=True):
        measurements.append(measure_page(get_band_values(image, frame), labels, max_label, group.calibration))
        distances.append(np.full(max_label + 1, np.nan) if model is None else model.estimate_distances(frame, labels))
    return ClassStatistics(groups, measurements, distances, get_color_dtype(image, frame, extractor))


def get_color_dtype(image: Image, frame: Frame, extractor: FeatureExtractor) -> np.dtype | None:
    """Return the data type of the values of `frame` if they are colors, and None if they are measured values."""
    return frame.values.dtype if image.kind != "measured" and not extractor.uses_bands else None
