"""Tests of imgquant.codecs.tiff.geotiff, and of the ground scale that follows from it."""

import math
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.warp
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.transform import Affine

from imgquant.codecs.tiff import encode_tiff
from imgquant.core.calibration import Calibration
from imgquant.core.units import PixelSize
from tests.codecs.tiff.helpers import UTM_TRANSFORM, load_stack, make_ramp, open_geotiff

EARTH_AREA = 5.10066e14  # Square meters.
RAMP = make_ramp(40, 60)


def load_calibration():
    metadata = load_stack().metadata
    return Calibration(metadata.pixel_size, metadata.georeference)


def write_labels():
    Path("labels.tif").write_bytes(encode_tiff(RAMP[None], load_stack().metadata))


@pytest.mark.parametrize(
    ("crs", "transform", "expected_area"),
    [
        ("EPSG:32632", UTM_TRANSFORM, 100),
        ("EPSG:2263", Affine(3, 0, 1e6, 0, -3, 2e5), 9 * 0.3048**2),
        ("EPSG:3857", Affine(30, 0, 1e6, 0, -30, 8399738), 900 / 4),
        ("EPSG:4326", Affine(1e-3, 0, 10, 0, -1e-3, 60), 55.8 * 111.41),
        ("EPSG:32632", Affine(10, 5.77, 5e5, 0, -10, 5e6), 100),
        ("EPSG:3031", Affine(100, 0, -3000, 0, -100, 2000), 1e4 / 0.97277**2),
        ("EPSG:3035", Affine(100, 0, 2.7e6, 0, -100, 1.9e6), 1e4),
    ],
)
def test_pixel_area_is_ground_area(crs, transform, expected_area):
    open_geotiff(RAMP, crs, transform).close()
    width, height, unit = load_stack().metadata.pixel_size
    assert unit == "m"
    assert width * height == pytest.approx(expected_area, rel=0.005)


def test_areas_of_a_global_grid_sum_to_the_area_of_the_earth():
    open_geotiff(make_ramp(180, 360), "EPSG:4326", Affine(1, 0, -180, 0, -1, 90)).close()
    areas = load_calibration().compute_area_map(slice(0, 180), slice(0, 360))
    assert areas.sum() == pytest.approx(EARTH_AREA, rel=0.002)
    assert areas[30, 0] / areas[90, 0] == pytest.approx(math.cos(math.radians(59.5)), rel=0.015)


def test_pixels_outside_the_projection_have_the_area_of_the_grid():
    open_geotiff(RAMP, "ESRI:54009", Affine(6e5, 0, -1.8e7, 0, -4.5e5, 9e6)).close()
    assert load_calibration().compute_pixel_areas([[0.5, 0.5], [30, 20]]) == pytest.approx(2.7e11, rel=0.01)


def test_given_pixel_size_overrides_the_ground_scale():
    open_geotiff(RAMP, "EPSG:3857", Affine(30, 0, 1e6, 0, -30, 8399738)).close()
    calibration = Calibration(PixelSize(2, 3, "km"), load_stack().metadata.georeference)
    assert calibration.compute_pixel_areas([[1, 1]]).tolist() == [6]


def test_transform_without_a_crs_has_no_unit():
    open_geotiff(RAMP, None).close()
    assert load_calibration().unit == "px"


def test_coordinates_equal_those_of_rasterio():
    with open_geotiff(RAMP) as dataset:
        x, y = dataset.xy(7, 3)
    georeference = load_stack().metadata.georeference
    points = np.array([[3.5, 7.5]])
    assert georeference.convert_to_map(points).tolist() == [[x, y]]
    expected = np.ravel(rasterio.warp.transform("EPSG:32632", "EPSG:4326", [x], [y]))
    assert georeference.convert_to_wgs84(points)[0] == pytest.approx(expected)


@pytest.mark.parametrize("as_bytes", [False, True])
def test_mask_band_marks_missing_pixels(as_bytes):
    with open_geotiff(RAMP) as dataset:
        dataset.write_mask(RAMP > 50)
    source = Path("a.tif").read_bytes() if as_bytes else "a.tif"
    assert np.array_equal(next(load_stack(source).iterate_frames()).alpha, RAMP > 50)
    window = load_stack(source, windowed=True).read_window(0, slice(3, 9), slice(5, 50))
    assert np.array_equal(window.alpha, RAMP[3:9, 5:50] > 50)


@pytest.mark.parametrize("bit_count", [1, 4, 8])
@pytest.mark.parametrize("has_color_table", [False, True])
def test_indexed_and_packed_rasters_keep_georeference_and_nodata(bit_count, has_color_table):
    values = (RAMP % 2).astype("u1")
    photometric = "palette" if has_color_table else "minisblack"
    with open_geotiff(values, nbits=bit_count, nodata=0, photometric=photometric) as dataset:
        if has_color_table:
            dataset.write_colormap(1, {0: (9, 9, 9), 1: (200, 100, 0)})
    image = load_stack()
    [frame] = image.iterate_frames()
    assert image.metadata.pixel_size == (10, 10, "m")
    assert np.array_equal(frame.alpha > 0, values == 1)
    if has_color_table:
        assert frame.values[0, 1].tolist() == [200, 100, 0]


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_crs_name_outside_ascii_is_kept(encoding):
    wkt = CRS.from_proj4("+proj=tmerc +lon_0=9.5 +x_0=500000 +ellps=GRS80").to_wkt().replace("unknown", "Réseau", 1)
    open_geotiff(RAMP, CRS.from_wkt(wkt)).close()
    path = Path("a.tif")
    path.write_bytes(path.read_bytes().replace("Réseau".encode(), "Réseau".encode(encoding).ljust(7)))
    write_labels()
    with rasterio.open("labels.tif") as labels:
        assert labels.crs.to_dict()["lon_0"] == 9.5
        assert labels.transform == UTM_TRANSFORM
        assert labels.nodata == 0


def test_control_points_are_kept():
    points = [GroundControlPoint(y, x, 5e5 + 10 * x, 5e6 - 10 * y) for y, x in [(0, 0), (0, 60), (40, 0), (40, 60)]]
    open_geotiff(RAMP, transform=None, gcps=points).close()
    assert load_stack().metadata.pixel_size[:2] == pytest.approx((10, 10), rel=0.001)
    write_labels()
    with rasterio.open("labels.tif") as labels:
        assert [point.x for point in labels.gcps[0]] == [point.x for point in points]
        assert labels.gcps[1].to_epsg() == 32632


def test_sidecar_files_are_not_read():
    open_geotiff(RAMP).close()
    Path("a.tif.aux.xml").write_text("<PAMDataset><GeoTransform>0,1,0,0,0,-1</GeoTransform></PAMDataset>")
    assert load_stack().metadata.pixel_size == (10, 10, "m")
