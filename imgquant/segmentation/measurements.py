"""Measurements of segments, and the rows of `--stats`."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from imgquant._kernels import label_maps as label_maps_kernel
from imgquant.arrays import STRIP_PIXELS, Array
from imgquant.color import unpack_rgba
from imgquant.core.calibration import Calibration
from imgquant.io.conversion import convert_to_pixels
from imgquant.palette.swatch import Swatch
from imgquant.parallel import thread_map
from imgquant.segmentation.columns import (
    AREA_DIGITS,
    CENTER_DECIMALS,
    DISTANCE_DIGITS,
    INTENSITY_DIGITS,
    POSITION_COLUMNS,
    SEGMENT_COLUMNS,
    Row,
    round_column,
)
from imgquant.segmentation.page_groups import PageGroup
from imgquant.segmentation.physical_units import compute_areas, compute_map_columns, sum_ground_areas
from imgquant.segmentation.sample_limits import limit_pixel_count
from imgquant.tiling import split_rows

EMPTY_BOX = (1 << 62, 1 << 62, -1, -1)  # The identity of the union of boxes.
MAX_STRIP_BANDS = 4  # With more bands, a strip has fewer pixels, which bounds the size of its float64 copy.


class LabelMeasurements(NamedTuple):
    """The measurements of one page, with a row for each label from 0."""

    pixel_counts: Array  # (n,)
    centers: Array  # (n, 2): x, y
    means: Array  # (n, bands)
    bounding_boxes: Array  # (n, 4): min_x, min_y, max_x, max_y, inclusive
    ground_areas: Array | None = None  # (n,), if the pixels differ in area

    @property
    def mean_colors(self) -> Array:
        """The means of 8-bit color values, as opaque packed pixels."""
        return convert_to_pixels(np.rint(self.means[None]).astype(np.uint8))[0]


class LabelSums(NamedTuple):
    """The totals of a part of a page, with a row for each label from 0."""

    sums: Array  # (n, 3 + bands): pixel count, x, y, then each band
    bounding_boxes: Array  # (n, 4), as in `LabelMeasurements`

    def merge(self, other: LabelSums) -> LabelSums:
        """Return the totals of this part and of a disjoint one."""
        boxes = np.stack([self.bounding_boxes, other.bounding_boxes])
        return LabelSums(self.sums + other.sums, np.hstack([boxes[..., :2].min(axis=0), boxes[..., 2:].max(axis=0)]))

    def compute_means(self) -> LabelMeasurements:
        """Return the means."""
        means = self.sums / self.sums[:, :1].clip(min=1)
        return LabelMeasurements(self.sums[:, 0].astype(np.int64), means[:, 1:3], means[:, 3:], self.bounding_boxes)


def measure_labels(values: Array, labels: Array, max_label: int) -> LabelMeasurements:
    """Measure labels 0 to `max_label` of a (height, width) label map over (height, width, bands) `values`."""
    return sum_labels(values, labels, max_label).compute_means()


def sum_labels(values: Array, labels: Array, max_label: int, origin: tuple[int, int] = (0, 0)) -> LabelSums:
    """Return the totals for `measure_labels` of a window whose first row and column are `origin`."""
    top, left = origin

    def sum_strip(rows: slice) -> LabelSums:
        strip = convert_for_kernel(values[rows])
        sums = np.zeros((max_label + 1, 3 + values.shape[2]))
        boxes = np.tile(np.array(EMPTY_BOX, np.int64), (max_label + 1, 1))
        label_maps_kernel.accumulate_label_statistics(strip, labels[rows], top + rows.start, sums, boxes)
        sums[:, 1] += left * sums[:, 0]
        boxes[sums[:, 0] > 0, ::2] += left
        return LabelSums(sums, boxes)

    return reduce(LabelSums.merge, thread_map(sum_strip, split_value_rows(values)))


def measure_page(values: Array, labels: Array, max_label: int, calibration: Calibration) -> LabelMeasurements:
    """Return the result of `measure_labels`, with the ground areas if `calibration` is not uniform."""
    measurements = measure_labels(values, labels, max_label)
    if calibration.is_uniform:
        return measurements
    return measurements._replace(ground_areas=sum_ground_areas(labels, max_label, calibration))


def split_value_rows(values: Array) -> list[slice]:
    """Split the rows of (height, width, bands) `values` into strips for `convert_for_kernel`."""
    return split_rows(values.shape, limit_pixel_count(2 * STRIP_PIXELS, values.shape[2], MAX_STRIP_BANDS))


def convert_for_kernel(values: Array) -> Array:
    """Return `values` in a data type that the measurement kernels accept."""
    return values if values.dtype in (np.uint8, np.uint16) else values.astype(np.float64)


def iterate_segment_rows(
    measurements: LabelMeasurements,
    group: PageGroup,
    swatches: Sequence[Swatch],
    mean_colors: Array | None,
    distances: Array,
) -> Iterator[Row]:
    """Yield a row for each label from 1 of the only page of `group`. An absent label has no position and no means."""
    labeled_count = max(int(measurements.pixel_counts[1:].sum()), 1)
    calibration = group.calibration
    areas = _list_areas(measurements, calibration)
    rounded_distances = round_column(distances, DISTANCE_DIGITS)
    map_columns = compute_map_columns(calibration, measurements.centers + 0.5) if calibration.georeference else {}
    for label, swatch in enumerate(swatches, 1):
        pixel_count = int(measurements.pixel_counts[label])
        row: Row = dict.fromkeys(SEGMENT_COLUMNS)
        row.update(
            label=label,
            hex=swatch.hex,
            pixels=pixel_count,
            share=pixel_count / labeled_count,
            name=swatch.label,
            page=group.pages.start + 1,
            area=areas[label],
            unit=calibration.unit,
        )
        if pixel_count:
            center = measurements.centers[label].round(CENTER_DECIMALS).tolist()
            row.update(zip(POSITION_COLUMNS, center + measurements.bounding_boxes[label].tolist(), strict=True))
            if mean_colors is not None:
                row["mean_hex"] = "#" + unpack_rgba(mean_colors)[label, :3].tobytes().hex()
        for band, mean in enumerate(round_column(measurements.means[label], INTENSITY_DIGITS), 1):
            row[f"mean_{band}"] = mean if pixel_count else None
        row["distance"] = rounded_distances[label]
        row.update({name: column[label] if pixel_count else None for name, column in map_columns.items()})
        if group.time_index is not None:
            row["time"] = group.time_index + 1
        yield row


def _list_areas(measurements: LabelMeasurements, calibration: Calibration) -> Sequence[float | None]:
    """Return the area of each label from 0, which is its integer pixel count if the scale is unknown."""
    if calibration.pixel_size is None:
        return [int(pixel_count) for pixel_count in measurements.pixel_counts]
    areas = measurements.ground_areas
    if areas is None:
        areas = compute_areas(measurements.pixel_counts, calibration.pixel_size)
    return round_column(areas, AREA_DIGITS)
