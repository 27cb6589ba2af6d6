"""Object rows, compared with scikit-image and SciPy."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist
from skimage.measure import label, regionprops

from imgquant.segmentation.detection.api import find_edge_pixels
from imgquant.segmentation.object_measurements import measure_objects
from imgquant.segmentation.page_groups import PageGroup
from tests.helpers import SAMPLES, run_cli
from tests.segmentation.helpers import read_csv_rows

SHAPES = st.tuples(st.integers(1, 20), st.integers(1, 20)) | st.tuples(*[st.integers(2, 6)] * 3)


def make_arguments(seed, shape):
    random = np.random.default_rng(seed)
    classes = random.choice(3, shape, p=[0.2, 0.6, 0.2])
    values = random.normal(-1e6, 1, (*shape, 2))
    group = PageGroup(range(shape[0] if len(shape) == 3 else 1))
    return label(classes), classes, find_edge_pixels(np.ones(shape, bool)), values, group


@given(st.integers(0, 1000), SHAPES)
def test_rows_equal_regionprops(seed, shape):
    objects, classes, is_edge, values, group = make_arguments(seed, shape)
    rows = measure_objects(objects, classes, is_edge, values, group)
    axes = "zyx"[-len(shape) :]
    for row, region in zip(rows, regionprops(objects, values), strict=True):
        assert row["pixels"] == region.area
        assert row["label"] == classes[tuple(region.coords[0])]
        assert (row["mean_1"], row["mean_2"]) == pytest.approx(region.intensity_mean, rel=1e-9)
        assert (row["std_1"], row["std_2"]) == pytest.approx(region.intensity_std)
        assert (row["max_1"], row["max_2"]) == pytest.approx(region.intensity_max, rel=1e-9)
        assert row["sum_2"] == pytest.approx(values[objects == region.label, 1].sum(), rel=1e-9)
        assert [row[f"center_{axis}"] for axis in axes] == pytest.approx(region.centroid, abs=0.006)
        assert (*(row[f"min_{axis}"] for axis in axes), *(row[f"max_{axis}"] + 1 for axis in axes)) == region.bbox


@given(st.integers(0, 1000), SHAPES)
def test_hull_columns_equal_those_of_all_pixel_corners(seed, shape):
    arguments = make_arguments(seed, shape)
    for row, region in zip(measure_objects(*arguments), regionprops(arguments[0]), strict=True):
        corners = np.concatenate([region.coords + offset for offset in product((0, 1), repeat=len(shape))])
        assert row["solidity"] == pytest.approx(region.area / ConvexHull(corners).volume)
        assert row["feret_diameter"] == pytest.approx(pdist(corners).max())


@given(st.integers(0, 1000), SHAPES)
def test_cropped_object_has_the_same_row(seed, shape):
    objects, classes, is_edge, values, group = make_arguments(seed, shape)
    for row, region in zip(
        measure_objects(objects, classes, is_edge, values, group), regionprops(objects), strict=True
    ):
        box = region.slice
        origin = region.bbox[: len(shape)]
        assert measure_objects(region.image, classes[box], is_edge[box], values[box], group, origin) == [
            row | {"object": 1}
        ]


def test_band_with_nan_has_no_statistics():
    mask = np.ones((1, 2), bool)
    [row] = measure_objects(mask, mask.view(np.uint8), mask, np.array([[[1.0], [np.nan]]]), PageGroup())
    assert [row["mean_1"], row["sum_1"], row["std_1"], row["max_1"]] == [None] * 4


def test_new_columns_follow_those_of_earlier_versions():
    run_cli("segment", SAMPLES / "nuclei.tif", "-k", 2, "--objects", "o.csv", "--write", "none")
    assert ",".join(read_csv_rows("o.csv")[0]) == (
        "input,page,object,label,pixels,area,perimeter,center_x,center_y,min_x,min_y,max_x,max_y,on_edge,unit,mean_1,"
        "circularity,solidity,major_axis,minor_axis,feret_diameter,map_x,map_y,sum_1,std_1,max_1"
    )
