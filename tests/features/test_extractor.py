"""Feature scaling and sampling."""

import numpy as np
import pytest

from imgquant.features.extractor import FeatureExtractor
from imgquant.features.knee import Knee
from imgquant.io.loader import load_image


def test_axis_weights_scale_each_feature():
    extractor = FeatureExtractor("lab", axis_weights=(1, 0.5, 0.25))
    assert extractor.scale_planes(np.full((3, 1), 8.0)).ravel().tolist() == [8, 4, 2]


def test_knee_is_linear_near_the_background_and_saturates_at_the_contrast():
    extractor = FeatureExtractor("values", (1,), 1, knee=Knee(background=100, contrast=50))
    assert extractor.scale_planes(np.array([[101.0, 1e6]]))[0] == pytest.approx([101, 150])


def test_sample_weights_sum_to_the_valid_pixel_count():
    values = np.ones((100, 100), np.float32)
    values[:30] = np.nan
    planes, weights = FeatureExtractor("values", (1,), 1).sample_planes(load_image(values, measuring=True), 500)
    assert np.isfinite(planes).all()
    assert weights.sum() == pytest.approx(7000)
