"""Plan the rectangle, disposal and delay of each GIF frame, for the encoder and the rate-distortion search."""

from typing import NamedTuple

from imgquant.arrays import Array, Box, find_bounding_box
from imgquant.codecs import gif_blocks
from imgquant.codecs.animation import MergedFrame, find_transparent_index, merge_duplicate_frames, quantize_durations
from imgquant.core.indexed_image import IndexedImage

DISPOSE_NONE = 1
DISPOSE_TO_BACKGROUND = 2
MAX_DELAY = 0xFFFF  # Centiseconds.


class FramePlan(NamedTuple):
    """The part of a frame that is stored, and its timing."""

    frame: MergedFrame
    box: Box
    disposal: int  # DISPOSE_NONE or DISPOSE_TO_BACKGROUND.
    delay: int  # Centiseconds.

    def to_block(self, data: bytes, transparent_index: int | None, flags: int = 0, timed: bool = True) -> bytes:
        """Serialize the frame.

        Parameters
        ----------
        data : bytes
            The local color table, if any, and the LZW data of the pixels in `box`.
        transparent_index : int or None
            The index that leaves the canvas unchanged.
        flags : int
            The flags of the image descriptor.
        timed : bool
            Whether the frame needs its delay. An untimed frame without transparency has no graphic control extension.

        Returns
        -------
        bytes
            The graphic control extension, the image descriptor and `data`.
        """
        control = b""
        if timed or transparent_index is not None:
            control = self._build_graphic_control(transparent_index)
        rows, columns = self.box
        width = columns.stop - columns.start
        height = rows.stop - rows.start
        descriptor = gif_blocks.IMAGE_DESCRIPTOR.pack(
            gif_blocks.IMAGE_SEPARATOR, columns.start, rows.start, width, height, flags
        )
        return control + descriptor + data

    def get_canvas_after(self, transparent_index: int | None) -> Array:
        """Return the (height, width) indices on the canvas after this frame's disposal."""
        if self.disposal == DISPOSE_NONE:
            return self.frame.indices
        canvas = self.frame.indices.copy()
        canvas[self.box] = transparent_index
        return canvas

    def _build_graphic_control(self, transparent_index: int | None) -> bytes:
        flags = self.disposal << gif_blocks.DISPOSAL_SHIFT
        if transparent_index is not None:
            flags |= gif_blocks.HAS_TRANSPARENT_INDEX
        delay = min(self.delay, MAX_DELAY)
        return gif_blocks.GRAPHIC_CONTROL.pack(gif_blocks.GRAPHIC_CONTROL_PREFIX, flags, delay, transparent_index or 0)


def plan_frames(image: IndexedImage) -> list[FramePlan]:
    """Merge duplicate frames, drop those beyond 50 a second, and find the rectangle that each other one must store.

    Drawing cannot make a pixel transparent. So a frame's rectangle also covers the pixels that the next frame erases,
    and is then disposed to the background.
    """
    frames = quantize_durations(merge_duplicate_frames(image), gif_blocks.DELAY_UNIT_MS)
    transparent_index = find_transparent_index(image.colors)
    _, height, width = image.indices.shape
    plans: list[FramePlan] = []
    for frame, next_frame in zip(frames, [*frames[1:], None], strict=True):
        is_erased = _find_erased_pixels(frame, next_frame, transparent_index)
        box = slice(0, height), slice(0, width)
        if plans:
            is_stored = frame.indices != plans[-1].get_canvas_after(transparent_index)
            if is_erased is not None:
                is_stored |= is_erased
            box = find_bounding_box(is_stored)
        disposal = DISPOSE_NONE if is_erased is None else DISPOSE_TO_BACKGROUND
        plans.append(FramePlan(frame, box, disposal, int(frame.duration) // gif_blocks.DELAY_UNIT_MS))
    return plans


def _find_erased_pixels(
    frame: MergedFrame, next_frame: MergedFrame | None, transparent_index: int | None
) -> Array | None:
    """Return the mask of visible pixels that are transparent in the next frame, or None if there are none."""
    if next_frame is None or transparent_index is None:
        return None
    is_erased = (next_frame.indices == transparent_index) & (frame.indices != transparent_index)
    return is_erased if is_erased.any() else None


def get_table_depth(entry_count: int) -> int:
    """Return the bit depth of the smallest color table with at least `entry_count` entries."""
    return max((entry_count - 1).bit_length(), 1)
