"""Tests of imgquant.codecs.tiff.stack and of the pages, scales and windows that it combines."""

from pathlib import Path

import numpy as np
import pytest
import rasterio
import tifffile

from imgquant.core.scene import Scene, iterate_volumes
from imgquant.errors import InputError
from tests.codecs.tiff.helpers import load_stack, make_ramp, open_geotiff, read_values

STACK = make_ramp(6, 40, 50)


def write_ome_part(path, file_names, value):
    """Write one time point of an OME data set that has a file for each."""
    planes = "".join(
        f'<TiffData FirstT="{index}" IFD="0" PlaneCount="1"><UUID FileName="{name}">urn:uuid:{index}</UUID></TiffData>'
        for index, name in enumerate(file_names)
    )
    description = (
        f'<?xml version="1.0"?><OME UUID="urn:uuid:{file_names.index(path)}"><Image ID="Image:0"><Pixels '
        f'DimensionOrder="XYCZT" Type="uint16" SizeX="8" SizeY="6" SizeC="1" SizeZ="1" SizeT="{len(file_names)}" '
        f'PhysicalSizeX="2" PhysicalSizeY="2">{planes}</Pixels></Image></OME>'
    )
    tifffile.imwrite(path, np.full((6, 8), value, "u2"), description=description, metadata=None)


@pytest.mark.parametrize("fraction", [0.3, 0.5, 0.9])
@pytest.mark.parametrize(
    "options",
    [
        {"imagej": True},
        {"imagej": True, "truncate": True},
        {"ome": True},
        {"compression": "zlib", "metadata": None},
        {},
    ],
)
def test_truncated_stack_is_refused(options, fraction):
    tifffile.imwrite("a.tif", STACK, **options)
    assert np.array_equal(read_values(load_stack()).shape[1:], (40, 50))
    data = Path("a.tif").read_bytes()
    with pytest.raises(InputError, match="truncated"):
        load_stack(data[: int(len(data) * fraction)])


def test_stack_with_one_directory_has_every_page():
    tifffile.imwrite("a.tif", STACK, imagej=True, truncate=True, byteorder=">", metadata={"axes": "ZYX"})
    assert np.array_equal(read_values(load_stack()), STACK)


def test_each_file_of_an_ome_data_set_gives_its_own_planes(monkeypatch):
    file_names = ["t0.ome.tif", "t1.ome.tif", "t2.ome.tif"]
    for index, name in enumerate(file_names):
        write_ome_part(name, file_names, index)
    opened_files = []
    initialize = tifffile.TiffFile.__init__

    def record_file(self, file, **options):
        opened_files.append(file)
        initialize(self, file, **options)

    monkeypatch.setattr(tifffile.TiffFile, "__init__", record_file)
    image = load_stack("t1.ome.tif")
    assert read_values(image)[:, 0, 0].tolist() == [1]
    assert image.metadata.pixel_size == (2, 2, "um")
    assert len(opened_files) == 1


def test_each_scene_has_its_own_pixel_size():
    with tifffile.TiffWriter("a.tif", ome=True) as writer:
        writer.write(STACK[0], metadata={"PhysicalSizeX": 500, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 0.25})
        writer.write(STACK[1], metadata={"PhysicalSizeX": 1.0, "PhysicalSizeY": 1.0})
    assert [scene.pixel_size for scene in load_stack().scenes] == [(0.5, 0.25, "um"), (1, 1, "um")]


def test_pages_are_ordered_by_time_and_then_depth():
    values = make_ramp(2, 3, 5, 8, 9)
    metadata = {"axes": "CZTYX", "PhysicalSizeX": 1, "PhysicalSizeY": 1, "PhysicalSizeZ": 3, "TimeIncrement": 7}
    tifffile.imwrite("a.tif", values, ome=True, metadata=metadata)
    image = load_stack()
    assert image.scenes == (Scene("TZ", (5, 3), (1, 1, "um"), 3, 7),)
    assert np.array_equal(read_values(image), values[0].swapaxes(0, 1).reshape(15, 8, 9))
    assert [(volume.pages, volume.time_index) for volume in iterate_volumes(image.scenes)][1] == (range(3, 6), 1)


def test_imagej_units_may_differ_by_axis():
    metadata = {"axes": "ZYX", "unit": "nm", "yunit": "\\u00B5m", "zunit": "micron", "spacing": 2}
    tifffile.imwrite("a.tif", STACK, imagej=True, resolution=(0.01, 5), metadata=metadata)
    assert load_stack().scenes == (Scene("Z", (6,), (100, 200, "nm"), 2000),)


