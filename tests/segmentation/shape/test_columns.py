"""Tests of imgquant.segmentation.shape."""

import math

import numpy as np
import pytest
import skimage.measure

from imgquant.segmentation.shape.columns import measure_shapes
from imgquant.segmentation.shape.runs import encode_runs


def measure_shape(labels, spacing=(1, 1), label=1):
    labels = labels.astype(np.int32)
    steps = np.array(spacing, float)
    pixel_axes = np.array([np.diag(steps) if steps.ndim == 1 else steps] * labels.max())
    return {name: column[label - 1] for name, column in measure_shapes(labels, encode_runs(labels), pixel_axes).items()}


def make_ball(radius, spacing, offset=0.0):
    grids = np.meshgrid(
        *[np.arange(-(radius // step) - 2, radius // step + 3) * step for step in spacing], indexing="ij"
    )
    return sum((grid - offset) ** 2 for grid in grids) <= radius**2


@pytest.mark.parametrize("offset", [0, 0.3, 0.5])
@pytest.mark.parametrize("radius", [3, 5, 8, 10, 15, 20, 40, 100])
def test_perimeter_of_a_disc(radius, offset):
    perimeter = measure_shape(make_ball(radius, (1, 1), offset))["perimeter"]
    assert perimeter == pytest.approx(2 * math.pi * radius, rel=0.02, abs=1.5)


def test_disc_in_rectangular_pixels_is_round():
    columns = measure_shape(make_ball(80, (4, 1), 0.3), (4, 1))
    assert columns["perimeter"] == pytest.approx(160 * math.pi, rel=0.02)
    assert columns["minor_axis"] == pytest.approx(160, rel=0.01)
    assert columns["circularity"] > 0.95


@pytest.mark.parametrize(("shape", "height", "width"), [((5, 40), 20, 40), ((40, 5), 160, 5)])
def test_bar_is_measured_by_axis(shape, height, width):
    columns = measure_shape(np.ones(shape, bool), (4, 1))
    assert columns["perimeter"] == 2 * (height + width)
    assert columns["feret_diameter"] == pytest.approx(math.hypot(height, width))
    assert columns["solidity"] == pytest.approx(1)


def test_sheared_grid_is_given_as_a_matrix():
    assert measure_shape(np.ones((10, 20), bool), [[4, 0], [3, 1]])["perimeter"] == 2 * (50 + 20)


def test_hole_adds_to_the_perimeter_and_lowers_the_solidity():
    columns = measure_shape(np.pad(np.zeros((10, 10), bool), 5, constant_values=True))
    assert columns["perimeter"] == 120
    assert columns["solidity"] == pytest.approx(0.75)


def test_axes_agree_with_scikit_image():
    y, x = np.indices((90, 120))
    labels = 2 * ((x + y - 100) ** 2 / 9 + (x - y - 10) ** 2 < 400).astype("u2")
    labels[0, 0] = 1
    columns = measure_shape(labels, (2, 1), label=2)
    region = skimage.measure.regionprops(labels, spacing=(2, 1))[1]
    assert columns["major_axis"] == pytest.approx(region.axis_major_length, rel=0.002)
    assert columns["minor_axis"] == pytest.approx(region.axis_minor_length, rel=0.002)


def test_sphere_in_anisotropic_voxels():
    columns = measure_shape(make_ball(20, (2, 1, 1)), (2, 1, 1))
    assert list(columns) == ["solidity", "major_axis", "minor_axis", "feret_diameter"]
    assert [columns["major_axis"], columns["minor_axis"]] == pytest.approx([40, 40], rel=0.02)
