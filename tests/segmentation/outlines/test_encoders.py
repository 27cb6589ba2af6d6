"""Tests of imgquant.segmentation.outlines, with shapely, rasterio and roifile as independent readers."""

import io
import json
import os
import shutil
import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest
import rasterio.features
import rasterio.warp
import roifile
import shapely
import shapely.geometry
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image
from playwright.sync_api import sync_playwright
from rasterio.crs import CRS
from rasterio.transform import Affine

from imgquant.core.georeference import Georeference
from imgquant.segmentation.outlines import Feature, StackPosition, encode_geojson, encode_rois, encode_svg
from imgquant.segmentation.outlines.tracing import trace_outlines

LABEL_MAPS = arrays(
    "u2", array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.integers(0, 2), fill=st.nothing()
)
NOISE_LABELS = np.random.default_rng(0).choice(np.uint8([0, 1, 1, 1, 2]), (30, 40))


def build_features(labels, origin=(0, 0)):
    outlines = trace_outlines(labels, origin)
    return [Feature(polygons, f"label {label}", {"label": label}) for label, polygons in outlines.items()]


def read_geometries(data):
    features = json.loads(data)["features"]
    return [(shapely.geometry.shape(feature["geometry"]), feature["properties"]["label"]) for feature in features]


def read_rois(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return [roifile.ImagejRoi.frombytes(archive.read(name)) for name in archive.namelist()]


@given(LABEL_MAPS)
def test_polygons_are_valid_and_rasterize_to_the_labels(labels):
    geometries = read_geometries(encode_geojson(build_features(labels)))
    for geometry, label in geometries:
        assert geometry.is_valid
        assert geometry.area == np.sum(labels == label)
    assert np.array_equal(rasterio.features.rasterize(geometries, labels.shape), labels)


@pytest.mark.parametrize(
    ("epsg", "transform"),
    [
        (32632, (10, 0, 5e5, 0, -10, 5e6)),
        (32632, (10, 3, 5e5, 0, 10, 5e6)),
        (32660, (100, 0, 831_050, 0, -100, 1e5)),  # It crosses the antimeridian.
    ],
)
def test_georeferenced_polygons_follow_rfc_7946(epsg, transform):
    labels = NOISE_LABELS.repeat(2, axis=1)
    crs = CRS.from_epsg(epsg)
    geometries = read_geometries(encode_geojson(build_features(labels), Georeference(80, 30, crs.to_wkt(), transform)))
    for geometry, _ in geometries:
        assert geometry.is_valid
        assert geometry.area < 1
        assert geometry.equals_exact(shapely.orient_polygons(geometry), 0)
    projected = [(rasterio.warp.transform_geom("EPSG:4326", crs, geometry), label) for geometry, label in geometries]
    assert np.array_equal(rasterio.features.rasterize(projected, labels.shape, transform=Affine(*transform)), labels)


def test_properties_are_strict_json():
    [feature] = build_features(np.ones((1, 1), bool))
    feature = feature._replace(properties={"mean": np.nan, "count": np.int64(3)}, position=StackPosition(4, 2))
    [decoded] = json.loads(encode_geojson([feature]))["features"]
    assert decoded["properties"] == {"mean": None, "count": 3}
    assert decoded["geometry"]["plane"] == {"c": -1, "z": 4, "t": 2}


@pytest.mark.parametrize("origin", [(0, 0), (70_000, 40_000)])
@pytest.mark.parametrize("labels", [NOISE_LABELS, np.uint8([[0, 1, 1], [2, 2, 1]])])
def test_rois_fill_to_the_labels(labels, origin):
    y, x = np.indices(labels.shape) + 0.5
    rois = read_rois(encode_rois(build_features(labels, origin)))
    assert [roi.name for roi in rois] == ["label 1", "label 2"]
    for label, roi in enumerate(rois, 1):
        rings = [shapely.Polygon(ring - origin) for ring in roi.coordinates(multi=True)]
        assert np.array_equal(sum(shapely.contains_xy(ring, x, y) for ring in rings) % 2, labels == label)


def test_roi_archive_has_no_timestamps_or_paths():
    [feature] = build_features(np.ones((1, 1), bool))
    data = encode_rois([feature._replace(name="../é", position=StackPosition(4, 2))] * 2)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        assert archive.namelist() == ["0001----é.roi", "0002----é.roi"]
        assert archive.infolist()[0].date_time == (1980, 1, 1, 0, 0, 0)
    roi = read_rois(data)[0]
    assert (roi.name, roi.z_position, roi.t_position) == ("../é", 5, 3)


def test_svg_names_stay_text():
    [feature] = build_features(np.ones((2, 3), bool))
    [path] = ElementTree.fromstring(encode_svg([feature._replace(name="</title><b>&\x00", color=(1, 2, 3))], 3, 2))
    assert path.attrib == {"fill": "#010203", "d": "M3 0v2h-3v-2z"}
    assert path[0].text == "</title><b>&\ufffd"


@pytest.mark.skipif(not (shutil.which("chromium") or os.environ.get("CI")), reason="chromium is not installed")
def test_svg_renders_as_the_labels_without_gaps():
    features = [feature._replace(color=(label, 0, 0)) for label, feature in enumerate(build_features(NOISE_LABELS + 1))]
    svg = encode_svg(features, 40, 30).decode()
    renderings = {}
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for width, height in (40, 30), (148, 111):
            page.set_content(f"<style>body{{margin:0}}svg{{width:{width}px;height:{height}px}}</style>{svg}")
            screenshot = page.screenshot(clip={"x": 0, "y": 0, "width": width, "height": height})
            renderings[width] = np.asarray(Image.open(io.BytesIO(screenshot)))[..., 0]
    assert np.array_equal(renderings[40], NOISE_LABELS)
    assert np.unique(renderings[148]).tolist() == [0, 1, 2]
