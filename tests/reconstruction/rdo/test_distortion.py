"""The masks and constraints of the distortion model."""

import numpy as np
import pytest

from imgquant._kernels import masking
from imgquant.reconstruction.rdo.distortion import LOCKED, UNCONSTRAINED
from tests.helpers import make_noise
from tests.reconstruction.helpers import make_gray_model, map_to_nearest, pack_grays


@pytest.mark.parametrize("mask_index", [0, 1])
def test_texture_lowers_the_weight_of_an_error(mask_index):
    pixels = pack_grays(np.hstack([np.full((32, 32), 128), make_noise(32, 32)]))
    model = make_gray_model([0, 255])
    mask = model.compute_targets(pixels, map_to_nearest(model, pixels)).masks[mask_index]
    assert mask[:, 48:].max() < 0.6 * mask[:, :16].min()


def test_temporal_weights_scale_the_squared_errors():
    pixels = pack_grays(make_noise(8, 8))
    model = make_gray_model([0, 255])
    indices = map_to_nearest(model, pixels)
    unweighted = model.compute_targets(pixels, indices).masks
    weighted = model.compute_targets(pixels, indices, np.full((8, 8), 4, np.float32)).masks
    np.testing.assert_array_equal(weighted[0], 2 * unweighted[0])
    np.testing.assert_array_equal(weighted[1], 4 * unweighted[1])


def test_exact_colors_and_zero_weights_are_locked():
    pixels = pack_grays([[0, 1, 255, 255]])
    model = make_gray_model([0, 255], exact_levels=[0])
    targets = model.compute_targets(pixels, map_to_nearest(model, pixels), np.float32([[1, 1, 1, 0]]))
    assert targets.constraints.tolist() == [[LOCKED, UNCONSTRAINED, UNCONSTRAINED, LOCKED]]


def test_masking_kernel_names_a_buffer_of_the_wrong_size():
    curve = {"variance_threshold": 1, "exponent": 1, "scale": 1}
    planes, moments, row_buffer, masks = (np.zeros(shape, np.float32) for shape in [(3, 16), (4, 2, 2), 5, (2, 4, 4)])
    with pytest.raises(ValueError, match=r"row_buffer.shape\[0\]=5 must equal 8"):
        masking.compute_masks(planes, curve, curve, moments, row_buffer, masks)
