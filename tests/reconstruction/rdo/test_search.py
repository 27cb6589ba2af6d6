"""The search of animations, with explicit distortion parameters."""

import numpy as np

from imgquant.core.effort import DEFAULT_EFFORT
from imgquant.core.indexed_image import IndexedImage
from imgquant.io.loader import load_image
from imgquant.reconstruction.animation import map_frames_to_indices
from imgquant.reconstruction.rdo.search import optimize_indices
from tests.helpers import encode_animation, make_noise
from tests.reconstruction.helpers import make_gray_model


def search_animation(frames, model, format):
    image = load_image(encode_animation(frames))
    indices, durations = map_frames_to_indices(image, model.matcher.map_pixels)
    optimize_indices(image, IndexedImage(indices, model.matcher.colors, durations), model, DEFAULT_EFFORT, format)
    return indices


def test_moving_shape_leaves_no_outliers_on_a_flat_background():
    frames = np.full((14, 60, 200), 128, np.uint8)
    for index, frame in enumerate(frames):
        frame[10:50, 10 * index : 10 * index + 40] = 118 + make_noise(40, 40, seed=index) // 12
    levels = np.arange(118, 140)
    model = make_gray_model(levels, exact_levels=[128], rate_weight=0.01)  # Far above that of any real image.
    assert (levels[search_animation(frames, model, "gif")][-1, :, :100] == 128).all()


def test_imperceptible_change_repeats_the_previous_frame():
    frames = 100 + make_noise(2, 40, 40) % 2
    indices = search_animation(frames, make_gray_model([100, 101], rate_weight=1e-5), "png")
    np.testing.assert_array_equal(indices[1], indices[0])
