"""Tests of imgquant.codecs.animation."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import imgquant
from imgquant.codecs.animation import MergedFrame, merge_duplicate_frames, quantize_durations
from imgquant.core.indexed_image import IndexedImage
from imgquant.io.loader import load_image
from tests.helpers import encode_animation, make_photo


@pytest.mark.parametrize(
    ("durations", "expected"),
    [((50, 70), [120]), ((10, 70), [10, 70]), ((40_000, 40_000), [40_000, 40_000])],
)
def test_equal_frames_merge_only_if_playback_time_is_preserved(durations, expected):
    image = IndexedImage(np.zeros((2, 1, 1), np.uint8), np.uint32([0]), durations)
    assert [frame.duration for frame in merge_duplicate_frames(image)] == expected


@pytest.mark.parametrize(("duration", "expected"), [(100 / 3, [3, 4, 3]), (11, [2, 2]), (10, [1, 1, 1])])
def test_rounded_durations_carry_their_error_and_are_not_clamped(duration, expected):
    frames = [MergedFrame(np.zeros((1, 1), np.uint8), duration, index) for index in range(3)]
    assert [frame.duration / 10 for frame in quantize_durations(frames, unit_ms=10)] == expected


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(10.5, 60), min_size=4, max_size=40))
def test_dropping_frames_holds_the_total_duration(durations):
    frames = [MergedFrame(np.zeros((1, 1), np.uint8), duration, index) for index, duration in enumerate(durations)]
    kept_frames = quantize_durations(frames, unit_ms=10)
    assert sum(frame.duration for frame in kept_frames) == pytest.approx(sum(durations), abs=5.001)
    assert min(frame.duration for frame in kept_frames) >= 20
    assert kept_frames[0].first_frame_index == 0
    assert kept_frames[-1].first_frame_index == len(frames) - 1


@pytest.mark.parametrize("effort", ["fast", "max"])
def test_60_frames_a_second_keep_their_duration_in_a_gif(effort):
    frames = np.stack([np.roll(make_photo((48, 32)), index, axis=1) for index in range(30)])
    data = encode_animation(frames, duration=[17, 17, 16] * 10)
    output = imgquant.compress(data, 64, format="gif", effort=effort).data
    output_frames = list(load_image(output).iterate_frames())
    assert sum(frame.duration for frame in output_frames) == 500
    assert min(frame.duration for frame in output_frames) == 20
    assert imgquant.compare(frames[-1], output_frames[-1].values).psnr > 26
