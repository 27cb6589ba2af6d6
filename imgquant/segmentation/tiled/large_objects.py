"""The row of an object that is too large for one window, from its parts in the tiles."""

from typing import NamedTuple

import numpy as np

from imgquant.arrays import Array, Box
from imgquant.core.image import Image
from imgquant.features.bands import get_band_values
from imgquant.segmentation.columns import Row
from imgquant.segmentation.intensities import Intensities, measure_intensities
from imgquant.segmentation.object_measurements import ObjectStatistics, convert_to_points, format_object_rows
from imgquant.segmentation.outlines.tracing import Rings, trace_rings
from imgquant.segmentation.page_groups import PageGroup, group_pages
from imgquant.segmentation.physical_units import sum_ground_areas
from imgquant.segmentation.shape.columns import derive_shape_columns
from imgquant.segmentation.shape.hulls import measure_planar_hulls
from imgquant.segmentation.shape.perimeter import estimate_perimeters
from imgquant.segmentation.shape.runs import encode_runs
from imgquant.segmentation.tiled.grid import TileGrid, get_box_shape, get_origin, intersect_boxes
from imgquant.segmentation.tiled.joining import JoinedObjects
from imgquant.segmentation.tiled.labeling import LabelReader

# The perimeter estimate rounds a corner by the lengths of its edges. Cutting a longer edge changes that by 0.001 px.
PERIMETER_OVERLAP = 256


class _Part(NamedTuple):
    """The measurements of an object's pixels in one tile."""

    pixel_count: int
    center: Array  # (2,): row, column
    covariance: Array  # (2, 2)
    intensities: Intensities
    ground_area: float
    class_label: int


def measure_large_object(
    image: Image, objects: JoinedObjects, index: int, read_labels: LabelReader, grid: TileGrid
) -> Row:
    """Return the row of `measure_objects` for the object with the 0-based `index`, reading one tile at a time."""
    [group] = group_pages(image, per_page=True)
    bounds = objects.compute_box(index)
    boxes = [box for _, box in grid.iterate_overlaps(bounds)]
    row_spans = np.tile([grid.shape[1], 0], (get_box_shape(bounds)[0], 1))  # The start and stop column of each row.
    parts = []
    for box in boxes:
        mask = objects.read_labels(box) == index + 1
        if mask.any():
            parts.append(_measure_part(image, mask, box, read_labels, group))
            _extend_row_spans(row_spans[box[0].start - bounds[0].start :], mask, box[1].start)

    pixel_counts = np.array([part.pixel_count for part in parts])
    pixel_count = pixel_counts.sum(keepdims=True)
    centers = np.array([part.center for part in parts])
    center = np.rint(centers * pixel_counts[:, None]).sum(axis=0) / pixel_count  # Sums of indices are integers.
    offsets = centers - center
    covariances = np.array([part.covariance for part in parts]) + offsets[:, :, None] * offsets[:, None]
    pixel_axes = group.compute_pixel_axes(convert_to_points(center[None]))
    perimeter = sum(_measure_perimeter_share(objects, index, box, bounds, pixel_axes) for box in boxes)
    shapes = derive_shape_columns(
        pixel_count,
        np.average(covariances, axis=0, weights=pixel_counts)[None],
        measure_planar_hulls(_list_span_corners(row_spans), pixel_axes),
        np.array([perimeter]),
        pixel_axes,
    )
    statistics = ObjectStatistics(
        class_labels=np.array([max(part.class_label for part in parts)]),
        pixel_counts=pixel_count,
        is_on_edge=objects.extents.is_on_edge[[index]],
        centers=center[None],
        minima=np.array([get_origin(bounds)]),
        maxima=np.array([[span.stop - 1 for span in bounds]]),
        ground_areas=None if group.calibration.is_uniform else np.array([sum(part.ground_area for part in parts)]),
        shapes=shapes,
        intensities=_merge_intensities([part.intensities for part in parts], pixel_counts),
    )
    return format_object_rows(statistics, group)[0]


def _measure_part(image: Image, mask: Array, box: Box, read_labels: LabelReader, group: PageGroup) -> _Part:
    labels = mask.astype(np.int32)
    runs = encode_runs(labels, get_origin(box))
    calibration = group.calibration
    return _Part(
        pixel_count=int(runs.pixel_counts[0]),
        center=runs.centers[0],
        covariance=runs.compute_covariances()[0],
        intensities=measure_intensities(labels, 1, get_band_values(image, image.read_window(0, *box))),
        ground_area=0 if calibration.is_uniform else sum_ground_areas(labels, 1, calibration, get_origin(box))[1],
        class_label=int(read_labels(box)[mask].max()),
    )


def _merge_intensities(parts: list[Intensities], pixel_counts: Array) -> Intensities:
    """Return the statistics of the union of disjoint `parts`, by the law of total variance."""
    means, sums, deviations, maxima = map(np.concatenate, zip(*parts, strict=True))
    with np.errstate(invalid="ignore", over="ignore"):  # A band that is not clustered may have infinite values.
        total = sums.sum(axis=0, keepdims=True)
        mean = total / pixel_counts.sum()
        variance = np.average(np.square(deviations) + np.square(means - mean), axis=0, weights=pixel_counts)
    return Intensities(mean, total, np.sqrt(variance)[None], maxima.max(axis=0, keepdims=True))


def _extend_row_spans(row_spans: Array, mask: Array, left: int) -> None:
    """Widen the first rows of (n, 2) `row_spans` to cover `mask`, whose first column is `left`."""
    rows = np.flatnonzero(mask.any(axis=1))
    starts = left + mask.argmax(axis=1)[rows]
    stops = left + mask.shape[1] - mask[:, ::-1].argmax(axis=1)[rows]
    row_spans[rows, 0] = np.minimum(row_spans[rows, 0], starts)
    row_spans[rows, 1] = np.maximum(row_spans[rows, 1], stops)


def _list_span_corners(row_spans: Array) -> Rings:
    """Return the distinct corners of the nonempty `row_spans`, whose convex hull is the object's, as one ring."""
    rows = np.flatnonzero(row_spans[:, 1])
    corners = [np.column_stack([columns, rows + offset]) for columns in row_spans[rows].T for offset in (0, 1)]
    vertices = np.unique(np.concatenate(corners), axis=0)
    return Rings(vertices, np.array([len(vertices)]), np.array([1]), np.array([1]))


def _measure_perimeter_share(objects: JoinedObjects, index: int, box: Box, bounds: Box, pixel_axes: Array) -> float:
    """Return a tile's term of the perimeter, by inclusion and exclusion.

    Each tile is extended down and to the right. A perimeter is a sum of local terms, so subtracting that of the
    overlaps cancels both the outline that is counted twice and the cuts.
    """
    rows, columns = (slice(span.start, span.stop + PERIMETER_OVERLAP) for span in box)
    mask = objects.read_labels(intersect_boxes((rows, columns), bounds)) == index + 1
    height, width = get_box_shape(box)
    terms = ((1, mask), (-1, mask[height:]), (-1, mask[:, width:]), (1, mask[height:, width:]))
    return sum(
        sign * float(estimate_perimeters(trace_rings(part), pixel_axes)[0]) for sign, part in terms if part.any()
    )
