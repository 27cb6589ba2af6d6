"""The histogram that `compute_histogram` gives for a whole page, from one window at a time."""

import numpy as np

from imgquant._kernels import counting as kernel
from imgquant.arrays import Array
from imgquant.core.effort import DEFAULT_EFFORT
from imgquant.core.image import Image
from imgquant.features.histogram import (
    COUNT_ROWS,
    Histogram,
    add_required_colors,
    choose_sampling_step,
    find_distinct_colors,
)
from imgquant.features.sampling import Positions
from imgquant.segmentation.tiled.windows import iterate_position_windows
from imgquant.tiling import ceil_divide

# The linear congruential generator with which `kernel.sample_pixels` jitters its positions.
GENERATOR_MULTIPLIER = 1664525
GENERATOR_INCREMENT = 1013904223


def compute_tiled_histogram(image: Image) -> Histogram:
    """Return the color histogram of a one-page image."""
    step = choose_sampling_step(image.pixel_count, DEFAULT_EFFORT.histogram_samples)
    positions = _list_sample_positions(image.height, image.width, step)
    patches = np.empty((2, len(positions[0]), 2), np.uint32)
    distinct_colors = np.empty(0, np.uint32)
    extreme_colors = []
    for indices, frame, (rows, columns) in iterate_position_windows(image, positions, 1, "sampling"):
        pixels = frame.pixels
        patch_rows = _add_neighbors(rows, pixels.shape[0]).T[..., None]
        patches[:, indices] = pixels[patch_rows, _add_neighbors(columns, pixels.shape[1])]
        distinct_colors = find_distinct_colors(np.append(distinct_colors, find_distinct_colors(pixels)))
        extreme_colors += [pixels.min(), pixels.max()]

    histogram = _count_patches(patches, image.pixel_count)
    return histogram if step == 1 else add_required_colors(histogram, np.append(distinct_colors, extreme_colors)[None])


def _list_sample_positions(height: int, width: int, step: int) -> Positions:
    """Return the pixel that `kernel.sample_pixels` selects in each `step` x `step` cell."""
    cell_rows, cell_columns = np.indices((ceil_divide(height, step), ceil_divide(width, step))).reshape(2, -1)
    powers = np.cumulative_prod(np.full(len(cell_rows), GENERATOR_MULTIPLIER), dtype=np.uint32, include_initial=True)
    states = (powers[1:] + np.cumsum(powers[:-1], dtype=np.uint32) * np.uint32(GENERATOR_INCREMENT)).astype(np.int64)
    rows = cell_rows * step + ((states >> 24) * step >> 8)
    columns = cell_columns * step + ((states >> 16 & 255) * step >> 8)
    return np.minimum(rows, height - 1), np.minimum(columns, width - 1)


def _add_neighbors(coordinates: Array, size: int) -> Array:
    """Return (n, 2) pairs of each coordinate and the next one or, at the end of the axis, the previous one."""
    return np.column_stack([coordinates, np.where(coordinates + 1 < size, coordinates + 1, max(size - 2, 0))])


def _count_patches(patches: Array, pixel_count: int) -> Histogram:
    """Count the first pixel of each of the (2, n, 2) patches, which together represent `pixel_count` pixels."""
    mosaic = patches.reshape(2, -1)
    codes = np.empty((1, mosaic.shape[1]), np.uint64)
    kernel.sample_pixels(mosaic, 1, codes)
    samples = np.sort(codes[0, ::2])
    keys = np.empty(len(samples), np.uint32)
    counts = np.empty((COUNT_ROWS, len(samples)), np.float32)
    color_count = kernel.count_samples(samples, pixel_count / len(samples), keys, counts)
    return Histogram(keys[:color_count], counts[:, :color_count])
