"""Tests of `imgquant.metrics.psnr`."""

import math

import numpy as np
import pytest
from skimage.metrics import peak_signal_noise_ratio

from imgquant.color import pack_rgba
from imgquant.metrics.psnr import compute_psnr, sum_squared_error
from tests.helpers import make_noise, make_photo
from tests.metrics.helpers import pack_rgb


def composite(rgba, background_level):
    opacity = rgba[..., 3:] / 255
    return rgba[..., :3] * opacity + background_level * (1 - opacity)


def test_psnr_matches_scikit_image():
    original = make_photo((101, 67))
    result = original & 0xF0
    psnr = compute_psnr(sum_squared_error(pack_rgb(original), pack_rgb(result)), 101 * 67)
    assert psnr == pytest.approx(peak_signal_noise_ratio(original, result))


def test_error_with_alpha_is_the_mean_over_black_and_white():
    original, result = make_noise(2, 30, 21, 4)
    errors = [np.square(composite(original, level) - composite(result, level)).sum() for level in (0, 255)]
    assert sum_squared_error(pack_rgba(original), pack_rgba(result)) == pytest.approx(np.mean(errors))


def test_psnr_without_error_is_infinite():
    assert compute_psnr(0, 100) == math.inf
