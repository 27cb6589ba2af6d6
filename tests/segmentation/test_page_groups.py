"""Z stacks and time series: 3D objects, their columns, and the axes of the results."""

import math

import numpy as np
import pytest
import tifffile

import imgquant
from imgquant.errors import InputError, OptionError
from tests.helpers import run_cli, run_cli_json
from tests.segmentation.helpers import add_noise, read_csv_rows

SEPARATE_CENTERS = ((20, 20, 18), (22, 44, 46))
TOUCHING_CENTERS = [((22, 32, 23), (22, 32, 41)), ((13, 32, 32), (31, 32, 32))]
RADIUS = 10
SPHERE_VOLUME = 4 / 3 * math.pi * RADIUS**3


def make_spheres(centers=SEPARATE_CENTERS, z_step=1, noise=20, radius=RADIUS):
    """Return a ZYX stack of 44x64x64 units, whose pages are `z_step` apart."""
    points = np.moveaxis(np.mgrid[:44:z_step, :64, :64], 0, -1)
    mask = np.any([np.linalg.norm(points - center, axis=-1) <= radius for center in centers], axis=0)
    return np.uint16(add_noise(200 + 800 * mask, noise))


def write_imagej(path, values, axes, **metadata):
    tifffile.imwrite(path, values, imagej=True, resolution=(2, 2), metadata={"axes": axes, "unit": "um"} | metadata)


@pytest.mark.parametrize("noise", [0, 20])
@pytest.mark.parametrize("arguments", [(), ("--split",), ("--objects-of", "2"), ("--smooth", "1")])
def test_two_spheres_are_two_objects(arguments, noise):
    write_imagej("a.tif", make_spheres(z_step=2, noise=noise), "ZYX", spacing=1)
    run_cli("segment", "a.tif", "-k", 2, "--objects", "o.csv", "--write", "none", *arguments)
    rows = read_csv_rows("o.csv")
    assert [float(row["volume"]) for row in rows] == pytest.approx([SPHERE_VOLUME / 8] * 2, rel=0.08)
    assert [float(row["center_z"]) for row in rows] == pytest.approx([10, 11], abs=0.1)
    assert [float(row["minor_axis"]) for row in rows] == pytest.approx([RADIUS] * 2, rel=0.06)
    assert [(row["unit"], row["area"], row["perimeter"]) for row in rows] == [("um", "", "")] * 2


@pytest.mark.parametrize("palette", [None, ["#000000", "#ffffff"]])
@pytest.mark.parametrize("z_step", [1, 2, 3])
@pytest.mark.parametrize("centers", TOUCHING_CENTERS)
def test_touching_spheres_are_split(centers, z_step, palette):
    values = np.uint8(make_spheres(centers, z_step) // 5)
    options = {"axes": "ZYX", "pixel_size": f"1x1x{z_step}um", "palette": palette, "objects": True}
    assert imgquant.segment(values, 2, **options).object_count == 1
    assert imgquant.segment(values, 2, split=True, **options).object_count == 2


def test_per_page_gives_an_object_for_each_section():
    values = make_spheres(noise=0)
    rows = imgquant.segment(values, 2, axes="ZYX", per_page=True).objects
    assert len(rows) == 2 * (2 * RADIUS + 1)
    assert "volume" not in rows[0]


def test_time_points_stay_apart_and_labels_keep_the_axes():
    write_imagej("a.tif", np.stack([make_spheres(z_step=4)] * 3), "TZYX", spacing=2, finterval=5)
    run_cli("segment", "a.tif", "-k", 2, "--objects", "o.csv", "--stats", "s.csv", "--write", "labels,objects,masks")
    assert [(row["time"], row["object"]) for row in read_csv_rows("o.csv")] == [(t, n) for t in "123" for n in "12"]
    assert [row["time"] for row in read_csv_rows("s.csv")[::22]] == ["1", "2", "3"]
    for suffix in ("labels", "objects", "mask-2"):
        with tifffile.TiffFile(f"outputs/a-{suffix}.tif") as tiff:
            assert (tiff.series[0].axes, tiff.series[0].shape) == ("TZYX", (3, 11, 64, 64))
            assert (tiff.imagej_metadata["spacing"], tiff.imagej_metadata["finterval"]) == (2, 5)


def test_time_series_has_planar_objects():
    rows = imgquant.segment(make_spheres()[20:23], 2, axes="TYX", objects=True).objects
    assert [row["time"] for row in rows] == [1, 1, 2, 2, 3, 3]
    assert "volume" not in rows[0]


def test_labels_have_the_axes_of_the_array():
    values = make_spheres(z_step=4)
    expected = imgquant.segment(values, 2, axes="ZYX", objects=True).object_labels
    mask = np.ones((64, 64, 11), bool)
    result = imgquant.segment(np.moveaxis(values, 0, -1), 2, axes="YXZ", objects=True, mask=mask)
    assert np.array_equal(result.object_labels, np.moveaxis(expected, 0, -1))
    assert np.array_equal(result.mask(2), result.object_labels > 0)


def test_ambiguous_array_needs_axes():
    with pytest.raises(InputError, match="axes='ZYX'"):
        imgquant.segment(make_spheres(), 2)


def test_invalid_axes_are_refused():
    with pytest.raises(OptionError, match="axes='ZZX'"):
        imgquant.segment(make_spheres(), 2, axes="ZZX")


def test_axes_option_names_undeclared_pages():
    tifffile.imwrite("a.tif", make_spheres(z_step=2), metadata=None)
    [record] = run_cli_json("segment", "a.tif", "-k", 2, "--axes", "ZYX", "--write", "objects")
    assert record["object_count"] == 2
    assert record["notes"] == []
    assert "--axes ZYX" in imgquant.segment("a.tif", 2, objects=True).notes[0]


def test_volume_without_z_spacing_is_measured_in_voxels():
    result = imgquant.segment(make_spheres(), 2, axes="ZYX", pixel_size="0.5um", objects=True)
    assert [(row["volume"], row["unit"]) for row in result.objects] == [(row["pixels"], "px") for row in result.objects]
    assert "Z spacing is unknown" in result.notes[0]


def test_detector_of_a_volume_applies_to_a_page():
    values = make_spheres([(22, 32, 32)], radius=20)
    classes = imgquant.segment(values, 2, axes="ZYX", split=True).classes
    assert imgquant.segment(values[22], palette=classes).object_count == 1


def test_object_on_the_first_page_is_on_the_edge():
    values = make_spheres([(4, 20, 18), (22, 44, 46)])
    assert [row["on_edge"] for row in imgquant.segment(values, 2, axes="ZYX", objects=True).objects] == [True, False]
    assert imgquant.segment(values, 2, axes="ZYX", exclude_edge=True).object_count == 1


def test_hot_voxel_on_an_empty_page_does_not_hide_the_objects():
    values = make_spheres() + np.linspace(0, 400, 64).astype(np.uint16)
    values[2, 30, 30] = 65_535
    rows = imgquant.segment(values, 2, axes="ZYX", split=True).objects
    assert [row["volume"] for row in rows] == pytest.approx([SPHERE_VOLUME] * 2, rel=0.08)
