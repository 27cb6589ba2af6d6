"""Outputs of a raster that is read by windows: tiled TIFFs, whole arrays and reduced images."""

import mmap
import tempfile
from collections.abc import Callable

import numpy as np

from imgquant.arrays import Array, Box
from imgquant.codecs.tiff import write_tiled_tiff
from imgquant.codecs.tiff.encoder import TILE_SHAPE
from imgquant.core.image import Frame, Image
from imgquant.errors import OutputError
from imgquant.features.extractor import FeatureExtractor
from imgquant.segmentation.rendering import render_frame
from imgquant.segmentation.tiled.grid import TileGrid, select_grid
from imgquant.segmentation.tiled.progress import track_tiles
from imgquant.segmentation.tiled.store import translate_storage_errors
from imgquant.segmentation.tiled.windows import FIRST_PIXEL
from imgquant.tiling import ceil_divide

MAX_REDUCED_SIDE = 2048
DISPLAYED_BAND_COUNT = 3
STRIP_TILE_COUNT = 16  # The tiles of a TIFF are small, so they are rendered and counted in groups of this many.

type WindowRenderer = Callable[[Box], Array]  # Returns (height, width[, channels]) samples.


def encode_tiled_tiff(image: Image, render_window: WindowRenderer) -> memoryview:
    """Write a TIFF of the size and scale of `image` to a temporary file, and return a memory map of that."""
    tile_height, tile_width = TILE_SHAPE
    strips = TileGrid((image.height, image.width), (tile_height, tile_width * STRIP_TILE_COUNT))
    tiles = (
        strip[:, left : left + tile_width]
        for strip in map(render_window, track_tiles("writing", strips.list_boxes()))
        for left in range(0, strip.shape[1], tile_width)
    )
    pixel = render_window(FIRST_PIXEL)
    with translate_storage_errors(), tempfile.NamedTemporaryFile() as file:
        write_tiled_tiff(file.file, tiles, (1, *strips.shape, *pixel.shape[2:]), pixel.dtype, image.metadata)
        file.flush()
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def assemble_array(image: Image, render_window: WindowRenderer, step: int = 1) -> Array:
    """Return every `step`-th row and column of the samples that `render_window` gives for `image`."""
    pixel = render_window(FIRST_PIXEL)
    array = np.empty((ceil_divide(image.height, step), ceil_divide(image.width, step), *pixel.shape[2:]), pixel.dtype)
    for box in track_tiles("rendering", select_grid(image).list_boxes()):
        rows, columns = (slice(ceil_divide(span.start, step), ceil_divide(span.stop, step)) for span in box)
        array[rows, columns] = render_window(box)[-box[0].start % step :: step, -box[1].start % step :: step]
    return array


def assemble_whole_array(image: Image, render_window: WindowRenderer, max_pixels: int, name: str) -> Array:
    """Return the array called `name` at full size, or raise OutputError if `image` is over `max_pixels`."""
    check_array_size(image.pixel_count, max_pixels, name, "save a .tif file")
    return assemble_array(image, render_window)


def check_png_size(image: Image, max_pixels: int) -> None:
    """Raise OutputError if `image` is over `max_pixels`, because a PNG is encoded from one array."""
    check_array_size(image.pixel_count, max_pixels, "a PNG", "write a .tif file")


def check_array_size(pixel_count: int, max_pixels: int, purpose: str, fix: str) -> None:
    """Raise OutputError if the array that `purpose` needs is over `max_pixels`."""
    if pixel_count > max_pixels:
        raise OutputError(
            f"{purpose} needs {pixel_count:,} pixels in memory, which is over the limit of {max_pixels:,}; "
            f"{fix}, or raise --max-pixels"
        )


def compute_reduction_step(image: Image) -> int:
    """Return the smallest step with which neither side of `image` exceeds `MAX_REDUCED_SIDE`."""
    return ceil_divide(max(image.width, image.height), MAX_REDUCED_SIDE)


def render_reduced_input(image: Image, extractor: FeatureExtractor) -> Array:
    """Return the result of `render_frame` for a subsample of `image`."""
    step = compute_reduction_step(image)
    if not extractor.uses_bands:
        return assemble_array(image, lambda box: image.read_window(0, *box).pixels, step)
    band_indices = np.subtract(extractor.bands[:DISPLAYED_BAND_COUNT], 1)

    def read_displayed_bands(box: Box) -> Array:
        frame = image.read_window(0, *box)
        values = frame.values[..., band_indices].astype(np.float32)
        valid = extractor.compute_valid_mask(frame)
        return values if valid is None else np.where(valid[..., None], values, np.nan)

    values = assemble_array(image, read_displayed_bands, step)
    frame = Frame(values, None, lambda: np.zeros(values.shape[:2], np.uint32))
    return render_frame(frame, extractor._replace(bands=tuple(range(1, len(band_indices) + 1))))
