"""The measurements of a raster's classes, summed over its tiles."""

import numpy as np

from imgquant.arrays import Array
from imgquant.core.image import Image
from imgquant.features.bands import get_band_values
from imgquant.segmentation.class_model import ClassModel
from imgquant.segmentation.class_statistics import ClassStatistics, get_color_dtype
from imgquant.segmentation.measurements import LabelSums, sum_labels
from imgquant.segmentation.page_groups import group_pages
from imgquant.segmentation.physical_units import sum_ground_areas
from imgquant.segmentation.tiled.grid import get_origin, select_grid
from imgquant.segmentation.tiled.labeling import LabelReader
from imgquant.segmentation.tiled.progress import track_tiles
from imgquant.segmentation.tiled.windows import extract_valid_planes


def measure_tiled_classes(image: Image, read_labels: LabelReader, model: ClassModel) -> ClassStatistics:
    """Return the result of `measure_classes` for the classes of `model`."""
    [group] = group_pages(image, per_page=True)
    grid = select_grid(image)
    max_label = model.class_count
    total: LabelSums | None = None
    ground_areas = None if group.calibration.is_uniform else np.zeros(max_label + 1)
    rows, columns = model.sample_distance_positions(grid.shape)
    tile_indices = grid.locate_pixels(rows, columns)
    is_labeled = np.zeros(len(rows), bool)
    for tile_index, box in enumerate(track_tiles("measuring", grid.list_boxes())):
        frame = image.read_window(0, *box)
        labels = read_labels(box)
        top, left = get_origin(box)
        sums = sum_labels(get_band_values(image, frame), labels, max_label, (top, left))
        total = sums if total is None else total.merge(sums)
        if ground_areas is not None:
            ground_areas += sum_ground_areas(labels, max_label, group.calibration, (top, left))
        is_inside = tile_indices == tile_index
        is_labeled[is_inside] = labels[rows[is_inside] - top, columns[is_inside] - left] > 0

    assert total is not None
    distances: Array = np.full(max_label + 1, np.nan)
    if max_label and not model.has_detector:
        positions = model.limit_distance_positions((rows[is_labeled], columns[is_labeled]))
        distances = model.compute_class_distances(extract_valid_planes(image, model.extractor, positions, "checking"))
    measurements = total.compute_means()._replace(ground_areas=ground_areas)
    return ClassStatistics([group], [measurements], [distances], get_color_dtype(image, frame, model.extractor))
