import numpy as np
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

from imgquant.segmentation.detection.splitting import fill_holes, split_touching_objects

MASKS = arrays(bool, array_shapes(min_dims=2, max_dims=3, max_side=9))


@settings(derandomize=True, deadline=None)
@given(MASKS)
def test_hole_filling_equals_scipy(mask):
    np.testing.assert_array_equal(fill_holes(mask.astype(np.int32), mask.size), ndimage.binary_fill_holes(mask))


def test_hole_over_max_area_stays():
    labels = np.pad(np.zeros((2, 3), np.int32), 1, constant_values=7)
    np.testing.assert_array_equal(fill_holes(labels, 5), labels)
    np.testing.assert_array_equal(fill_holes(labels, 6), np.full_like(labels, 7))


def test_gap_between_two_objects_stays():
    labels = np.array([[1, 1, 2], [1, 0, 2], [1, 1, 2]], np.int32)
    np.testing.assert_array_equal(fill_holes(labels, 9), labels)


@settings(derandomize=True, deadline=None)
@given(MASKS)
def test_every_foreground_pixel_gets_a_label(mask):
    assert split_touching_objects(mask, ~mask, 4, np.ones(mask.ndim))[mask].all()
