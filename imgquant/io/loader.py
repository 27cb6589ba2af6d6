"""Load any source as an `Image`: oriented, color-managed, and within the pixel limit."""

import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import IO, Any, NamedTuple

import numpy as np
lazy import PIL.Image

from imgquant.arrays import Array
from imgquant.codecs.interface import DecodedImage, DecodeOptions, WindowReader
from imgquant.codecs.limits import check_animation_size, check_raster_size
from imgquant.codecs.registry import SIGNATURE_BYTES, detect_codec
from imgquant.core.image import MAX_PIXELS, Frame, Image, check_pixel_count
from imgquant.errors import InputError
from imgquant.io.decoding_errors import translate_decoding_errors
from imgquant.io.frames import ColorConversion, FrameConverter
from imgquant.io.metadata import resolve_metadata
from imgquant.io.orientation import TRANSPOSING_ORIENTATIONS
from imgquant.io.stored_samples import load_stored_samples
lazy from imgquant.io.array_source import decode_array
lazy from imgquant.io.axes import normalize_axes, rename_page_axes
lazy from imgquant.io.pillow_source import decode_pillow_image, read_unloaded_file
lazy from imgquant.io.profile_selection import plan_color_conversion

type Source = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | PIL.Image.Image | Array | Image

MAX_CACHED_PIXELS = 8_000_000  # An animation or a stack up to this size is decoded once and cached.


class _SourceFile(NamedTuple):
    """The file that an image was decoded from."""

    format: str | None
    data: bytes  # Empty if the decoder reads the file on demand.
    size: int | None


_NO_FILE = _SourceFile(format=None, data=b"", size=None)


def load_image(
    source: Source,
    max_pixels: int = MAX_PIXELS,
    *,
    measuring: bool = False,
    as_bands: bool = False,
    keep_gamut: bool = False,
    axes: str | None = None,
    windowed: bool = False,
) -> Image:
    """Load an image as a browser would display it.

    Parameters
    ----------
    source : path, bytes, binary file, Pillow image, ndarray or Image
        A file's format is detected from its content. An array has shape (height, width) or (height, width, bands) or,
        with `measuring`, (pages, height, width, bands). An `Image` is returned unchanged.
    max_pixels : int
        The limit on the number of pixels. `imgquant.codecs.limits` defines how frames and bands count.
    measuring : bool
        Load every page and band of a stack, keep the stored values, and honor nodata values.
    as_bands : bool
        Treat no band as color or alpha.
    keep_gamut : bool
        If the image has colors outside sRGB, load its pixels in a space that contains them, and set
        `Metadata.icc_profile`. That space is the file's own, unless it is unsuitable for 8 bits. Otherwise the pixels
        are sRGB.
    axes : str, optional
        With `measuring`, the dimensions of an array as letters from "TZYXC", such as "ZYX" or "CYX". For a file, its T
        and Z name the axes of the pages.
    windowed : bool
        With `measuring`, open a tiled or striped TIFF for `Image.read_window` without decoding it, under the limit
        `MAX_WINDOWED_PIXELS`. `max_pixels` then applies when whole frames are requested. Other sources are unaffected.

    Returns
    -------
    Image
        The oriented frames, the allowed metadata, and notes on how the source was read. The frames of a long animation
        or stack are decoded on each pass, so iterating over them can also raise InputError.

    Raises
    ------
    InputError
        If the source is unreadable, unsupported, damaged or larger than `max_pixels`.
    """
    if isinstance(source, Image):
        return source
    path = os.fspath(source) if isinstance(source, str | os.PathLike) else None
    options = DecodeOptions(
        max_pixels, measuring, as_bands, windowed=windowed, axes=None if axes is None else normalize_axes(axes)
    )
    with translate_decoding_errors(path):
        decoded, file = _decode_path(path, options) if path is not None else _decode_object(source, options)
        if options.axes and not isinstance(source, np.ndarray):
            decoded = rename_page_axes(decoded, options.axes)
        return _build_image(decoded, file, options, path, keep_gamut)


def _decode_path(path: str, options: DecodeOptions) -> tuple[DecodedImage, _SourceFile]:
    with open(path, "rb") as file:
        header = file.peek(SIGNATURE_BYTES)
        codec = detect_codec(header)
        if not (codec and codec.decode and codec.decodes_from_path and file.seekable()):
            return _decode_data(file.read(), options)
    decoded = codec.decode(header, options._replace(path=path))
    return decoded, _SourceFile(codec.name, b"", os.path.getsize(path))


