"""The deflate search, with explicit distortion parameters."""

import zlib

import numpy as np
import pytest

from imgquant.core.effort import DEFAULT_EFFORT, MAX_EFFORT
from imgquant.reconstruction.rdo.deflate import optimize_for_deflate
from tests.helpers import make_photo
from tests.reconstruction.helpers import make_gray_model, map_to_nearest, pack_grays

PALETTE_LEVELS = np.arange(0, 256, 17)


def search_photo(effort=DEFAULT_EFFORT, **parameter_overrides):
    """Return the indices for a gray photo, and the absolute error of each pixel."""
    levels = make_photo()[..., 1].clip(40)
    pixels = pack_grays(levels)
    model = make_gray_model(PALETTE_LEVELS, **parameter_overrides)
    indices = map_to_nearest(model, pixels)
    optimize_for_deflate(model, effort.search, pixels, indices)
    return indices, np.abs(PALETTE_LEVELS[indices] - levels)


@pytest.mark.parametrize("effort", [DEFAULT_EFFORT, MAX_EFFORT], ids=["default", "max"])
def test_higher_rate_weight_trades_error_for_bytes(effort):
    accurate_indices, accurate_errors = search_photo(effort, rate_weight=1e-6)
    compact_indices, compact_errors = search_photo(effort, rate_weight=3e-4)
    assert len(zlib.compress(compact_indices)) < 0.8 * len(zlib.compress(accurate_indices))
    assert compact_errors.mean() > accurate_errors.mean()


def test_outlier_penalty_lowers_the_largest_error():
    _, unpenalized_errors = search_photo(rate_weight=3e-4, outlier_penalty=0)
    _, penalized_errors = search_photo(rate_weight=3e-4, outlier_penalty=100)
    assert penalized_errors.max() < 0.8 * unpenalized_errors.max()


def test_pixels_of_zero_weight_keep_their_indices():
    pixels = pack_grays(make_photo()[..., 1])
    model = make_gray_model(PALETTE_LEVELS)
    nearest_indices = map_to_nearest(model, pixels)
    indices = nearest_indices.copy()
    weights = np.ones(pixels.shape, np.float32)
    weights[:, :100] = 0
    optimize_for_deflate(model, DEFAULT_EFFORT.search, pixels, indices, weights)
    np.testing.assert_array_equal(indices[:, :100], nearest_indices[:, :100])
    assert (indices[:, 100:] != nearest_indices[:, 100:]).any()
