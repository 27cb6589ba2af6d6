"""Generated rasters, and their results by tiles and in memory."""

import io

import numpy as np
import pytest
import tifffile
from rasterio.io import MemoryFile
from rasterio.transform import Affine
from scipy import ndimage

import imgquant
from imgquant.segmentation.tiled import selection
from imgquant.segmentation.tiled.result import TiledSegmentation

UTM_GRID = "EPSG:32633", Affine(10, 0, 500_000, 0, -10, 4_000_000)
DEGREE_GRID = "EPSG:4326", Affine(0.01, 0, 10, 0, -0.01, 60)


def make_terrain(shape, band_count=1, seed=0, sigma=3.0):
    """Return smooth (height, width, bands) noise from 1 to 250, whose classes have components of every size."""
    noise = np.random.default_rng(seed).normal(size=(*shape, band_count))
    values = ndimage.gaussian_filter(noise, (sigma, sigma, 0))
    return 1 + 249 * (values - values.min()) / (np.ptp(values) or 1)


def make_nuclei(shape, seed=0):
    """Return noisy 16-bit discs of radius 7 on a grid, some of them in touching pairs."""
    rng = np.random.default_rng(seed)
    rows, columns = np.indices(shape)
    mask = np.zeros(shape, bool)
    for row in range(5, shape[0], 37):
        for column in range(5, shape[1], 41):
            for offset in (0, 12)[: rng.integers(1, 3)]:
                mask |= np.hypot(rows - row, columns - column - offset) <= 7
    return (ndimage.gaussian_filter(mask * 2000.0, 1) + rng.normal(500, 40, shape)).astype(np.uint16)


def encode_raster(values, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, values, **({"tile": (16, 16), "compression": "zlib"} | options))
    return file.getvalue()


def encode_geotiff(values, grid, nodata=None):
    height, width, count = values.shape
    crs, transform = grid
    with MemoryFile() as file:
        with file.open("GTiff", width, height, count, crs, transform, values.dtype, nodata) as dataset:
            dataset.write(values.transpose(2, 0, 1))
        return file.read()


def segment_both_ways(source, *arguments, **options):
    """Return the result by tiles, and that in memory."""
    tiled = imgquant.segment(source, *arguments, **options)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(selection, "MAX_IN_MEMORY_BYTES", 1 << 60)
        whole = imgquant.segment(source, *arguments, **options)
    assert isinstance(tiled, TiledSegmentation)
    assert not isinstance(whole, TiledSegmentation)
    return tiled, whole


def assert_equal_rows(rows, expected_rows, tolerance=1e-9):
    assert [list(row) for row in rows] == [list(row) for row in expected_rows]
    for row, expected in zip(rows, expected_rows, strict=True):
        assert row == {
            name: pytest.approx(cell, rel=tolerance) if isinstance(cell, float) else cell
            for name, cell in expected.items()
        }


def assert_equal_results(tiled, whole, tolerance=1e-9):
    assert np.array_equal(tiled.labels, whole.labels)
    assert tiled.classes == whole.classes
    assert tiled.distance == whole.distance
    assert_equal_rows(tiled.stats, whole.stats, tolerance)
    assert np.array_equal(tiled.object_labels, whole.object_labels)
    assert tiled.filtered_count == whole.filtered_count
    assert_equal_rows(tiled.objects, whole.objects, tolerance)
    assert tiled.estimates == whole.estimates
