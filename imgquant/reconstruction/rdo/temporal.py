"""The temporal part of the distortion model: which pixels of a frame are searched, and how much each one counts.

A pixel is searched only when its nearest entry changes. Otherwise it keeps the index that is already displayed, so
static areas neither flicker nor are stored again. An error therefore stays visible until the next change, and is
weighted by that time.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from imgquant.arrays import Array, Box, select_branchless
from imgquant.core.image import Frame, Image
from imgquant.reconstruction.rdo.distortion import LOCKED, OPAQUE_ONLY, DistortionModel

LOOKAHEAD_FRAMES = 8  # An error counts once more for each of these following frames in which it stays visible.
REFERENCE_FRAME_DURATION_MS = 150  # The errors of a longer frame count in proportion to its duration,
MAX_DURATION_WEIGHT = 8  # up to this factor.
SKIPPED_PIXEL_BITS = 3.0  # The approximate saving in deflate when a pixel repeats the previous frame.


class FrameUpdate(NamedTuple):
    """One frame of an animation, and how its nearest entries differ from those of the previous frame."""

    frame_index: int
    frame: Frame
    nearest_indices: Array  # (h, w) uint8
    is_changed: Array  # (h, w) bool; all true in the first frame.
    future_indices: Array  # (at most LOOKAHEAD_FRAMES, h, w) uint8: the nearest entries of the following frames.


def iterate_frame_updates(image: Image, indices: Array) -> Iterator[FrameUpdate]:
    """Yield each frame, after copying the previous frame's indices to its unchanged pixels.

    `indices` has the shape (frames, h, w) and initially holds the nearest entries. The caller optimizes each frame in
    place before it requests the next.
    """
    previous_nearest = None
    for frame_index, frame in enumerate(image.iterate_frames()):
        nearest = indices[frame_index].copy()
        if previous_nearest is None:
            is_changed = np.ones(nearest.shape, bool)
        else:
            is_changed = nearest != previous_nearest
            indices[frame_index] = select_branchless(is_changed, nearest, indices[frame_index - 1])
        future_indices = indices[frame_index + 1 : frame_index + 1 + LOOKAHEAD_FRAMES]
        yield FrameUpdate(frame_index, frame, nearest, is_changed, future_indices)
        previous_nearest = nearest


def compute_temporal_weights(update: FrameUpdate, box: Box, is_entry_fixed: Array) -> Array:
    """Return the float32 weight of each pixel in `box`, which grows with the time that its index stays displayed.

    The weight is 0, which locks the pixel, if it is unchanged, or if its nearest entry is fixed and stays the nearest
    in the next frame. The latter restores a flat background exactly behind a moving object.
    """
    nearest = update.nearest_indices[box]
    is_displayed = update.is_changed[box].copy()
    frame_counts = is_displayed.astype(np.uint8)
    for future_nearest in update.future_indices:
        is_displayed &= future_nearest[box] == nearest
        frame_counts += is_displayed.view(np.uint8)
    stays_fixed = is_entry_fixed.take(nearest) & (frame_counts > 1)
    frame_counts = select_branchless(stays_fixed, np.uint8(0), frame_counts)
    duration_weight = min(max(update.frame.duration / REFERENCE_FRAME_DURATION_MS, 1), MAX_DURATION_WEIGHT)
    return frame_counts * np.float32(duration_weight)


def select_skipped_pixels(
    distortion: DistortionModel, pixels: Array, indices: Array, previous_indices: Array, temporal_weights: Array
) -> tuple[Array, ...]:
    """Find the pixels for which repeating the previous frame adds less distortion than `SKIPPED_PIXEL_BITS`.

    All arrays have the shape (h, w). The result is a pair of row and column arrays, as from `numpy.nonzero`.
    """
    planes, masks, constraints = distortion.compute_targets(pixels, indices, temporal_weights)
    would_lose_opacity = (constraints == OPAQUE_ONLY) & distortion.matcher.is_translucent.take(previous_indices)
    positions = np.flatnonzero((constraints != LOCKED) & ~would_lose_opacity)

    target_vectors = planes[:, positions]
    skipped_errors = _compute_squared_errors(distortion, previous_indices.ravel()[positions], target_vectors)
    updated_errors = _compute_squared_errors(distortion, indices.ravel()[positions], target_vectors)
    # An error that is constant along a row accumulates in the residual as a geometric series.
    residual_gains = masks[0].ravel()[positions] / (1 - distortion.parameters.left_feedback)
    error_weights = np.square(residual_gains) + masks[1].ravel()[positions]
    added_distortion = (skipped_errors - updated_errors) * error_weights
    return np.unravel_index(positions[added_distortion < SKIPPED_PIXEL_BITS], indices.shape)


def _compute_squared_errors(distortion: DistortionModel, indices: Array, target_vectors: Array) -> Array:
    """Return the squared distance from each of the (n,) entries to its column of the (d, n) `target_vectors`."""
    entry_vectors = distortion.palette_vectors.T[: len(target_vectors), indices]
    return np.square(entry_vectors - target_vectors).sum(axis=0)
