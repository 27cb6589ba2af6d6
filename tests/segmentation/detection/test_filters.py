import numpy as np
import pytest
from scipy import ndimage

from imgquant.segmentation.detection.filters import GAUSSIAN_TRUNCATE, add_border, compute_distance, smooth_gaussian

SHAPES = [(1, 1), (2, 50), (31, 17), (4, 30, 40)]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("sigma", [0, 0.8, 3, 20])
def test_gaussian_filter_equals_scipy(shape, sigma):
    values = np.random.default_rng(0).random(shape, np.float32)
    expected = ndimage.gaussian_filter(values, sigma, truncate=GAUSSIAN_TRUNCATE)
    np.testing.assert_allclose(smooth_gaussian(values, sigma), expected, atol=1e-5)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("coverage", [0, 0.5, 0.98, 1])
def test_distance_transform_equals_scipy(shape, coverage):
    mask = add_border(np.random.default_rng(0).random(shape) < coverage)
    spacing = np.array([2.5, 0.7, 1])[-len(shape) :]
    np.testing.assert_allclose(compute_distance(mask, spacing), ndimage.distance_transform_edt(mask, spacing), 1e-5)
