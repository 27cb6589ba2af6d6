import numpy as np
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

import imgquant
from imgquant.clustering.initialization import initialize_centroids
from imgquant.clustering.lloyd import run_lloyd
from imgquant.color import OKLAB, RGB
from imgquant.features.histogram import ALL, ColorSamples, compute_histogram
from imgquant.io.loader import load_image
from imgquant.palette.chroma_fit import SUFFICIENT_COLOR_COUNT, compute_squared_chroma, refit_for_chroma
from tests.helpers import get_result_rgba, make_noise, make_photo

GOLD_AREA = np.s_[60:100, 120:160]
TEAL = (0, 150, 140)


def make_statue():
    """Return a textured gray ramp with a small area that fades to shades of gold, and so is no flat patch."""
    grays = np.linspace(20, 215, 300)[None, :, None] + make_noise(200, 300, 1) // 8
    image = grays.repeat(3, axis=2)
    shades = 0.5 + make_noise(40, 40, 1) / 510
    saturations = np.linspace(0.3, 1, 40)[:, None, None]
    image[GOLD_AREA] = shades * (170 + saturations * np.array([30, -20, -110]))
    return np.uint8(image)


def make_screenshot():
    """Return anti-aliased gray and blue text with four small teal rings, and the mask of the rings."""
    image = Image.new("RGB", (600, 400), (250, 250, 250))
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 0, 600, 50), fill=(40, 42, 48))
    for row in range(16):
        color = [(20, 20, 20), (90, 90, 90), (20, 20, 20), (40, 80, 200)][row % 4]
        draw.text((60, 60 + 20 * row), "The quick brown fox jumps over the lazy dog. " * 2, color, font_size=13)
    mask = Image.new("L", (2400, 1600))
    for top in range(300, 1500, 300):
        ImageDraw.Draw(mask).ellipse((80, top, 128, top + 48), outline=255, width=9)
    mask = mask.reduce(4)
    image.paste(TEAL, mask=mask)
    return np.asarray(image), np.asarray(mask) == 255


def run_kmeans(image, k):
    histogram = compute_histogram(load_image(image))
    samples = ColorSamples(histogram, OKLAB, histogram.counts[ALL])
    return samples, run_lloyd(samples.points, initialize_centroids(samples.points, k), 20)


def measure_warmth(image):
    """Return the mean of red minus blue in the gold area."""
    red, _, blue = image[GOLD_AREA][..., :3].mean(axis=(0, 1))
    return red - blue


@pytest.mark.parametrize("k", [6, 8, 16])
def test_small_textured_area_keeps_its_hue(k):
    image = make_statue()
    assert measure_warmth(get_result_rgba(imgquant.quantize(image, k))) > 0.75 * measure_warmth(image)


@pytest.mark.parametrize("options", [{"k": 8}, {"k": 16}, {"quality": 80}, {"quality": 60}], ids=str)
def test_small_icons_in_a_screenshot_stay_teal(options):
    image, is_icon = make_screenshot()
    icon_color = get_result_rgba(imgquant.quantize(image, **options))[is_icon, :3].mean(axis=0)
    assert np.abs(icon_color - TEAL).max() < 40


@pytest.mark.parametrize("has_transparency", [False, True])
def test_two_visible_entries_are_spent_on_lightness(has_transparency):
    image = np.dstack([make_statue(), np.full((200, 300), 255, np.uint8)])
    image[40:120, 110:190, :3] = (220, 30, 20) + make_noise(80, 80, 3) // 16
    k = 2
    if has_transparency:
        image[:10] = 0
        k = 3
    green = get_result_rgba(imgquant.quantize(image, k))[150:, :, 1]
    assert green[:, -30:].mean() - green[:, :30].mean() > 80


def test_gray_image_keeps_its_weights():
    samples, clustering = run_kmeans(make_photo()[..., 1], 8)
    assert np.allclose(refit_for_chroma(samples, clustering).samples.points.weights, samples.points.weights, rtol=1e-3)


def test_large_palette_is_not_refitted():
    samples, clustering = run_kmeans(make_statue(), SUFFICIENT_COLOR_COUNT)
    assert refit_for_chroma(samples, clustering).clustering is clustering


def test_weights_of_the_argument_are_not_modified():
    samples, clustering = run_kmeans(make_statue(), 8)
    expected_weights = samples.points.weights.copy()
    refit_for_chroma(samples, clustering)
    assert np.array_equal(samples.points.weights, expected_weights)


@seed(0)
@settings(max_examples=25, deadline=None, database=None)
@given(k=st.integers(3, 20), fixed_count=st.integers(0, 20), image_seed=st.integers(0, 1000))
def test_refit_keeps_the_fixed_centroids_and_the_count(k, fixed_count, image_seed):
    fixed_count = min(fixed_count, k)
    image = np.random.default_rng(image_seed).integers(0, 256, (6, 8, 3), np.uint8)
    samples, clustering = run_kmeans(image, k)
    centroids = refit_for_chroma(samples, clustering, fixed_count=fixed_count).clustering.centroids
    assert centroids.shape == (k, 3)
    assert np.isfinite(centroids).all()
    assert np.array_equal(centroids[:fixed_count], clustering.centroids[:fixed_count])


def test_chroma_is_the_part_of_a_difference_that_is_not_gray():
    differences = np.array([[5.0, 5, 5], [3, -3, 0], [8, 2, 5]])
    assert compute_squared_chroma(differences, RGB) == pytest.approx([0, 18, 18], abs=1e-3)
