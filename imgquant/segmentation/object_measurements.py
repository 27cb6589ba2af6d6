"""The rows of `--objects`, computed for all objects of a page, a volume or a window of either at once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from imgquant.arrays import Array
from imgquant.segmentation.columns import (
    AREA_DIGITS,
    BAND_STATISTICS,
    CENTER_DECIMALS,
    INTENSITY_DIGITS,
    OBJECT_COLUMNS,
    SHAPE_COLUMNS,
    SHAPE_DIGITS,
    Row,
    list_object_columns,
    round_column,
)
from imgquant.segmentation.intensities import Intensities, measure_intensities
from imgquant.segmentation.page_groups import PageGroup
from imgquant.segmentation.physical_units import compute_areas, compute_map_columns, sum_ground_areas
from imgquant.segmentation.shape.columns import measure_shapes
from imgquant.segmentation.shape.runs import encode_runs

type Columns = dict[str, Sequence[Any]]  # A value for each object, by the name of the column.


class ObjectStatistics(NamedTuple):
    """The unrounded measurements of n objects. Coordinates are in the order of the array axes."""

    class_labels: Array  # (n,)
    pixel_counts: Array  # (n,)
    is_on_edge: Array  # (n,)
    centers: Array  # (n, ndim)
    minima: Array  # (n, ndim)
    maxima: Array  # (n, ndim)
    ground_areas: Array | None  # (n,), if the pixels differ in area
    shapes: dict[str, Array]
    intensities: Intensities


def measure_objects(
    object_labels: Array,
    class_labels: Array,
    is_edge: Array,
    values: Array,
    group: PageGroup,
    origin: Sequence[int] | None = None,
) -> list[Row]:
    """Return a row for each object. The arrays may be cropped to any window that contains the objects.

    Parameters
    ----------
    object_labels : ndarray of int or bool, of shape (height, width), or (depth, height, width) if `group` is a volume
        Consecutive labels from 1, and 0 elsewhere.
    class_labels : ndarray of int, of the same shape
        The labels of the object classes, and 0 elsewhere.
    is_edge : ndarray of bool, of the same shape
        The result of `find_edge_pixels` in the window.
    values : ndarray of shape (*object_labels.shape, bands)
        The values that the file stores.
    group : PageGroup
        The pages and their scale.
    origin : sequence of int, optional
        The index of the window's first pixel in the group, in the order of the array axes.
    """
    origin = origin or (0,) * object_labels.ndim
    runs = encode_runs(object_labels.astype(np.int32, copy=False), origin)
    object_count = len(runs.first_indices)
    if not object_count:
        return []
    minima, maxima = runs.compute_bounds()
    ground_areas = None
    if not group.calibration.is_uniform:
        ground_areas = sum_ground_areas(object_labels, object_count, group.calibration, origin[-2:])[1:]
    statistics = ObjectStatistics(
        class_labels=_find_maxima(object_labels, object_count, class_labels).astype(int),
        pixel_counts=runs.pixel_counts,
        is_on_edge=_find_maxima(object_labels, object_count, is_edge.view(np.uint8)) > 0,
        centers=runs.centers,
        minima=minima,
        maxima=maxima,
        ground_areas=ground_areas,
        shapes=measure_shapes(object_labels, runs, group.compute_pixel_axes(convert_to_points(runs.centers))),
        intensities=measure_intensities(object_labels, object_count, values),
    )
    return format_object_rows(statistics, group)


def convert_to_points(centers: Array) -> Array:
    """Convert (n, ndim) array indices to the (x, y) coordinates in which a pixel's corners are integers."""
    return centers[:, :-3:-1] + 0.5


def format_object_rows(statistics: ObjectStatistics, group: PageGroup) -> list[Row]:
    """Return a row for each object, numbered from 1, with rounded values in the units of `group`."""
    object_count = len(statistics.pixel_counts)
    columns: Columns = dict.fromkeys(OBJECT_COLUMNS + SHAPE_COLUMNS, (None,) * object_count)
    columns |= {
        "object": range(1, object_count + 1),
        "label": statistics.class_labels.tolist(),
        "pixels": statistics.pixel_counts.tolist(),
        "on_edge": statistics.is_on_edge.tolist(),
        "unit": [group.calibration.unit] * object_count,
    }
    columns |= {name: round_column(column, SHAPE_DIGITS) for name, column in statistics.shapes.items()}
    columns |= compute_map_columns(group.calibration, convert_to_points(statistics.centers))
    columns |= _format_positions(statistics, group)
    columns |= _format_sizes(statistics, group)
    columns |= _format_bands(statistics.intensities)
    names = [name for name in list_object_columns([columns]) if name in columns]
    return [dict(zip(names, cells, strict=True)) for cells in zip(*map(columns.__getitem__, names), strict=True)]


def _find_maxima(object_labels: Array, object_count: int, values: Array) -> Array:
    return measure_intensities(object_labels, object_count, values[..., None]).maxima[:, 0]


def _format_positions(statistics: ObjectStatistics, group: PageGroup) -> Columns:
    """Return the center and the bounds on each axis, the first page, and the time point if there is one."""
    centers, minima, maxima = statistics.centers, statistics.minima, statistics.maxima
    first_pages = minima[:, 0] if group.is_volume else np.zeros(len(minima), int)
    columns: Columns = {"page": (first_pages + group.pages.start + 1).tolist()}
    for axis, name in enumerate("zyx" if group.is_volume else "yx"):
        columns[f"center_{name}"] = [round(center, CENTER_DECIMALS) for center in centers[:, axis].tolist()]
        columns[f"min_{name}"] = minima[:, axis].tolist()
        columns[f"max_{name}"] = maxima[:, axis].tolist()
    if group.time_index is not None:
        columns["time"] = [group.time_index + 1] * len(minima)
    return columns


def _format_sizes(statistics: ObjectStatistics, group: PageGroup) -> Columns:
    """Return the area of 2D objects, or the volume of 3D objects."""
    calibration = group.calibration
    pixel_counts = statistics.pixel_counts
    if calibration.pixel_size is None:
        return {"volume" if group.is_volume else "area": pixel_counts.tolist()}
    areas = statistics.ground_areas
    if areas is None:
        areas = compute_areas(pixel_counts, calibration.pixel_size)
    if group.is_volume:
        return {"volume": round_column(areas * group.z_spacing, AREA_DIGITS)}
    return {"area": round_column(areas, AREA_DIGITS)}


def _format_bands(intensities: Intensities) -> Columns:
    return {
        f"{name}_{band}": round_column(column, INTENSITY_DIGITS)
        for name, table in zip(BAND_STATISTICS, intensities, strict=True)
        for band, column in enumerate(table.T, 1)
    }
