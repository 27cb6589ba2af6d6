"""Tests of `imgquant.io.transforms.alpha`."""

import numpy as np

from imgquant.io.loader import load_image
from imgquant.io.transforms import binarize_alpha, composite_on_background, remove_background
from tests.helpers import load_rgba, make_noise


def make_alpha_ramp():
    return load_image(np.uint8([[[255, 0, 0, alpha] for alpha in (0, 127, 128, 255)]]))


def test_alpha_is_thresholded_at_128():
    assert load_rgba(binarize_alpha(make_alpha_ramp()))[0, :, 3].tolist() == [0, 0, 255, 255]


def test_binary_alpha_returns_the_input_itself():
    image = load_image(np.uint8([[[0, 0, 0, 0], [255, 0, 0, 255]]]))
    assert binarize_alpha(image) is image


def test_compositing_blends_by_alpha():
    rgba = load_rgba(composite_on_background(make_alpha_ramp(), (0, 0, 255)))
    assert rgba[0].tolist() == [[0, 0, 255, 255], [127, 0, 128, 255], [128, 0, 127, 255], [255, 0, 0, 255]]


def test_noisy_background_becomes_transparent():
    image = 250 + make_noise(20, 20, 3) // 64
    image[5:15, 5:15] = (200, 0, 0)
    alpha = load_rgba(remove_background(load_image(image)))[..., 3]
    assert np.array_equal(alpha > 0, image[..., 1] == 0)


def test_missing_background_adds_a_note_only_to_the_result():
    image = load_image(make_noise(20, 20, 3))
    assert len(remove_background(image).notes) == 1
    assert not image.notes
