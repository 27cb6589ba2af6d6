"""Deterministic importance sampling of the tiles at the fine scales of a multiscale metric.

A tile is selected with a probability proportional to its root mean squared error, so that local damage is
examined, and its weight is the inverse of that probability, so that weighted sums are unbiased.

References
----------
Horvitz and Thompson, "A generalization of sampling without replacement from a finite universe", 1952.
Madow, "On the theory of systematic sampling, II", 1949.
"""

import numpy as np

from imgquant._kernels import similarity as kernel
from imgquant.arrays import Array
from imgquant.metrics.psnr import CHUNK_PIXELS
from imgquant.parallel import thread_map
from imgquant.tiling import ceil_divide, split_rows

MIN_SAMPLE_SIZE = 32  # Tiles at each scale. The error of a score falls with the square root of this.
TILES_PER_SAMPLE = 32  # A large image has a larger sample, since it costs little beside downsampling.


def sample_fine_tiles(original: Array, result: Array, tile_shape: tuple[int, int]) -> Array:
    """Select tiles at full resolution and at half resolution.

    Parameters
    ----------
    original, result : ndarray of shape (h, w), uint32
        Contiguous packed pixels.
    tile_shape : (int, int)
        The height and width of a tile, in the pixels of its own scale.

    Returns
    -------
    ndarray of float64
        The weight of each tile of the first scale and then of the second, in row-major order; 0 if not selected.
    """
    errors = _sum_tile_errors(original, result, tile_shape)
    sample_size = max(errors.size // TILES_PER_SAMPLE, MIN_SAMPLE_SIZE)
    scales = (errors, _sum_quadrants(errors))
    return np.concatenate([sample_by_importance(np.sqrt(scale.ravel()), sample_size) for scale in scales])


def sample_by_importance(importances: Array, sample_size: int) -> Array:
    """Select `sample_size` of (n,) non-negative `importances`, and return their inverse probabilities, else 0."""
    if np.count_nonzero(importances) <= sample_size:
        return np.ones(len(importances))
    order = np.argsort(importances, kind="stable")
    sorted_importances = importances[order]
    # If the j largest are selected with certainty, the others share the remaining draws at this interval.
    # The smallest interval is the one for which exactly those j reach a probability of 1.
    remaining_totals = np.cumsum(sorted_importances)[-sample_size:]
    interval = np.min(remaining_totals / np.arange(1, sample_size + 1))
    probabilities = np.minimum(sorted_importances / interval, 1)
    # Systematic sampling in sorted order stratifies the sample by importance.
    is_selected = np.diff(np.floor(np.cumsum(probabilities) + 0.5), prepend=0) > 0
    weights = np.zeros(len(importances))
    weights[order[is_selected]] = 1 / probabilities[is_selected]
    return weights


def _sum_tile_errors(original: Array, result: Array, tile_shape: tuple[int, int]) -> Array:
    """Return the (rows, columns) squared errors of the tiles."""
    height, width = original.shape
    tile_height, tile_width = tile_shape
    row_count = ceil_divide(height, tile_height)

    def sum_strip_errors(tile_rows: slice) -> list[Array]:
        starts = range(0, height, tile_height)[tile_rows]
        return [
            kernel.sum_tile_errors(original[y : y + tile_height], result[y : y + tile_height], tile_width)
            for y in starts
        ]

    return np.concatenate(thread_map(sum_strip_errors, split_rows((row_count, tile_height * width), CHUNK_PIXELS)))


def _sum_quadrants(errors: Array) -> Array:
    """Sum each 2x2 cell of `errors`, which is one tile of the next scale."""
    row_sums = np.add.reduceat(errors, np.arange(0, errors.shape[0], 2), axis=0)
    return np.add.reduceat(row_sums, np.arange(0, errors.shape[1], 2), axis=1)
