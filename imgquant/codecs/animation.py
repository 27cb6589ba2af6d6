"""Frame merging and timing, for the encoders of animated formats."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from imgquant.arrays import Array, Box, find_bounding_box
from imgquant.color import MIN_VISIBLE
from imgquant.core.indexed_image import IndexedImage

MAX_CLAMPED_DURATION_MS = 10  # Browsers display a frame of up to this duration for 100 ms.
MAX_MERGED_DURATION_MS = 65_000  # Every animated format can store this duration.


class MergedFrame(NamedTuple):
    """A run of equal consecutive frames."""

    indices: Array  # (height, width) uint8.
    duration: float  # Milliseconds, for the whole run.
    first_frame_index: int


def merge_duplicate_frames(image: IndexedImage) -> list[MergedFrame]:
    """Return the frames, with equal consecutive ones merged wherever that preserves the playback time."""
    frames: list[MergedFrame] = []
    for frame_index, (indices, duration) in enumerate(zip(image.indices, image.durations, strict=True)):
        if frames and _can_merge(frames[-1], indices, duration):
            frames[-1] = frames[-1]._replace(duration=frames[-1].duration + duration)
        else:
            frames.append(MergedFrame(indices, duration, frame_index))
    return frames


def _can_merge(previous: MergedFrame, indices: Array, duration: float) -> bool:
    return bool(
        min(previous.duration, duration) > MAX_CLAMPED_DURATION_MS
        and previous.duration + duration < MAX_MERGED_DURATION_MS
        and (previous.indices == indices).all()
    )


def quantize_durations(frames: Sequence[MergedFrame], unit_ms: int) -> list[MergedFrame]:
    """Return frames whose durations are multiples of `unit_ms`, and whose total is the nearest to that of `frames`.

    A duration that browsers honor is never rounded down to one that they clamp. Where the frame rate is too high for
    that, frames are dropped evenly, but never the first or the last.
    """
    total_units = round(sum(frame.duration for frame in frames) / unit_ms)
    latest_last_start = total_units - _get_min_units(frames[-1], unit_ms)
    quantized_frames = []
    elapsed_units = 0
    exact_end = 0.0
    for frame_index, frame in enumerate(frames):
        is_last = frame_index == len(frames) - 1
        exact_end += frame.duration / unit_ms
        units = _get_min_units(frame, unit_ms)
        if frame.duration > MAX_CLAMPED_DURATION_MS:
            is_late = exact_end - elapsed_units < units / 2 or elapsed_units + units > latest_last_start
            if is_late and frame_index > 0 and not is_last:
                continue
            end = total_units if is_last else min(round(exact_end), latest_last_start)
            units = max(end - elapsed_units, units)
        elapsed_units += units
        quantized_frames.append(frame._replace(duration=units * unit_ms))
    return quantized_frames


def drops_frames(image: IndexedImage, unit_ms: int) -> bool:
    """Tell whether a format that stores durations in steps of `unit_ms` must drop some of the frames."""
    if all(duration >= MAX_CLAMPED_DURATION_MS + unit_ms for duration in image.durations):
        return False
    frames = merge_duplicate_frames(image)
    return len(quantize_durations(frames, unit_ms)) < len(frames)


def _get_min_units(frame: MergedFrame, unit_ms: int) -> int:
    """Return the shortest duration that browsers honor or, for a frame that they clamp, its own duration."""
    if frame.duration <= MAX_CLAMPED_DURATION_MS:
        return round(frame.duration / unit_ms)
    return MAX_CLAMPED_DURATION_MS // unit_ms + 1


def compute_change_mask(frames: Sequence[MergedFrame], frame_index: int) -> Array:
    """Return the (height, width) mask of pixels that differ from the previous frame; all of them for the first."""
    indices = frames[frame_index].indices
    if frame_index == 0:
        return np.ones(indices.shape, bool)
    return indices != frames[frame_index - 1].indices


def find_changed_box(samples: Array, frame_index: int) -> Box:
    """Return the rectangle in which a frame of (frames, height, width, channels) differs from its predecessor."""
    if frame_index == 0:
        _, height, width, _ = samples.shape
        return slice(0, height), slice(0, width)
    return find_bounding_box((samples[frame_index] != samples[frame_index - 1]).any(axis=2))


def find_transparent_index(colors: Array) -> int | None:
    """Return the index of the first packed color with alpha 0, or None."""
    transparent_indices = np.flatnonzero(colors < MIN_VISIBLE)
    return int(transparent_indices[0]) if len(transparent_indices) else None
