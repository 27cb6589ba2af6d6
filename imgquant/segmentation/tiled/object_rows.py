"""The rows of `--objects` for a raster that is read by windows."""

from collections.abc import Iterator

import numpy as np

from imgquant.arrays import Array, Box
from imgquant.core.image import Image
from imgquant.features.bands import get_band_values
from imgquant.segmentation.columns import Row
from imgquant.segmentation.object_measurements import measure_objects
from imgquant.segmentation.objects import keep_classes
from imgquant.segmentation.page_groups import group_pages
from imgquant.segmentation.tiled.grid import TileGrid, count_window_pixels, get_box_shape, get_origin, select_grid
from imgquant.segmentation.tiled.joining import JoinedObjects
from imgquant.segmentation.tiled.labeling import LabelReader
from imgquant.segmentation.tiled.large_objects import measure_large_object
from imgquant.segmentation.tiled.progress import track_tiles

MAX_BATCHED_SIDE = 128  # Objects up to this side are measured together with the others that start in their tile.
MAX_TILE_SIDE = 1024  # The outlines of noise take about 200 bytes for each pixel.
MAX_RUN_COUNT = 250_000  # Bounds the memory of the outline of one object likewise.


def measure_tiled_objects(
    image: Image, objects: JoinedObjects, read_labels: LabelReader, object_classes: tuple[int, ...]
) -> list[Row]:
    """Return the result of `measure_objects`, in ascending order of object."""
    [group] = group_pages(image, per_page=True)
    grid = select_grid(image, max_side=MAX_TILE_SIDE)
    max_window_pixels = count_window_pixels(image)
    window_numbers = np.zeros(objects.object_count + 1, np.int32)
    rows: list[Row] = []

    def measure_window(indices: Array, window: Box) -> list[Row]:
        window_numbers[indices + 1] = np.arange(1, len(indices) + 1)
        labels = window_numbers[objects.read_labels(window)]
        window_numbers[indices + 1] = 0
        is_edge = np.append(False, objects.extents.is_on_edge[indices])[labels]
        class_labels = keep_classes(read_labels(window), object_classes)
        values = get_band_values(image, image.read_window(0, *window))
        return measure_objects(labels, class_labels, is_edge, values, group, get_origin(window))

    for indices in track_tiles("measuring objects in", list(_iterate_batches(objects, grid))):
        window = objects.compute_box(indices)
        if len(indices) == 1 and not _fits_window(objects, int(indices[0]), max_window_pixels):
            batch_rows = [measure_large_object(image, objects, int(indices[0]), read_labels, grid)]
        else:
            batch_rows = measure_window(indices, window)
        for index, row in zip(indices.tolist(), batch_rows, strict=True):
            row["object"] = index + 1
        rows += batch_rows
    return sorted(rows, key=lambda row: row["object"])


def _iterate_batches(objects: JoinedObjects, grid: TileGrid) -> Iterator[Array]:
    """Yield the indices of the small objects that start in each tile, and then that of each other object alone."""
    extents = objects.extents
    is_small = extents.compute_sides() <= MAX_BATCHED_SIDE
    small_indices = np.flatnonzero(is_small)
    for members in grid.group_pixels(extents.min_rows[is_small], extents.min_columns[is_small]):
        yield small_indices[members]
    yield from np.flatnonzero(~is_small)[:, None]


def _fits_window(objects: JoinedObjects, index: int, max_window_pixels: int) -> bool:
    """Return whether the object can be measured from its whole bounding box."""
    box = objects.compute_box(index)
    height, width = get_box_shape(box)
    if height * width > max_window_pixels:
        return False
    mask = objects.read_labels(box) == index + 1
    return np.count_nonzero(mask[:, 1:] > mask[:, :-1]) <= MAX_RUN_COUNT
