"""Filtered features, compared with SciPy and scikit-image, and between tiles and whole images."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from imgquant.features.extractor import FeatureExtractor
from imgquant.features.filters import Filters, blur_planes, compute_gaussian_radius, count_features, crop_planes
from imgquant.io.loader import load_image


@pytest.mark.parametrize("sigma", [0.5, 1, 4])
def test_blur_equals_that_of_scipy(sigma):
    planes = np.random.default_rng(0).random((2, 40, 50), np.float32)
    radius = compute_gaussian_radius(sigma)
    expected = ndimage.gaussian_filter(planes, sigma, radius=radius, axes=(1, 2))
    np.testing.assert_allclose(blur_planes(planes, sigma), crop_planes(expected, radius), rtol=1e-5)


def test_eigenvalues_are_those_of_a_quadratic_form():
    y, x = np.mgrid[-12:13, -12:13].astype(np.float32)
    features = Filters(texture_scales=(1.0,)).apply((x * x + 3 * x * y - 2 * y * y)[None], has_lightness=False)
    assert features[2:4, 2, 2] == pytest.approx(np.linalg.eigvalsh([[2, 3], [3, -4]])[::-1], rel=1e-4)


@given(st.integers(1, 6), st.integers(0, 29), st.integers(0, 39), st.booleans())
def test_tile_equals_the_whole_image(band_count, top, left, has_nodata):
    values = np.random.default_rng(0).random((30, 40, band_count), np.float32)
    values[10:15, 20:30] *= np.nan if has_nodata else 1
    frame = next(load_image(values, measuring=True, as_bands=True).iterate_frames())
    filters = Filters(background=3, texture_scales=(0.5, 1.0), sigma=1)
    extractor = FeatureExtractor("values", tuple(range(1, band_count + 1)), band_count, filters=filters)
    valid = extractor.compute_valid_mask(frame)
    whole = extractor.extract_tile(frame, (slice(0, 30), slice(0, 40)), valid)
    box = slice(top, min(top + 5, 30)), slice(left, min(left + 5, 40))
    assert len(whole) == count_features(band_count, 2, has_lightness=False)
    assert np.isfinite(whole).all()
    np.testing.assert_array_equal(extractor.extract_tile(frame, box, valid), whole[:, *box])
