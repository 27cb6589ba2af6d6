"""Map every frame to indices. An unchanged pixel keeps its index, so static areas do not flicker."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from imgquant.arrays import Array, Box, find_bounding_box, select_branchless
from imgquant.core.image import Frame, Image
from imgquant.reconstruction.threshold_patterns import PATTERN_SIZE

CONTEXT_MARGIN = 4  # Pixels around a change that are mapped with it, so that error diffusion has context.


class _FramePair(NamedTuple):
    frame_index: int
    frame: Frame
    previous_pixels: Array | None


def map_frames_to_indices(image: Image, map_pixels: Callable[[Array, Array], None]) -> tuple[Array, tuple[float, ...]]:
    """Map the first frame, and the changed areas of each later frame, to palette indices.

    Parameters
    ----------
    image : Image
        A still image or an animation.
    map_pixels : callable
        ``map_pixels(pixels, indices)`` fills the contiguous (h, w) uint8 `indices` from the (h, w) packed `pixels`. It
        may be called from several threads at once.

    Returns
    -------
    indices : (frames, height, width) uint8 array
    durations : tuple of float
        The duration of each frame, in milliseconds.
    """
    indices = np.empty((image.frame_count, image.height, image.width), np.uint8)

    def map_frame(pair: _FramePair) -> tuple[float, Array | None]:
        pixels = pair.frame.pixels
        if pair.previous_pixels is None:
            map_pixels(pixels, indices[pair.frame_index])
            return pair.frame.duration, None
        is_changed = pixels != pair.previous_pixels
        for box in _find_changed_boxes(is_changed):
            box_indices = np.empty(pixels[box].shape, np.uint8)
            map_pixels(pixels[box], box_indices)
            indices[pair.frame_index][box] = box_indices
        return pair.frame.duration, is_changed

    durations = []
    for frame_index, (duration, is_changed) in enumerate(image.map_in_threads(map_frame, _iterate_frame_pairs(image))):
        if is_changed is not None:
            indices[frame_index] = select_branchless(is_changed, indices[frame_index], indices[frame_index - 1])
        durations.append(duration)
    return indices, tuple(durations)


def _iterate_frame_pairs(image: Image) -> Iterator[_FramePair]:
    """Yield each frame with the pixels of its predecessor."""
    previous_pixels = None
    for frame_index, frame in enumerate(image.iterate_frames()):
        yield _FramePair(frame_index, frame, previous_pixels)
        previous_pixels = frame.pixels


def _find_changed_boxes(is_changed: Array) -> Iterator[Box]:
    """Yield disjoint boxes that cover the true pixels of the (h, w) mask, one for each group of nearby rows."""
    changed_rows = np.flatnonzero(is_changed.any(axis=1))
    if len(changed_rows) == 0:
        return
    max_gap = PATTERN_SIZE + 2 * CONTEXT_MARGIN  # Closer groups could overlap after expansion.
    group_starts = 1 + np.flatnonzero(np.diff(changed_rows) > max_gap)
    for group in np.split(changed_rows, group_starts):
        rows = slice(int(group[0]), int(group[-1]) + 1)
        _, columns = find_bounding_box(is_changed[rows])
        yield _expand_range(rows), _expand_range(columns)


def _expand_range(span: slice) -> slice:
    """Add `CONTEXT_MARGIN`, and align the start so that a threshold pattern has the same phase as in a whole frame."""
    start = max(span.start - CONTEXT_MARGIN, 0)
    return slice(start - start % PATTERN_SIZE, span.stop + CONTEXT_MARGIN)
