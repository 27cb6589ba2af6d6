"""Convert decoded frames to oriented, color-managed frames with validity masks."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from imgquant.arrays import Array, fill_by_strips
from imgquant.codecs.interface import DecodedFrame, DecodedImage, WindowReader
from imgquant.codecs.samples import RGB_MASK, convert_to_pixels
from imgquant.core.image import Frame
from imgquant.io.conversion import zero_transparent_pixels
from imgquant.io.decoding_errors import translate_decoding_errors
from imgquant.io.orientation import IDENTITY_ORIENTATION, apply_orientation
lazy from imgquant.codecs.icc import PixelConverter


class ColorConversion(NamedTuple):
    """The conversion from the stored color space to that of the loaded image. The default converts nothing."""

    icc_profile: bytes | None = None  # Of the result; None is sRGB.
    convert_pixels: PixelConverter | None = None  # Converts packed pixels in place.
    render_deep_samples: Callable[[Array], Array] | None = None  # Converts samples before they are rounded to 8 bits.


class FrameConverter:
    """Applies an orientation and a color transform to the frames of one decoded image.

    Parameters
    ----------
    decoded : DecodedImage
        The frames, and the meaning of their samples.
    orientation : int
        The EXIF orientation to apply.
    conversion : ColorConversion
        The color transform to apply.
    path : str or None
        The prefix of errors that occur after `load_image` has returned.
    """

    def __init__(self, decoded: DecodedImage, orientation: int, conversion: ColorConversion, path: str | None) -> None:
        self._decoded = decoded
        self._orientation = orientation
        self._conversion = conversion
        self._path = path

    def load_frames(self) -> list[Frame]:
        """Decode and convert all frames now."""
        return list(map(self._convert_frame, self._decoded.iterate_frames()))

    def stream_frames(self) -> Iterator[Frame]:
        """Decode and convert one frame at a time."""
        with translate_decoding_errors(self._path):
            yield from map(self._convert_frame, self._decoded.iterate_frames())

    def read_window(self, reader: WindowReader, page: int, rows: slice, columns: slice) -> Frame:
        """Decode and convert a part of a page."""
        with translate_decoding_errors(self._path):
            return self._convert_frame(reader.read_window(page, rows, columns))

    def load_indexed(self) -> tuple[Array, Array] | None:
        """Return oriented (frames, height, width) indices and the packed color table, if the file has them."""
        with translate_decoding_errors(self._path):
            indexed = self._decoded.load_indexed() if self._decoded.load_indexed else None
        if indexed is None:
            return None
        indices, colors = indexed
        if self._conversion.convert_pixels:
            colors = self._conversion.convert_pixels(colors[None])[0]
        if self._orientation != IDENTITY_ORIENTATION:
            indices = np.stack([apply_orientation(frame, self._orientation) for frame in indices])
        return indices, colors

    def _convert_frame(self, frame: DecodedFrame) -> Frame:
        samples, is_valid = frame.samples, frame.is_valid
        if is_valid is None:
            samples, is_valid = _split_validity_mask(samples, self._decoded.nodata)
        if is_valid is not None:
            is_valid = apply_orientation(is_valid, self._orientation)
        if self._decoded.kind != "display":
            return self._build_value_frame(apply_orientation(samples, self._orientation), is_valid)
        pixels = apply_orientation(self._render_pixels(samples), self._orientation)
        if is_valid is not None:
            pixels = pixels * is_valid  # Invalid pixels become transparent.
        return Frame.from_pixels(pixels, frame.duration)

    def _build_value_frame(self, samples: Array, is_valid: Array | None) -> Frame:
        """Return a frame that keeps its stored values, and renders pixels only if they are requested."""
        values = samples
        if self._decoded.has_alpha:
            values = samples[..., :-1]
            is_visible = samples[..., -1] > 0
            is_valid = is_visible if is_valid is None else is_valid & is_visible
        return Frame(values, is_valid, partial(self._render_deferred_pixels, samples))

    def _render_deferred_pixels(self, samples: Array) -> Array:
        with translate_decoding_errors(self._path):
            return self._render_pixels(samples)

    def _render_pixels(self, samples: Array) -> Array:
        """Return packed pixels that are 0 wherever alpha is 0."""
        if self._conversion.render_deep_samples:
            return zero_transparent_pixels(self._conversion.render_deep_samples(samples))
        pixels = convert_to_pixels(samples, self._decoded.white_level)
        if self._decoded.is_white_zero:
            pixels = pixels ^ np.uint32(RGB_MASK)
        if self._conversion.convert_pixels:
            pixels = self._conversion.convert_pixels(pixels)
        return zero_transparent_pixels(pixels)


def _split_validity_mask(samples: Array, nodata: float | None) -> tuple[Array, Array | None]:
    """Return the samples as a plain array, and the (height, width) mask of pixels with data; None if all have."""
    if type(samples) is not np.ndarray:  # A masked array. Testing for its class would import `numpy.ma`.
        return np.ma.getdata(samples), np.asarray(~np.ma.getmaskarray(samples).any(axis=2))
    if nodata is None:
        return samples, None
    # At 8 bits a single band often equals the nodata value by chance, so a pixel is missing only if all bands do.
    combine_bands = np.any if samples.itemsize == 1 else np.all

    def compute_strip_mask(rows: slice) -> Array:
        return combine_bands([samples[rows, :, band] != nodata for band in range(samples.shape[2])], axis=0)

    return samples, fill_by_strips(np.empty(samples.shape[:2], bool), compute_strip_mask)
