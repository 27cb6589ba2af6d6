"""Areas and map coordinates in the tables, compared with analytic values and with rasterio."""

import math

import numpy as np
import pytest
import rasterio
import tifffile
from rasterio.transform import Affine

import imgquant
from tests.helpers import run_cli
from tests.segmentation.helpers import make_square_image, read_csv_rows

EARTH_RADIUS = 6_371_007  # Of the sphere with the area of the WGS 84 ellipsoid, in meters.
MERCATOR_Y_AT_60_DEGREES = 8_399_738


def write_raster(values, crs, transform):
    height, width = values.shape
    with rasterio.open("a.tif", "w", "GTiff", width, height, 1, crs, transform, values.dtype) as dataset:
        dataset.write(values, 1)


def measure_square():
    """Return the row of the square in a.tif from the table of segments, and that from the table of objects."""
    run_cli("segment", "a.tif", "-k", 2, "--stats", "s.csv", "--objects", "o.csv", "--write", "none")
    [object_row] = read_csv_rows("o.csv")
    return read_csv_rows("s.csv")[1], object_row


@pytest.mark.parametrize(
    ("crs", "transform", "pixel_area"),
    [
        ("EPSG:32633", Affine(30, 0, 500_000, 0, -30, 5_200_000), 900),
        ("EPSG:32633", Affine(10, 6, 500_000, 0, -10, 5_200_000), 100),
        ("EPSG:2263", Affine(10, 0, 980_000, 0, -10, 200_000), 9.2903),
        ("EPSG:3857", Affine(10, 0, 0, 0, -10, MERCATOR_Y_AT_60_DEGREES), 25),
    ],
)
def test_areas_are_ground_areas_and_centers_are_map_coordinates(crs, transform, pixel_area):
    write_raster(make_square_image("u2", 200, 900), crs, transform)
    for row in measure_square():
        assert (float(row["area"]), row["unit"]) == (pytest.approx(900 * pixel_area, rel=0.01), "m")
        assert (float(row["map_x"]), float(row["map_y"])) == pytest.approx(transform @ (35, 25), rel=1e-10)


def test_areas_in_degrees_follow_the_latitude():
    write_raster(make_square_image("u2", 200, 900), "EPSG:4326", Affine(1, 0, 0, 0, -1, 80))
    expected = EARTH_RADIUS**2 * math.radians(30) * (math.sin(math.radians(70)) - math.sin(math.radians(40)))
    segment_row, object_row = measure_square()
    assert float(segment_row["area"]) == pytest.approx(expected, rel=0.01)
    assert object_row["area"] == segment_row["area"]


@pytest.mark.parametrize(("pixel_size", "areas"), [(None, [225, 3600]), ("0.5um", [225, 225])])
def test_each_scene_has_its_own_pixel_size(pixel_size, areas):
    with tifffile.TiffWriter("a.ome.tif") as writer:
        for size in (0.5, 2):
            writer.write(make_square_image("u2", 200, 900), metadata={"PhysicalSizeX": size, "PhysicalSizeY": size})
    result = imgquant.segment("a.ome.tif", 2, objects=True, pixel_size=pixel_size)
    assert [row["area"] for row in result.objects] == areas
    assert [row["area"] for row in result.stats[1::2]] == areas


def test_perimeter_of_a_bar_depends_on_its_orientation():
    values = np.zeros((100, 100), np.uint16)
    values[5:10, 30:70] = values[30:70, 5:10] = 900
    assert [row["perimeter"] for row in imgquant.segment(values, 2, pixel_size="1x4um").objects] == [120, 330]
