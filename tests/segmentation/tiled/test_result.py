"""Outputs by tiles, below and above `max_pixels`."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image

import imgquant
from imgquant.codecs import limits
from imgquant.codecs.tiff import stack
from imgquant.errors import InputError, OutputError
from imgquant.segmentation.tiled import grid, outputs
from imgquant.segmentation.tiled.result import TiledSegmentation
from tests.segmentation.helpers import read_csv_rows
from tests.segmentation.tiled.helpers import (
    UTM_GRID,
    encode_geotiff,
    encode_raster,
    make_terrain,
    segment_both_ways,
)

SHAPE = (300, 270)
MAX_PIXELS = 20_000


@pytest.fixture(scope="module")
def geotiff():
    values = make_terrain(SHAPE, sigma=8).astype(np.uint16)
    values[40:60, 100:200] = 0
    return encode_geotiff(values, UTM_GRID, 0)


@pytest.fixture(scope="module")
def results(geotiff):
    return segment_both_ways(geotiff, 3, objects=True)


@pytest.fixture
def large_path(geotiff, monkeypatch):
    """Return the path of a file that is over `MAX_PIXELS`, which takes the role of the default limit."""
    monkeypatch.setattr(limits, "MAX_PIXELS", MAX_PIXELS)
    monkeypatch.setattr(outputs, "MAX_REDUCED_SIDE", 100)
    Path("large.tif").write_bytes(geotiff)
    return "large.tif"


@pytest.mark.parametrize("kind", ["image", "labels", "overlay", "masks", "objects"])
def test_raster_outputs_equal_those_of_the_whole_image(results, kind):
    tiled, whole = results
    pages, expected = (tifffile.imread(io.BytesIO(result.to_bytes(kind, 2, "tiff"))) for result in results)
    assert pages.dtype == expected.dtype
    assert np.array_equal(pages, expected)
    assert tiled.to_bytes(kind, 2) == whole.to_bytes(kind, 2)


@pytest.mark.parametrize("objects", [False, True])
def test_outlines_equal_those_of_the_whole_image(geotiff, objects):
    tiled, whole = segment_both_ways(geotiff, 3, objects=objects)
    assert json.loads(tiled.to_geojson()) == json.loads(whole.to_geojson())
    assert tiled.to_svg() == whole.to_svg()
    assert (
        zipfile.ZipFile(io.BytesIO(tiled.to_rois())).namelist()
        == zipfile.ZipFile(io.BytesIO(whole.to_rois())).namelist()
    )


def test_raster_over_the_limit_gets_tables_and_georeferenced_tiffs(results, large_path):
    _, whole = results
    [result] = imgquant.segment_files(
        large_path, "out", k=3, max_pixels=MAX_PIXELS, write="image,labels,objects,masks,overlay",
        objects="objects.csv", save_palette="classes.json", report="report.html",
    ).run()  # fmt: skip

    assert result.error is None
    assert [int(row["pixels"]) for row in read_csv_rows("objects.csv")] == [row["pixels"] for row in whole.objects]
    with rasterio.open("out/large-labels.tif") as dataset:
        assert (dataset.crs, dataset.transform) == UTM_GRID
        assert np.array_equal(dataset.read(1), whole.labels)
    assert np.array_equal(tifffile.imread("out/large-objects.tif"), whole.object_labels)
    assert np.array_equal(tifffile.imread("out/large-mask-3.tif") > 0, whole.mask(3))
    assert tifffile.imread("out/large-segments.tif").shape == (*SHAPE, 4)
    with Image.open("out/large-overlay.png") as overlay:
        assert overlay.size == (90, 100)
    assert Path("report.html").read_text().count("data:image/") >= 3


def test_existing_tiff_is_replaced_only_with_force(large_path, monkeypatch):
    monkeypatch.setattr("imgquant.batch.writing.CHUNK_BYTES", 100)
    monkeypatch.setattr("imgquant.storage.CHUNK_BYTES", 100)

    def get_error():
        [result] = imgquant.segment_files(large_path, "labels.tif", k=3, max_pixels=MAX_PIXELS, write="labels").run()
        return result.error

    assert get_error() is None
    assert get_error() is None
    data = Path("labels.tif").read_bytes()
    Path("labels.tif").write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    assert "exists with different content" in get_error()


def test_images_of_a_raster_over_the_limit_are_reduced(results, large_path):
    _, whole = results
    result = imgquant.segment(large_path, 3, max_pixels=MAX_PIXELS)
    assert np.array_equal(result.to_image(), np.asarray(whole.to_image())[::3, ::3])
    assert np.array_equal(result.render_input() == 0, whole.labels[::3, ::3] == 0)


def test_arrays_over_the_limit_are_refused_but_can_be_saved(results, large_path):
    _, whole = results
    result = imgquant.segment(large_path, 3, max_pixels=MAX_PIXELS)
    with pytest.raises(OutputError, match=r"labels needs 81,000 pixels in memory.*save a \.tif file"):
        _ = result.labels
    with pytest.raises(OutputError, match="tracing the classes needs"):
        result.to_geojson()
    result.save("labels.tif", "labels")
    assert np.array_equal(tifffile.imread("labels.tif"), whole.labels)


def test_png_over_the_limit_is_refused_before_any_output(large_path):
    [result] = imgquant.segment_files(large_path, "out.png", max_pixels=MAX_PIXELS, write="overlay,image").run()
    assert "a PNG needs 81,000 pixels in memory" in result.error
    assert [path.name for path in Path().iterdir()] == [large_path]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"regions": 4}, "regions=4 needs the whole image"),
        ({"spatial": 0.5}, "spatial=0.5 needs the whole image"),
        ({"min_size": 20}, "min_size=20 needs the whole image"),
        ({"background": 201, "polarity": "bright"}, "the filters need a halo of 400 pixels"),
    ],
)
def test_option_that_needs_the_whole_image_runs_in_memory_up_to_the_limit(options, cause, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PIXELS", 1000)
    monkeypatch.setattr(grid, "MAX_WINDOW_BYTES", 1_000_000)
    values = make_terrain((60, 70), 3).astype(np.uint8)
    result = imgquant.segment(encode_raster(values), **options)
    assert not isinstance(result, TiledSegmentation)
    assert np.array_equal(result.labels, imgquant.segment(values, **options).labels)
    with pytest.raises(InputError, match=f"4,200 pixels is over the limit of 1,000, and tiles do not apply: {cause}"):
        imgquant.segment(encode_raster(values), max_pixels=1000, **options)


def test_stack_over_the_limit_is_refused_with_the_cause(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PIXELS", 1000)
    data = encode_raster(np.zeros((2, 40, 40), np.uint16), photometric="minisblack")
    with pytest.raises(InputError, match="it has 2 pages"):
        imgquant.segment(data, max_pixels=1000)


def test_large_compressed_strip_over_the_limit_is_refused_with_the_cause(monkeypatch):
    monkeypatch.setattr(stack, "MAX_BLOCK_BYTES", 100)
    with pytest.raises(InputError, match="a compressed strip or tile over"):
        imgquant.segment(encode_raster(np.zeros((40, 40), np.uint16), tile=None), max_pixels=1000)


def test_max_pixels_below_the_default_also_limits_tiles(geotiff):
    with pytest.raises(InputError, match="81,000 pixels is over the limit of 20,000"):
        imgquant.segment(geotiff, max_pixels=MAX_PIXELS)