def _decode_object(source: Any, options: DecodeOptions) -> tuple[DecodedImage, _SourceFile]:
    """Decode an array, a Pillow image, a binary file or bytes."""
    if isinstance(source, np.ndarray):
        return decode_array(source, options), _NO_FILE
    if "PIL.Image" in sys.modules and isinstance(source, PIL.Image.Image):  # The first test avoids importing Pillow.
        file_data = read_unloaded_file(source)
        if file_data:
            return _decode_data(file_data, options)
        return decode_pillow_image(source), _NO_FILE
    data = source.read() if hasattr(source, "read") else source
    if not isinstance(data, bytes | bytearray | memoryview):
        raise InputError(
            f"cannot read an image from {type(data).__name__}; "
            "pass a path, bytes, a binary file, a Pillow image or a NumPy array"
        )
    return _decode_data(bytes(data), options)


def _decode_data(data: bytes, options: DecodeOptions) -> tuple[DecodedImage, _SourceFile]:
    codec = detect_codec(data)
    if codec is None or codec.decode is None:
        cause = "not an image, or a damaged one" if data else "the file is empty"
        raise InputError(f"{cause}; use a JPEG, PNG, GIF, WebP, AVIF, TIFF, BMP, PNM or HEIC file")
    return codec.decode(data, options), _SourceFile(codec.name, data, len(data))


def _build_image(
    decoded: DecodedImage, file: _SourceFile, options: DecodeOptions, path: str | None, keep_gamut: bool
) -> Image:
    pixel_count = decoded.width * decoded.height * decoded.frame_count
    if pixel_count == 0:
        raise InputError(f"the image of size {decoded.width}x{decoded.height} has no pixels; use one of at least 1x1")
    if decoded.frame_count > 1 and not options.measuring:
        check_animation_size(decoded.width * decoded.height, decoded.frame_count, options.max_pixels)
    elif not decoded.window_reader:
        check_pixel_count(pixel_count, options.max_pixels)
    orientation, metadata = resolve_metadata(decoded)
    load_samples = partial(load_stored_samples, _build_decoder(decoded, file, options), path)
    is_cached = not decoded.window_reader and (decoded.frame_count == 1 or pixel_count <= MAX_CACHED_PIXELS)
    conversion = ColorConversion()
    if decoded.icc_profile:
        decoded, conversion = plan_color_conversion(decoded, options, keep_gamut=keep_gamut, is_cached=is_cached)
        metadata = replace(metadata, icc_profile=conversion.icc_profile)
    converter = FrameConverter(decoded, orientation, conversion, path)
    is_transposed = orientation in TRANSPOSING_ORIENTATIONS
    image = Image(
        width=decoded.height if is_transposed else decoded.width,
        height=decoded.width if is_transposed else decoded.height,
        iterate_frames=converter.load_frames().__iter__ if is_cached else converter.stream_frames,
        frame_count=decoded.frame_count,
        metadata=metadata,
        kind=decoded.kind,
        is_grayscale=decoded.is_grayscale,
        is_lossy=decoded.is_lossy,
        format=file.format,
        data=file.data,
        file_size=file.size,
        extra_content=decoded.extra_content,
        load_indexed=converter.load_indexed if decoded.load_indexed else None,
        load_stored_samples=load_samples,
        has_converted_colors=decoded.is_converted or conversion.convert_pixels is not None,
        notes=decoded.notes,
    )
    return _attach_window_reader(image, decoded.window_reader, converter, options) if decoded.window_reader else image


def _attach_window_reader(
    image: Image, reader: WindowReader, converter: FrameConverter, options: DecodeOptions
) -> Image:
    """Return the image with access to windows, and with the ordinary size limit deferred to its whole frames."""
    read_window = partial(converter.read_window, reader)

    def iterate_frames() -> Iterator[Frame]:
        band_count = read_window(0, slice(0, 1), slice(0, 1)).values.shape[2]
        check_raster_size(image.pixel_count, band_count, options.max_pixels)
        return image.iterate_frames()

    return replace(image, iterate_frames=iterate_frames, decode_window=read_window, block_shape=reader.block_shape)


def _build_decoder(decoded: DecodedImage, file: _SourceFile, options: DecodeOptions) -> Callable[[], DecodedImage]:
    """Return a function that yields `decoded` again. It parses the file if possible, so no pixels are retained."""
    if file.data:
        return lambda: _decode_data(file.data, options)[0]
    return lambda: decoded
