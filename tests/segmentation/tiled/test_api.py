"""Results by tiles, against those of the whole image."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import imgquant
from imgquant.segmentation.tiled import grid, large_objects, object_rows, raster
from tests.segmentation.tiled.helpers import (
    DEGREE_GRID,
    UTM_GRID,
    assert_equal_results,
    assert_equal_rows,
    encode_geotiff,
    encode_raster,
    make_nuclei,
    make_terrain,
    segment_both_ways,
)

LAYOUTS = ({}, {"tile": None, "rowsperstrip": 7}, {"tile": None, "compression": None})


@settings(max_examples=30)
@given(
    seed=st.integers(0, 100),
    shape=st.tuples(st.integers(1, 110), st.integers(1, 110)),
    dtype=st.sampled_from([np.uint8, np.uint16, np.float32]),
    is_color=st.booleans(),
    layout=st.sampled_from(LAYOUTS),
    k=st.sampled_from([1, 3, 4]),
    filters=st.sampled_from([{}, {"min_area": 5}, {"max_area": 200}, {"exclude_edge": True}, {"objects_of": 1}]),
)
def test_result_equals_that_of_the_whole_image(seed, shape, dtype, is_color, layout, k, filters):
    values = make_terrain(shape, 3 if is_color else 1, seed).astype(dtype)
    data = encode_raster(values if is_color else values[..., 0], photometric="rgb" if is_color else None, **layout)
    assert_equal_results(*segment_both_ways(data, k, objects=True, **filters))


@settings(max_examples=8)
@given(
    seed=st.integers(0, 100),
    features=st.sampled_from([{}, {"features": "texture"}, {"smooth": 2}, {"background": 15}]),
)
def test_filtered_features_with_nodata_and_a_georeference_equal_those_of_the_whole_image(seed, features):
    values = make_terrain((90, 100), 2, seed).astype(np.float32)
    values[make_terrain((90, 100), seed=seed + 1)[..., 0] > 180] = -9999
    assert_equal_results(*segment_both_ways(encode_geotiff(values, UTM_GRID, -9999), 3, objects=True, **features))


def test_fit_to_a_sample_of_the_pixels_equals_that_of_the_whole_image(monkeypatch):
    monkeypatch.setattr(grid, "MAX_TILE_SIDE", 256)
    values = make_terrain((500, 600), sigma=12).astype(np.uint16)
    values[:100] = 0
    assert_equal_results(*segment_both_ways(encode_geotiff(values, UTM_GRID, 0), "auto"))


def test_ground_areas_in_degrees_agree_with_those_of_the_whole_image():
    data = encode_geotiff(make_terrain((90, 100)).astype(np.uint16), DEGREE_GRID)
    assert_equal_results(*segment_both_ways(data, 3, objects=True), tolerance=1e-6)


def test_mask_and_pixel_size_apply_to_each_tile():
    data = encode_raster(make_terrain((90, 100), 3).astype(np.uint8))
    mask = (make_terrain((90, 100), seed=1)[..., 0] > 100).astype(np.uint8)
    assert_equal_results(*segment_both_ways(data, 3, mask=mask, pixel_size="2x3um", objects=True))


def test_taught_classes_apply_by_tiles():
    values = make_terrain((90, 100))[..., 0].astype(np.uint16)
    scribbles = ((values < 80) + 2 * (values > 170)).astype(np.uint8)
    classes = imgquant.segment(values, teach=scribbles, features="texture").classes
    assert_equal_results(*segment_both_ways(encode_raster(values), palette=classes, objects=True))


@pytest.mark.parametrize("options", [{}, {"split": True}])
def test_raster_without_data_has_no_segments(options):
    tiled, whole = segment_both_ways(encode_raster(np.full((40, 70), np.nan, np.float32)), 2, **options)
    assert tiled.count == 0
    assert_equal_results(tiled, whole)


@settings(max_examples=8)
@given(seed=st.integers(0, 100), sigma=st.sampled_from([0.7, 3]), crs_grid=st.sampled_from([UTM_GRID, DEGREE_GRID]))
def test_objects_that_are_measured_in_parts_have_the_rows_of_the_whole_image(seed, sigma, crs_grid):
    data = encode_geotiff(make_terrain((70, 80), 2, seed, sigma).astype(np.uint16), crs_grid)
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(object_rows, "MAX_BATCHED_SIDE", 12)
        monkeypatch.setattr(object_rows, "MAX_RUN_COUNT", -1)
        assert_equal_results(*segment_both_ways(data, 2, objects_of="1,2"), tolerance=1e-6)


def test_perimeter_of_an_object_wider_than_the_overlap_agrees_with_that_of_the_whole_image(monkeypatch):
    monkeypatch.setattr(grid, "MAX_TILE_SIDE", 256)
    monkeypatch.setattr(object_rows, "MAX_RUN_COUNT", -1)
    monkeypatch.setattr(large_objects, "PERIMETER_OVERLAP", 64)
    values = (make_terrain((600, 700), sigma=4)[..., 0] > 110).astype(np.uint16) * 1000
    tiled, whole = segment_both_ways(encode_raster(values), 2, objects_of=1)
    assert max(row["max_x"] - row["min_x"] for row in tiled.objects) > 600
    assert_equal_rows(tiled.objects, whole.objects, tolerance=1e-4)


@pytest.mark.parametrize(
    "options",
    [{"objects": True}, {"split": True}, {"split": True, "exclude_edge": True}, {"split": True, "min_size": 150}],
)
def test_detector_equals_that_of_the_whole_image(options, monkeypatch):
    monkeypatch.setattr(grid, "MAX_TILE_SIDE", 96)
    values = make_nuclei((330, 400))[..., None]
    values[200:230, 150:260] = 0
    tiled, whole = segment_both_ways(encode_geotiff(values, UTM_GRID, 0), 2, **options)
    assert tiled.object_count > 20
    assert_equal_results(tiled, whole)


def test_split_classes_equal_those_of_the_whole_image(monkeypatch):
    monkeypatch.setattr(grid, "MAX_TILE_SIDE", 96)
    assert_equal_results(*segment_both_ways(encode_raster(make_nuclei((250, 300))), 2, split=True, standardize=True))


def test_detector_is_estimated_from_a_window_that_has_objects(monkeypatch):
    monkeypatch.setattr(grid, "MAX_TILE_SIDE", 128)
    monkeypatch.setattr(raster, "MAX_WINDOW_SIDE", 128)
    values = np.random.default_rng(0).normal(500, 40, (400, 520)).astype(np.uint16)
    values[270:360, 20:130] = np.roll(make_nuclei((90, 110)), 5, axis=(0, 1))
    tiled, whole = segment_both_ways(encode_raster(values), 2, split=True)
    assert whole.object_count > 8
    assert tiled.object_count == whole.object_count


def test_split_object_wider_than_the_overlap_gets_a_note():
    values = make_nuclei((120, 200))
    values[50:70] = 2500
    result = imgquant.segment(encode_raster(values), 2, split=True, standardize=True, diameter=14)
    assert any("wider than the overlap of the tiles, 56 pixels" in note for note in result.notes)
