"""The training samples of a raster that is read by windows. They are those of the whole raster in memory."""

import numpy as np

from imgquant.arrays import Array
from imgquant.features.sampling import sample_positions
from imgquant.segmentation.options import SegmentOptions
from imgquant.segmentation.tiled.histogram import compute_tiled_histogram
from imgquant.segmentation.tiled.raster import TiledRaster
from imgquant.segmentation.tiled.windows import extract_valid_planes
from imgquant.segmentation.training import (
    TrainingSamples,
    collect_detectors,
    select_sample_count,
    uses_histogram,
)

MAX_POSITION_COUNT = 4_000_000  # Bounds the memory. A raster that is over 97% nodata therefore gets fewer samples.


def collect_tiled_samples(raster: TiledRaster, options: SegmentOptions, portable: bool = False) -> TrainingSamples:
    """Return the result of `collect_samples`, with detectors that are estimated from the typical window."""
    extractor = raster.extractor
    detectors = collect_detectors(raster.typical_window, extractor, options)
    if uses_histogram(raster.image, extractor, options):
        histogram = compute_tiled_histogram(raster.image)
        if portable:
            histogram = histogram.reduce_for_transfer()
        return TrainingSamples(extractor, histogram, np.empty(0), np.empty(0), detectors)
    planes = _sample_planes(raster, select_sample_count(extractor, portable))
    weights = np.full(planes.shape[1], raster.survey.valid_count / max(planes.shape[1], 1))
    return TrainingSamples(extractor, None, planes, weights, detectors)


def _sample_planes(raster: TiledRaster, sample_count: int) -> Array:
    image = raster.image
    valid_count = raster.survey.valid_count
    step = max(valid_count / sample_count, image.pixel_count / MAX_POSITION_COUNT)
    positions = sample_positions((image.height, image.width), step)
    planes = extract_valid_planes(image, raster.extractor, positions, "sampling")
    if planes.size or not valid_count:
        return planes
    return raster.extractor.sample_planes(raster.typical_window, sample_count)[0]  # Every position missed the data.
