"""Tests of `imgquant.metrics.ssim`."""

import pytest
from skimage import metrics

from imgquant.metrics.ssim import compute_ssim
from tests.helpers import make_photo
from tests.metrics.helpers import pack_rgb


@pytest.mark.filterwarnings("ignore:.*structural_similarity")  # Deprecated in scikit-image 0.27.
@pytest.mark.parametrize("size", [(7, 7), (240, 160), (2100, 300)])
def test_ssim_matches_scikit_image(size):
    original = make_photo(size)
    result = original & 0xE0
    expected = metrics.structural_similarity(original, result, channel_axis=-1, data_range=255)
    assert compute_ssim(pack_rgb(original), pack_rgb(result), 0) == pytest.approx(expected, abs=1e-4)


def test_image_smaller_than_the_window_is_padded():
    pixels = pack_rgb(make_photo((20, 3)))
    assert compute_ssim(pixels, pixels, 0) == pytest.approx(1)
