import io

import numpy as np
import pytest
import tifffile

from imgquant.features.histogram import compute_histogram
from imgquant.io.loader import load_image
from imgquant.segmentation.tiled import grid
from imgquant.segmentation.tiled.histogram import compute_tiled_histogram


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (257, 1), (300, 257), (1025, 770)])
@pytest.mark.parametrize("level_count", [2, 40])
def test_tiled_histogram_equals_that_of_the_whole_image(shape, level_count, monkeypatch):
    monkeypatch.setattr(grid, "MAX_TILE_SIDE", 256)
    pixels = np.random.default_rng(0).integers(0, level_count, (*shape, 4), np.uint8)
    pixels[..., 3] = 255
    pixels[shape[0] // 2, shape[1] // 2] = 200, 0, 0, 128  # A color that the sample is likely to miss.
    file = io.BytesIO()
    tifffile.imwrite(file, pixels, photometric="rgb", extrasamples=["unassalpha"], tile=(64, 64))
    expected = compute_histogram(load_image(file.getvalue(), measuring=True))

    histogram = compute_tiled_histogram(load_image(file.getvalue(), measuring=True, windowed=True))

    assert np.array_equal(histogram.keys, expected.keys)
    assert np.array_equal(histogram.counts, expected.counts)
