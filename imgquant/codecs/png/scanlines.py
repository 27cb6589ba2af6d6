"""Filter and deflate the rows of an indexed PNG."""

import math

import imagecodecs
import numpy as np

from imgquant.arrays import Array
from imgquant.core.effort import EncoderEffort
from imgquant.core.indexed_image import pack_indices
from imgquant.tiling import split_range

FILTER_NONE = 0
FILTER_UP = 2  # Suits gradients, because the palette is sorted by luminance.

MAX_TRIAL_PIXELS = 40_000
MAX_TRIAL_FRACTION = 0.25
MAX_UNSAMPLED_PIXELS = 4096  # An image up to this size is its own trial sample.
TRIAL_BAND_COUNT = 3
MIN_TRIAL_BAND_SPACING = 16  # Rows.
TRIAL_DEFLATE_LEVEL = 6

LARGE_IMAGE_PIXELS = 1_500_000  # Above this, `large_deflate_level` applies.
OPTIMAL_PARSE_LEVEL = 10  # From this level libdeflate's output is 5 to 9% smaller, and takes ten times as long.
OPTIMAL_PARSE_MAX_PIXELS = 360_000
OPTIMAL_PARSE_SIZES = range(8_000, 60_000)  # Bytes. A smaller stream gains too little, and a larger takes too long.
SCREENSHOT_PIXELS_PER_BYTE = 24  # Content that compresses this well gains from a longer match search,
SCREENSHOT_DEFLATE_LEVEL = 8  # at this level.


def select_row_layout(indices: Array, min_bit_depth: int, has_fixed_depth: bool) -> tuple[int, int]:
    """Return the bit depth and the row filter that compress a sample of the (height, width) indices best.

    At 8 bits a deflate match can start at any pixel, which can outweigh packing. `has_fixed_depth` rules that out.
    """
    layouts = [(min_bit_depth, FILTER_NONE), (min_bit_depth, FILTER_UP)]
    if min_bit_depth < 8 and not has_fixed_depth:
        layouts.append((8, FILTER_NONE))
    sample = _sample_row_bands(indices)

    def measure_size(layout: tuple[int, int]) -> int:
        return len(imagecodecs.deflate_encode(_build_scanlines(sample, *layout), level=TRIAL_DEFLATE_LEVEL))

    return min(layouts, key=measure_size)


def _sample_row_bands(indices: Array) -> Array:
    """Stack a few evenly spaced bands of consecutive rows."""
    max_fraction = MAX_TRIAL_FRACTION if indices.size > MAX_UNSAMPLED_PIXELS else 1
    fraction = min(MAX_TRIAL_PIXELS / indices.size, max_fraction)
    band_spacing = max(len(indices) // TRIAL_BAND_COUNT, MIN_TRIAL_BAND_SPACING)
    bands = []
    for rows in split_range(len(indices), band_spacing):
        row_count = math.ceil(fraction * (rows.stop - rows.start))
        bands.append(indices[rows][:row_count])
    return np.vstack(bands)[:, :MAX_TRIAL_PIXELS]


def compress_indices(
    indices: Array, bit_depth: int, row_filter: int, effort: EncoderEffort, total_pixels: int
) -> bytes:
    """Return the zlib stream of (height, width) indices. `total_pixels`, over all frames, limits the deflate level."""
    scanlines = _build_scanlines(indices, bit_depth, row_filter)
    level = effort.deflate_level if total_pixels <= LARGE_IMAGE_PIXELS else effort.large_deflate_level
    stream = imagecodecs.deflate_encode(scanlines, level=level)
    if effort.retries_deflate:
        if total_pixels <= OPTIMAL_PARSE_MAX_PIXELS and len(stream) in OPTIMAL_PARSE_SIZES:
            stream = imagecodecs.deflate_encode(scanlines, level=OPTIMAL_PARSE_LEVEL)
        elif len(stream) < indices.size // SCREENSHOT_PIXELS_PER_BYTE:
            stream = imagecodecs.deflate_encode(scanlines, level=SCREENSHOT_DEFLATE_LEVEL)
    return bytes(stream)


def _build_scanlines(indices: Array, bit_depth: int, row_filter: int) -> Array:
    """Return the packed and filtered rows, each preceded by its filter type."""
    packed_rows = pack_indices(indices, bit_depth)
    scanlines = np.empty((len(packed_rows), 1 + packed_rows.shape[1]), np.uint8)
    scanlines[:, 0] = row_filter
    scanlines[:, 1:] = packed_rows
    if row_filter == FILTER_UP:
        scanlines[1:, 1:] -= packed_rows[:-1]
    return scanlines
