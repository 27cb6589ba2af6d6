"""Tests of imgquant.codecs.tiff.encoder."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import rasterio
import tifffile

from imgquant.codecs.tiff import encode_tiff, split_strips, write_tiled_tiff
from imgquant.core.image import Metadata
from imgquant.core.scene import Scene
from imgquant.core.units import PixelSize
from tests.codecs.tiff.helpers import UTM_TRANSFORM, load_stack, make_ramp, open_geotiff, read_values

MICRONS = PixelSize(0.25, 0.5, "um")
SCENE_LISTS = [
    (Scene("TZ", (2, 3), MICRONS, 2.0, 30.0),),
    (Scene("T", (6,)),),
    (Scene("I", (6,), MICRONS),),
    (Scene("Z", (5,), MICRONS, 2.0), Scene("", (), PixelSize(3, 3, "um"))),
]


@pytest.mark.parametrize("scenes", SCENE_LISTS)
@pytest.mark.parametrize("dtype", ["u1", "u2", "u4"])
def test_axes_and_scale_are_kept(scenes, dtype):
    pages = make_ramp(6, 20, 30, dtype=dtype)
    metadata = Metadata(pixel_size=scenes[0].pixel_size, scenes=scenes)
    data = encode_tiff(pages, metadata)
    image = load_stack(data)
    assert image.scenes == scenes
    assert np.array_equal(read_values(image), pages)
    assert encode_tiff(pages, metadata) == data


def test_32_bit_labels_are_an_imagej_hyperstack():
    data = encode_tiff(make_ramp(6, 20, 30, dtype="u4"), Metadata(pixel_size=MICRONS, scenes=SCENE_LISTS[0]))
    with tifffile.TiffFile(io.BytesIO(data)) as tiff:
        assert (tiff.series[0].kind, tiff.series[0].axes) == ("imagej", "TZYX")
        assert tiff.imagej_metadata["spacing"] == 2


def test_replaced_pixel_size_keeps_the_z_spacing():
    metadata = replace(Metadata(scenes=SCENE_LISTS[0]), pixel_size=PixelSize(100, 100, "nm"))
    [scene] = load_stack(encode_tiff(make_ramp(6, 20, 30), metadata)).scenes
    assert (scene.pixel_size, scene.z_spacing) == ((100, 100, "nm"), 2000)


@pytest.mark.parametrize("scenes", SCENE_LISTS)
def test_strips_of_any_height_are_written_as_tiles(scenes):
    pages = make_ramp(6, 45, 70)
    tiles = split_strips(np.array_split(pages.reshape(-1, 70), 11), 45, (16, 32))
    metadata = Metadata(pixel_size=scenes[0].pixel_size, scenes=scenes)
    write_tiled_tiff("a.tif", tiles, pages.shape, pages.dtype, metadata, (16, 32))
    image = load_stack(windowed=True)
    assert image.block_shape == (16, 32)
    assert image.scenes == scenes
    assert np.array_equal(read_values(image), pages)


def test_tiled_labels_keep_the_georeference():
    labels = make_ramp(300, 520, dtype="u4")
    open_geotiff(labels).close()
    for path in ("b.tif", "c.tif"):
        write_tiled_tiff(path, split_strips([labels], 300), (1, 300, 520), labels.dtype, load_stack().metadata)
    assert Path("b.tif").read_bytes() == Path("c.tif").read_bytes()
    with rasterio.open("b.tif") as dataset:
        assert (dataset.crs.to_epsg(), dataset.transform, dataset.nodata) == (32632, UTM_TRANSFORM, 0)
        assert np.array_equal(dataset.read(1), labels)
