"""Applying a function to the pixels of every frame of an image."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from imgquant.arrays import Array, fill_by_strips
from imgquant.core.image import Frame, Image

type PixelTransform = Callable[[Array], Array]  # Maps (h, w) packed pixels to packed pixels.

MAX_CACHED_PIXELS = 8_000_000  # A larger animation is transformed again on each pass, to bound memory.


def map_frames(image: Image, transform: PixelTransform, output_size: tuple[int, int] | None = None) -> Image:
    """Return an image whose frames are `transform(pixels)`. Pass (width, height) if the transform changes the size."""

    def iterate_frames() -> Iterator[Frame]:
        for frame in image.iterate_frames():
            yield Frame.from_pixels(transform(frame.pixels), frame.duration)

    width, height = output_size or (image.width, image.height)
    result = replace(
        image, width=width, height=height, load_indexed=None, load_stored_samples=None, iterate_frames=iterate_frames
    )
    if result.frame_count > 1 and result.pixel_count > MAX_CACHED_PIXELS:
        return result
    cached_frames = list(iterate_frames())
    return replace(result, iterate_frames=lambda: iter(cached_frames))


def map_pixels(image: Image, transform: PixelTransform) -> Image:
    """Apply an elementwise `transform` to every frame, by strips of rows so that its temporary arrays stay small."""

    def transform_frame(pixels: Array) -> Array:
        return fill_by_strips(np.empty_like(pixels), lambda rows: transform(pixels[rows]))

    return map_frames(image, transform_frame)
