"""Separation of touching objects."""

import numpy as np
import pytest

import imgquant
from benchmarks.draw_samples import nuclei
from imgquant.segmentation.watershed import split_touching_objects


@pytest.mark.parametrize("k", [2, "auto"])
def test_split_finds_every_nucleus_despite_a_very_bright_one(k):
    values, expected_labels = nuclei(5)
    object_labels = imgquant.segment(values, k, split=True).object_labels
    matches = {np.bincount(object_labels[expected_labels == label]).argmax() for label in range(1, 25)}
    assert len(matches - {0}) == 24


def test_touching_nuclei_are_one_object_without_split():
    values, _ = nuclei(5)
    assert len(imgquant.segment(values, 2).objects) < 24


def test_intensity_valley_splits_a_convex_mask():
    y, x = np.mgrid[-30:31, -45:46]
    mask = np.hypot(y / 18, x / 32) < 1
    intensity = np.where(mask, 100.0, 0.0)
    intensity[np.abs(x) <= 4] *= 0.5
    assert split_touching_objects(mask, None).max() == 1
    assert split_touching_objects(mask, intensity).max() == 2
