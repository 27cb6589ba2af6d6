"""Merging of training samples, and fitting from scribbles."""

import numpy as np
import pytest

import imgquant
from imgquant.features.extractor import FeatureExtractor
from imgquant.segmentation.class_model import convert_palette_to_model
from imgquant.segmentation.training import MAX_MERGED_SAMPLE_RATIO, SAMPLE_COUNT, TrainingSamples, merge_samples


def test_merged_samples_are_bounded_and_keep_their_weights():
    extractor = FeatureExtractor("values", (1,), 1)
    parts = (
        TrainingSamples(extractor, None, np.full((1, SAMPLE_COUNT), value), np.full(SAMPLE_COUNT, value))
        for value in np.arange(1.0, 7.0)
    )
    merged = merge_samples(parts)
    assert len(merged.weights) <= MAX_MERGED_SAMPLE_RATIO * SAMPLE_COUNT
    weight_sums = np.bincount(merged.planes[0].astype(int), merged.weights)
    assert weight_sums / SAMPLE_COUNT == pytest.approx(range(7), abs=1e-3)


def test_band_that_varies_within_scribbles_gets_a_low_weight():
    values = np.random.default_rng(0).normal(0, (1, 30), (40, 40, 2))
    values[20:, :, 0] += 10
    scribbles = np.zeros((40, 40, 4), np.uint8)
    scribbles[:5] = 255, 0, 0, 255
    scribbles[-5:] = 0, 0, 255, 255
    classes = imgquant.segment(values, bands="all", teach=scribbles).classes
    assert classes.hex == ["#0000ff", "#ff0000"]
    informative_weight, noisy_weight = np.linalg.norm(convert_palette_to_model(classes).extractor.whitening, axis=0)
    assert noisy_weight < 0.25 * informative_weight
