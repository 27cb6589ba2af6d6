"""Temporal weights and skipped pixels."""

import numpy as np

from imgquant.core.image import Frame
from imgquant.reconstruction.rdo.temporal import FrameUpdate, compute_temporal_weights, select_skipped_pixels
from tests.reconstruction.helpers import make_gray_model, map_to_nearest, pack_grays


def compute_example_weights(duration=50, is_entry_fixed=False):
    """Weigh four pixels: one unchanged, and three that stay displayed for one, two and three frames."""
    update = FrameUpdate(
        frame_index=1,
        frame=Frame.from_pixels(pack_grays([[0, 0, 0, 0]]), duration),
        nearest_indices=np.zeros((1, 4), np.uint8),
        is_changed=np.array([[False, True, True, True]]),
        future_indices=np.uint8([[[0, 1, 0, 0]], [[0, 0, 1, 0]]]),
    )
    return compute_temporal_weights(update, np.s_[:, :], np.array([is_entry_fixed, False]))[0].tolist()


def test_weight_counts_the_frames_until_the_next_change():
    assert compute_example_weights() == [0, 1, 2, 3]


def test_weight_grows_with_the_duration_of_a_long_frame():
    assert compute_example_weights(duration=300) == [0, 2, 4, 6]


def test_fixed_entry_that_stays_displayed_is_locked():
    assert compute_example_weights(is_entry_fixed=True) == [0, 1, 0, 0]


def test_only_pixels_near_the_previous_color_are_skipped():
    model = make_gray_model([100, 102, 250])
    pixels = pack_grays([[102, 250]])
    previous_indices = np.zeros((1, 2), np.uint8)
    weights = np.ones((1, 2), np.float32)
    _, columns = select_skipped_pixels(model, pixels, map_to_nearest(model, pixels), previous_indices, weights)
    assert columns.tolist() == [0]
