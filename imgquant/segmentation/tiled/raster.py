"""A raster that is read by windows, and the one window from which its local parameters are estimated."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from imgquant.arrays import Array, Box
from imgquant.core.image import Image
from imgquant.features.bands import compute_valid_mask, get_band_values
from imgquant.features.extractor import FeatureExtractor
from imgquant.segmentation.feature_selection import select_extractor
from imgquant.segmentation.options import SegmentOptions
from imgquant.segmentation.tiled.grid import TileGrid, count_window_pixels, locate_box, select_grid
from imgquant.segmentation.tiled.progress import track_tiles
from imgquant.segmentation.tiled.windows import FIRST_PIXEL, crop_image

MAX_WINDOW_SIDE = 2048
VARIANCE_STEP = 4  # The variance of a window is estimated from every fourth row and column.


class Survey(NamedTuple):
    """The number of valid pixels of a raster, and the window from which local parameters are estimated."""

    valid_count: int
    window: Box


class TiledRaster:
    """A one-page `image` with `decode_window`. It is surveyed once, when that is first needed.

    Raises
    ------
    InputError
        If the image lacks the bands that `options` require.
    """

    def __init__(self, image: Image, options: SegmentOptions) -> None:
        self.image = image
        self._options = options
        self._bands = select_extractor(crop_image(image, FIRST_PIXEL), options).bands

    @cached_property
    def survey(self) -> Survey:
        """The result of `survey_raster`."""
        return survey_raster(self.image, self._bands)

    @cached_property
    def typical_window(self) -> Image:
        """The window of `survey`, in memory."""
        return crop_image(self.image, self.survey.window)

    @cached_property
    def extractor(self) -> FeatureExtractor:
        """The features that the options select."""
        return select_extractor(self.typical_window, self._options)


def survey_raster(image: Image, bands: tuple[int, ...]) -> Survey:
    """Count the pixels that are valid in the 1-based `bands`, and select a window with typical content.

    A window's content is the sum of its squared deviations. The median that is weighted by content is moved neither
    by any number of empty windows nor by a few with an artifact.
    """
    grid = select_grid(image)
    side = min(math.isqrt(count_window_pixels(image)), MAX_WINDOW_SIDE)
    windows = TileGrid(grid.shape, (side, side))
    moments = np.zeros((math.prod(windows.tile_counts), 3))
    valid_count = 0
    for box in track_tiles("reading", grid.list_boxes()):
        frame = image.read_window(0, *box)
        values = get_band_values(image, frame)
        valid = compute_valid_mask(frame, bands)
        if valid is None:
            valid = np.ones(values.shape[:2], bool)
        valid_count += int(np.count_nonzero(valid))
        for index, overlap in windows.iterate_overlaps(box):
            part = locate_box(overlap, box)
            moments[index] += _compute_moments(values[part], valid[part], bands)

    counts, sums, squared_sums = moments.T
    contents = np.nan_to_num(squared_sums - sums**2 / np.maximum(counts, 1)).clip(min=0)
    if not contents.any():
        contents = counts
    order = np.argsort(contents, kind="stable")
    cumulative_contents = np.cumsum(contents[order])
    window = windows.get_box(int(order[np.searchsorted(cumulative_contents, cumulative_contents[-1] / 2)]))
    rows, columns = (slice(max(span.stop - side, 0), span.stop) for span in window)  # The last tiles are cropped.
    return Survey(valid_count, (rows, columns))


def _compute_moments(values: Array, valid: Array, bands: tuple[int, ...]) -> tuple[int, float, float]:
    """Return the count, the sum and the sum of squares of the mean of `bands` at a sample of the valid pixels."""
    pixels = values[::VARIANCE_STEP, ::VARIANCE_STEP][valid[::VARIANCE_STEP, ::VARIANCE_STEP]]
    levels = (pixels[:, np.subtract(bands, 1)] if bands else pixels).mean(axis=1, dtype=np.float64)
    return len(levels), float(levels.sum()), float(levels @ levels)
