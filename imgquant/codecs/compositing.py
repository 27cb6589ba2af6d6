"""Composite the subframes of a GIF or APNG onto a canvas, as a browser does."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
lazy import PIL.Image

from imgquant._kernels import pixels as kernel
from imgquant.arrays import STRIP_PIXELS, Array
from imgquant.codecs.interface import DecodedFrame
from imgquant.color import MIN_VISIBLE, OPAQUE, pack_rgba, unpack_rgba
from imgquant.tiling import split_rows

# What happens to a subframe's region before the next one is drawn: nothing, transparency, or its previous content.
type DisposalMethod = Literal["none", "background", "previous"]


class Subframe(NamedTuple):
    """The rectangle that one frame draws on the canvas."""

    pixels: Array  # (height, width) packed pixels, or indices into `color_table`.
    left: int
    top: int
    duration: float  # Milliseconds.
    is_blended: bool  # Composited over the canvas; otherwise it replaces its region.
    disposal_method: DisposalMethod
    color_table: Array | None = None  # (256,) packed pixels, each opaque or 0.


def composite_frames(
    width: int, height: int, subframes: Iterator[Subframe], frame_count: int
) -> Iterator[DecodedFrame]:
    """Yield the RGBA canvas of `width` by `height` pixels after each of `frame_count` subframes is drawn."""
    canvas = np.zeros((height, width), np.uint32)
    for frame_index in range(frame_count):
        is_last = frame_index == frame_count - 1
        subframe = next(subframes)
        duration = subframe.duration
        disposal_method = subframe.disposal_method
        row_count, column_count = subframe.pixels.shape
        region = canvas[subframe.top : subframe.top + row_count, subframe.left : subframe.left + column_count]
        disposed_pixels = region.copy() if disposal_method == "previous" and not is_last else 0
        _draw_subframe(subframe, region)
        del subframe  # Free its pixels before the next subframe is decoded.
        if is_last:
            yield DecodedFrame(unpack_rgba(canvas), duration)
            return
        yield DecodedFrame(unpack_rgba(canvas.copy()), duration)
        if disposal_method != "none":
            region[:] = disposed_pixels


def _draw_subframe(subframe: Subframe, region: Array) -> None:
    """Draw a subframe on its region of the canvas, in place and by strips."""
    if not region.size:
        return
    for rows in split_rows(region.shape, STRIP_PIXELS):
        source = subframe.pixels[rows, : region.shape[1]]
        if subframe.color_table is not None:
            kernel.draw_indices(source, subframe.color_table, region[rows])
        elif subframe.is_blended:
            _blend_pixels(source, region[rows])
        else:
            region[rows] = source


def _blend_pixels(source: Array, destination: Array) -> None:
    """Composite packed `source` pixels over `destination`, in place."""
    is_visible = source >= MIN_VISIBLE
    if not (is_visible & (source < OPAQUE)).any():
        np.copyto(destination, source, where=is_visible)
        return
    background = PIL.Image.fromarray(unpack_rgba(destination))
    foreground = PIL.Image.fromarray(unpack_rgba(source))
    destination[:] = pack_rgba(np.asarray(PIL.Image.alpha_composite(background, foreground)))
