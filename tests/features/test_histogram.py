"""Tests of `imgquant.features.histogram`."""

import numpy as np
import pytest

from imgquant.color import OKLAB, OPAQUE, pack_rgba
from imgquant.core.effort import FAST_EFFORT
from imgquant.core.image import Frame, Image
from imgquant.features.histogram import ALL, ColorSamples, Histogram, compute_histogram, find_distinct_colors
from tests.helpers import make_noise

BLACK = 0xFF000000
RED = 0xFF0000FF


def make_image(*frames):
    height, width = frames[0].shape
    return Image(width, height, lambda: map(Frame.from_pixels, frames), len(frames))


def make_opaque_noise(size):
    return pack_rgba(make_noise(size, size, 4)) | OPAQUE


def get_color_counts(histogram):
    return dict(zip(histogram.colors.tolist(), histogram.counts[ALL].tolist(), strict=True))


def test_counts_equal_numpy_unique():
    pixels = pack_rgba(make_noise(40, 300, 4) & 0xC1)
    colors, counts = np.unique(pixels, return_counts=True)
    assert get_color_counts(Histogram.from_pixels(pixels)) == dict(zip(colors.tolist(), counts.tolist(), strict=True))


@pytest.mark.parametrize(
    ("contrast", "expected"),
    [(0, [4, 4, 4, 4]), (5, [4, 4, 4, 0]), (6, [4, 4, 0, 0]), (24, [4, 4, 0, 0]), (25, [4, 0, 0, 0])],
)
def test_count_rows_classify_the_local_contrast(contrast, expected):
    pixels = np.uint32([[BLACK, BLACK], [BLACK, BLACK + contrast]])
    assert Histogram.from_pixels(pixels).counts.sum(axis=1).tolist() == expected


def test_sampling_does_not_alias_with_stripes():
    pixels = np.tile(np.uint32([BLACK, RED]), (400, 200))
    assert get_color_counts(Histogram.from_pixels(pixels, 4))[RED] == pytest.approx(80_000, rel=0.05)


def test_frames_are_summed():
    image = make_image(np.uint32([[BLACK, RED]]), np.uint32([[RED, RED]]))
    assert get_color_counts(compute_histogram(image)) == {BLACK: 1, RED: 3}


def test_sampled_histogram_has_every_color_of_an_image_that_fits_a_palette():
    pixels = np.full((1000, 1000), BLACK, np.uint32)
    pixels[500, :200] += np.arange(200, dtype=np.uint32)
    assert len(compute_histogram(make_image(pixels), FAST_EFFORT).keys) == 200


def test_sampled_histogram_has_a_single_transparent_pixel():
    pixels = make_opaque_noise(1000)
    pixels[501, 333] = 0
    assert compute_histogram(make_image(pixels), FAST_EFFORT).has_transparent


def test_drop_alpha_weights_counts_by_opacity():
    histogram = Histogram.from_pixels(np.uint32([[0, 0x330000FF, RED]]))
    assert get_color_counts(histogram.drop_alpha()) == pytest.approx({RED: 1.2})


def test_reduction_preserves_the_total_count():
    reduced = Histogram.from_pixels(make_opaque_noise(100)).reduce_to(600)
    assert len(reduced.keys) <= 600
    assert reduced.counts[ALL].sum() == 10_000


def test_reduction_keeps_the_most_frequent_color_of_a_cell():
    pixels = make_opaque_noise(100)
    pixels[0] = 0xFF123456
    assert 0xFF123456 in Histogram.from_pixels(pixels).reduce_to(100).colors


def test_reduction_keeps_transparent_translucent_and_opaque_colors_apart():
    pixels = np.uint32([[0, 0x01000000, 0xFE000000, BLACK, BLACK + 1]])
    assert Histogram.from_pixels(pixels).reduce_to(2).colors.tolist() == [0, 0x01000000, 0xFE000000, BLACK]


def test_distinct_colors_are_in_order_of_first_occurrence():
    assert find_distinct_colors(np.uint32([RED, 0, RED, BLACK, 0])).tolist() == [RED, 0, BLACK]


def test_distinct_colors_stop_at_one_more_than_a_palette():
    assert len(find_distinct_colors(make_opaque_noise(100))) == 257


@pytest.mark.parametrize(("color", "expected_dimensions"), [(RED, 3), (0x800000FF, 4)])
def test_color_samples_have_an_alpha_axis_only_if_needed(color, expected_dimensions):
    histogram = Histogram.from_pixels(np.uint32([[color]]))
    assert ColorSamples(histogram, OKLAB, histogram.counts[ALL]).dimensions == expected_dimensions


def test_pooling_preserves_the_weighted_sum():
    histogram = Histogram.from_pixels(make_opaque_noise(100))
    color_samples = ColorSamples(histogram, OKLAB, histogram.counts[ALL])
    pooled = color_samples.reduce_to(700)
    expected_sum = color_samples.points.planes @ color_samples.points.weights
    assert pooled.size <= 700
    assert pooled.planes @ pooled.weights == pytest.approx(expected_sum, rel=1e-3)
