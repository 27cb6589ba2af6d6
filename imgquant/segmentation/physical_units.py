"""Areas and map coordinates of labels, in the units of a calibration."""

from collections.abc import Sequence

import numpy as np

from imgquant.arrays import Array
from imgquant.core.calibration import Calibration
from imgquant.core.units import PixelSize
from imgquant.segmentation.columns import MAP_COLUMNS, MAP_DIGITS, round_column
from imgquant.tiling import split_rows

AREA_STRIP_PIXELS = 1 << 20  # Each strip projects a grid of points, which costs as much as about this many pixels.


def compute_areas(pixel_counts: Array, pixel_size: PixelSize) -> Array:
    """Return the areas of `pixel_counts` pixels of a uniform size."""
    return pixel_counts * pixel_size.width * pixel_size.height


def sum_ground_areas(labels: Array, max_label: int, calibration: Calibration, origin: Sequence[int] = (0, 0)) -> Array:
    """Sum the areas of the pixels of labels 0 to `max_label`, for a scale that is not uniform.

    Parameters
    ----------
    labels : ndarray of int, of shape (height, width) or (pages, height, width)
        The labels of a window.
    max_label : int
        The highest label.
    calibration : Calibration
        The scale of the whole page.
    origin : sequence of int
        The row and the column of the window's first pixel.
    """
    top, left = origin
    height, width = labels.shape[-2:]
    areas = np.zeros(max_label + 1)
    for rows in split_rows((height, width), AREA_STRIP_PIXELS):
        area_map = calibration.compute_area_map(slice(top + rows.start, top + rows.stop), slice(left, left + width))
        for page in labels.reshape(-1, height, width):
            areas += np.bincount(page[rows].ravel(), area_map.ravel(), max_label + 1)
    return areas


def compute_map_columns(calibration: Calibration, points: Array) -> dict[str, list[float | None]]:
    """Return `MAP_COLUMNS` for (n, 2) pixel coordinates, in the raster's CRS; None without a georeference."""
    georeference = calibration.georeference
    coordinates = georeference.convert_to_map(points) if georeference else np.full(points.shape, np.nan)
    return {name: round_column(column, MAP_DIGITS) for name, column in zip(MAP_COLUMNS, coordinates.T, strict=True)}
