"""The choice between segmenting a raster in memory and by tiles."""

import os
from dataclasses import replace

from imgquant.codecs.registry import SIGNATURE_BYTES, detect_codec
from imgquant.core.image import Image
from imgquant.errors import InputError
from imgquant.io.decoding_errors import translate_decoding_errors
from imgquant.io.loader import Source
from imgquant.segmentation.options import SegmentOptions
lazy from imgquant.codecs.tiff.header import PageSize, read_page_size

MAX_IN_MEMORY_BYTES = 450_000_000  # The memory target, 600 MB, without the interpreter and the libraries.
CLASS_BYTES_PER_PIXEL = 20
OBJECT_BYTES_PER_PIXEL = 48  # The peak of the object detector, which is the highest of any stage.
STORED_VALUE_COPIES = 3


class TilingError(InputError):
    """The result cannot be computed by tiles. The message is the cause and its fix."""


def requires_tiles(source: Source, options: SegmentOptions) -> bool:
    """Return whether `source` is a TIFF with a page that would exceed the memory target if it were decoded whole."""
    size = _read_size(os.fspath(source) if isinstance(source, os.PathLike) else source)
    if size is None:
        return False
    bytes_per_pixel = OBJECT_BYTES_PER_PIXEL if options.requests_objects else CLASS_BYTES_PER_PIXEL
    return max(bytes_per_pixel * size.pixel_count, STORED_VALUE_COPIES * size.byte_count) > MAX_IN_MEMORY_BYTES


def find_unsupported_option(image: Image, options: SegmentOptions) -> str | None:
    """Return the cause and the fix if `options` need all of `image` at once, whatever classes are fitted."""
    causes = (
        (image.frame_count > 1, f"it has {image.frame_count} pages; save each page as a file"),
        (options.regions is not None, f"regions={options.regions!r} needs the whole image; use -k"),
        (options.spatial, f"spatial={options.spatial} needs the whole image; use --smooth"),
        (options.scribbles, "--teach needs the whole image; teach on a crop, and apply its classes with --palette"),
        (
            options.split and options.uses_marker_watershed,
            "--split with classes of palette JSON 1 or 2 needs the whole image; give --diameter",
        ),
    )
    return next((cause for applies, cause in causes if applies), None)


def check_fits_in_memory(image: Image, max_pixels: int, cause: str) -> None:
    """Raise InputError with `cause`, the reason for which tiles do not apply, if `image` is over `max_pixels`."""
    if image.pixel_count > max_pixels:
        raise InputError(
            f"{image.pixel_count:,} pixels is over the limit of {max_pixels:,}, and tiles do not apply: {cause}, "
            "or raise --max-pixels"
        )


def load_whole_image(image: Image, max_pixels: int, cause: str) -> Image:
    """Return a windowed `image` as one in memory, or raise the error of `check_fits_in_memory`."""
    check_fits_in_memory(image, max_pixels, cause)
    if image.frame_count > 1:  # A stack is decoded again on each pass.
        return replace(image, decode_window=None)
    return replace(image, iterate_frames=list(image.iterate_frames()).__iter__, decode_window=None)


def _read_size(source: Source) -> PageSize | None:
    """Return None unless `source` is a regular file, or a file's content, that is decoded on demand."""
    if not (isinstance(source, bytes) or (isinstance(source, str) and os.path.isfile(source))):
        return None
    try:
        with translate_decoding_errors(None):
            codec = detect_codec(source if isinstance(source, bytes) else _read_signature(source))
            return read_page_size(source) if codec and codec.decodes_from_path else None
    except InputError:  # The loader reports it, or reads the file in another way.
        return None


def _read_signature(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(SIGNATURE_BYTES)