def test_label_and_macro_images_of_a_slide_are_skipped():
    with tifffile.TiffWriter("a.tif", ome=True) as writer:
        writer.write(make_ramp(9, 9, 3, dtype="u1"), metadata={"Name": "label"})
        writer.write(make_ramp(64, 64, 3, dtype="u1"), metadata={"PhysicalSizeX": 0.25, "PhysicalSizeY": 0.25})
        writer.write(make_ramp(9, 20, 3, dtype="u1"), metadata={"Name": "macro image"})
    image = load_stack()
    assert (image.frame_count, image.width, image.metadata.pixel_size) == (1, 64, (0.25, 0.25, "um"))


def test_aperio_slide_has_its_microns_per_pixel():
    header = "Aperio Image Library v12\n"
    with tifffile.TiffWriter("a.tif") as writer:
        options = {"metadata": None, "compression": "jpeg"}
        writer.write(
            make_ramp(64, 64, 3, dtype="u1"), tile=(32, 32), description=header + "64x64|MPP = 0.499", **options
        )
        writer.write(make_ramp(16, 16, 3, dtype="u1"), description=header + "64x64 -> 16x16", **options)
        writer.write(make_ramp(8, 8, 3, dtype="u1"), subfiletype=1, description=header + "label 8x8", **options)
    image = load_stack()
    assert image.metadata.pixel_size == (0.499, 0.499, "um")
    assert np.array_equal(next(image.iterate_frames()).values, tifffile.imread("a.tif", key=0))


def test_inverted_lookup_table_leaves_the_values():
    tifffile.imwrite("a.tif", np.uint8([[31, 187]]), photometric="miniswhite", description="ImageJ=1.54f\n")
    assert read_values(load_stack()).tolist() == [[[31, 187]]]


@pytest.mark.parametrize(
    ("function", "expected_value"),
    [({"cf": 0, "c0": -32768, "c1": 1}, 114), ({"cf": 5, "c0": 2, "c1": 0.5}, 2 * 32882**0.5), ({}, 32882)],
)
def test_imagej_calibration_function_is_applied(function, expected_value):
    tifffile.imwrite("a.tif", np.uint16([[32882, 0]]), imagej=True, metadata=function)
    assert read_values(load_stack())[0, 0, 0] == pytest.approx(expected_value)


@pytest.mark.parametrize(
    ("pixels_per_cm", "expected"), [(28.35, None), (118.11, None), (100, (0.01, 0.01, "cm")), (2e4, (0.5, 0.5, "um"))]
)
def test_print_resolution_is_not_a_scale(pixels_per_cm, expected):
    tifffile.imwrite("a.tif", STACK[0], resolution=(pixels_per_cm, pixels_per_cm), resolutionunit="CENTIMETER")
    assert load_stack().metadata.pixel_size == expected


@pytest.mark.parametrize("planarconfig", ["contig", "separate"])
@pytest.mark.parametrize(
    "options",
    [
        {"byteorder": ">"},
        {"tile": (16, 32)},
        {"tile": (16, 16), "compression": "lzw"},
        {"rowsperstrip": 7, "compression": "zlib", "predictor": True},
    ],
)
def test_windows_equal_parts_of_the_page(planarconfig, options):
    values = make_ramp(2, 45, 70, 5)
    stored_values = values if planarconfig == "contig" else np.moveaxis(values, 3, 1)
    tifffile.imwrite("a.tif", stored_values, photometric="minisblack", planarconfig=planarconfig, **options)
    image = load_stack(windowed=True)
    for window in np.s_[:, :], np.s_[15:17, 31:65], np.s_[44:99, 69:]:
        assert np.array_equal(image.read_window(1, *window).values, values[1][window])
        assert np.array_equal(load_stack().read_window(1, *window).values, values[1][window])


def test_raster_over_the_pixel_limit_is_read_only_by_windows():
    with open_geotiff(STACK[0]) as dataset:
        profile = dataset.profile | {"width": 30_000, "height": 20_000, "nodata": 9, "sparse_ok": True}
    tiled_profile = profile | {"tiled": True, "blockxsize": 512, "blockysize": 512, "compress": "deflate"}
    with rasterio.open("a.tif", "w", **tiled_profile) as dataset:
        dataset.write(np.uint16([[5]]), 1, window=((19_999, 20_000), (29_999, 30_000)))
    image = load_stack(windowed=True)
    assert image.read_window(0, slice(-1, None), slice(-600, None)).alpha.tolist() == [[False] * 599 + [True]]
    with pytest.raises(InputError, match="over the limit"):
        image.iterate_frames()
