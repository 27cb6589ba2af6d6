"""The outlines that `segment` writes, checked with independent readers."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import rasterio.features
import rasterio.warp
import roifile
import shapely.geometry
from PIL import Image

import imgquant
from imgquant.errors import OptionError
from tests.helpers import SAMPLES, read_directory, run_cli, run_cli_error, run_cli_json
from tests.segmentation.test_page_groups import make_spheres, write_imagej

NUCLEI = SAMPLES / "nuclei.tif"
SVG_NAMESPACE = "{http://www.w3.org/2000/svg}"


def read_features(path):
    return json.loads(Path(path).read_text())["features"]


def test_objects_rasterize_to_their_labels_and_carry_their_rows():
    [record] = run_cli_json("segment", NUCLEI, "-k", 2, "--split", "--objects", "o.csv", "--write", "objects,geojson")
    features = read_features("outputs/nuclei.geojson")
    labels = np.asarray(Image.open("outputs/nuclei-objects.png"))
    shapes = [(feature["geometry"], feature["properties"]["object"]) for feature in features]
    assert [feature["properties"] for feature in features] == record["objects"]
    assert all(shapely.geometry.shape(geometry).is_valid for geometry, _ in shapes)
    assert np.array_equal(rasterio.features.rasterize(shapes, labels.shape), labels)


def test_georeferenced_classes_rasterize_to_their_labels():
    arguments = "-k", 3, "--write", "labels,geojson", "--format", "tiff"
    [record] = run_cli_json("segment", SAMPLES / "landcover.tif", *arguments)
    features = read_features("outputs/landcover.geojson")
    with rasterio.open("outputs/landcover-labels.tif") as dataset:
        geometries = rasterio.warp.transform_geom("EPSG:4326", dataset.crs, [item["geometry"] for item in features])
        labels = rasterio.features.rasterize(
            zip(geometries, (1, 2, 3), strict=True), dataset.shape, transform=dataset.transform
        )
        assert np.array_equal(labels, dataset.read(1))
    assert [feature["properties"] for feature in features] == record["segments"]


def test_rois_enclose_the_pixels_of_each_object():
    result = imgquant.segment(NUCLEI, 2, split=True)
    result.save("rois.zip", "rois")
    rois = roifile.roiread("rois.zip")
    assert [roi.name for roi in rois] == [f"object {number}" for number in range(1, 25)]
    assert [shapely.Polygon(roi.coordinates()).area for roi in rois] == [row["pixels"] for row in result.objects]
    assert Path("rois.zip").read_bytes() == result.to_rois()


def test_svg_has_a_path_in_the_color_of_each_class():
    result = imgquant.segment(SAMPLES / "logo.png", 3)
    paths = ElementTree.fromstring(result.to_svg()).findall(f"{SVG_NAMESPACE}path")
    assert [path.get("fill") for path in paths] == [row["hex"][:7] for row in result.stats]


def test_absent_class_has_no_feature():
    result = imgquant.segment(np.zeros((8, 8, 3), np.uint8), palette=["#ffffff", "#000000"])
    assert [feature["properties"]["label"] for feature in json.loads(result.to_geojson())["features"]] == [2]


def test_image_without_objects_has_no_features():
    result = imgquant.segment(np.zeros((32, 32), np.uint16), 2, objects=True)
    assert json.loads(result.to_geojson())["features"] == []


def test_volume_has_an_outline_on_each_page_of_each_object():
    write_imagej("a.tif", np.stack([make_spheres(z_step=4)] * 2), "TZYX", spacing=2)
    [record] = run_cli_json("segment", "a.tif", "-k", 2, "--objects", "o.csv", "--write", "rois,geojson")
    expected = sorted(
        (row["time"], z + 1, f"object {row['object']}")
        for row in record["objects"]
        for z in range(row["min_z"], row["max_z"] + 1)
    )
    assert [(roi.t_position, roi.z_position, roi.name) for roi in roifile.roiread("outputs/a-rois.zip")] == expected
    areas = [shapely.geometry.shape(feature["geometry"]).area for feature in read_features("outputs/a.geojson")]
    assert sum(areas) == sum(row["pixels"] for row in record["objects"])


def test_svg_of_a_stack_is_refused_before_any_file_is_written():
    write_imagej("a.tif", make_spheres(z_step=4), "ZYX")
    assert "cannot hold a stack" in run_cli_error("segment", "a.tif", "--write", "labels,svg", code=1)
    assert not Path("outputs/a-labels.tif").exists()


def test_update_rewrites_only_a_missing_outline():
    arguments = "segment", NUCLEI, "-k", 2, "--write", "geojson,rois,svg", "-o", "out", "--update"
    run_cli(*arguments)
    expected = read_directory("out")
    assert {"nuclei.geojson", "nuclei-rois.zip", "nuclei.svg"} <= set(expected)
    assert run_cli_json(*arguments)[0]["status"] == "skipped"
    Path("out/nuclei.svg").unlink()
    run_cli(*arguments)
    assert Path("out/nuclei.svg").read_bytes() == expected["nuclei.svg"]


def test_outlines_of_inputs_with_one_stem_collide():
    shutil.copy(NUCLEI, "a.tif")
    shutil.copy(SAMPLES / "logo.png", "a.png")
    assert "a.geojson" in run_cli_error("segment", "a.tif", "a.png", "--write", "geojson", code=2)


def test_output_file_takes_the_outline_of_its_extension():
    run_cli("segment", NUCLEI, "-k", 2, "--write", "geojson", "-o", "cells.geojson")
    assert len(read_features("cells.geojson")) == 2


@pytest.mark.parametrize(("kind", "path"), [("geojson", "a.png"), ("image", "a.svg"), ("rois", "a.geojson")])
def test_extension_of_another_kind_is_refused(kind, path):
    assert path in run_cli_error("segment", NUCLEI, "--write", kind, "-o", path, code=2)
    with pytest.raises(OptionError, match=path):
        imgquant.segment(NUCLEI, 2).save(path, kind)
