"""Bands in different units, and unsupervised texture and corrections."""

import numpy as np
import pytest

import imgquant
from benchmarks.draw_samples import land_cover
from tests.helpers import make_photo
from tests.segmentation.helpers import add_noise, make_disc_mask

IS_VEGETATION = np.arange(150) >= 90 * np.ones((150, 1))


def make_ndvi_and_elevation(seed):
    ndvi = add_noise(0.15 + 0.55 * IS_VEGETATION, 0.05, seed)
    return np.dstack([ndvi, add_noise(np.full(ndvi.shape, 800), 50, seed + 1)]).astype(np.float32)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("k", [2, "auto"])
def test_ndvi_beside_noisy_elevation_gives_the_ndvi_classes(k, seed):
    result = imgquant.segment(make_ndvi_and_elevation(seed), k)
    assert np.mean((result.labels == 2) == IS_VEGETATION) > 0.99
    assert result.estimates == {"standardize": True}


def test_standardization_can_be_turned_off():
    labels = imgquant.segment(make_ndvi_and_elevation(0), 2, standardize=False).labels
    assert np.mean((labels == 2) == IS_VEGETATION) == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("scale", [1, 1e-4])
def test_bands_of_one_sensor_are_not_standardized(scale):
    assert imgquant.segment(land_cover()[0] * scale, 3).estimates == {}


def test_texture_separates_regions_of_equal_mean():
    values = np.uint8(128 + add_noise(np.zeros((150, 150)), 1) * np.where(IS_VEGETATION, 25, 4))
    assert np.mean((imgquant.segment(values, 2, features="texture").labels == 2) == IS_VEGETATION) > 0.93


@pytest.mark.parametrize("sign", [1, -1])
def test_background_width_corrects_uneven_light_for_kmeans(sign):
    discs = make_disc_mask((150, 300), [(75, 30 + 60 * index, 12) for index in range(5)])
    values = sign * add_noise(100 * discs + np.arange(300), 3)
    assert np.mean((imgquant.segment(values, 2, background=41).labels == 2) == discs) > 0.999


def test_texture_classes_accept_the_options_that_they_were_fitted_with():
    photo = make_photo((64, 48))
    options = {"features": "texture", "standardize": True}
    fitted = imgquant.segment(photo, 2, **options)
    assert np.array_equal(imgquant.segment(photo, palette=fitted.classes, **options).labels, fitted.labels)
