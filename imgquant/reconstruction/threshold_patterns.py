"""The threshold patterns of ordered and blue-noise dithering.

The blue noise repeatedly fills the largest void, after Ulichney, "The void-and-cluster method", 1993.
"""

from functools import cache

import numpy as np

from imgquant.arrays import Array

PATTERN_SIZE = 64  # Equal to the constant in _kernels/dither.pyx.
BAYER_SIZE = 16  # 256 thresholds, one for each 8-bit level.

# The energy that a filled cell adds around it. Integers make the pattern the same on every machine.
GAUSSIAN_SIGMA = 1.5
GAUSSIAN_AMPLITUDE = 1e6
TAIL_AMPLITUDE = 3e4  # An inverse-square tail separates the first points, between which the Gaussian rounds to 0.
FILLED_ENERGY = 1 << 29  # Larger than any sum of the other terms, so that no cell is filled twice.
HASH_MULTIPLIER = 2654435761  # About 2**32 divided by the golden ratio.


@cache
def build_bayer_pattern() -> Array:
    """Return the Bayer matrix tiled to (64, 64), as float32 thresholds between 0 and 1."""
    ranks = np.zeros((1, 1))
    while len(ranks) < BAYER_SIZE:
        ranks = np.block([[4 * ranks, 4 * ranks + 2], [4 * ranks + 3, 4 * ranks + 1]])
    thresholds = (ranks + 0.5) / ranks.size
    repeat_count = PATTERN_SIZE // BAYER_SIZE
    return np.tile(thresholds, (repeat_count, repeat_count)).astype(np.float32)


@cache
def build_blue_noise_pattern() -> Array:
    """Return a (64, 64) tileable blue-noise pattern, as float32 thresholds between 0 and 1."""
    tiled_kernel = np.tile(_build_energy_kernel(), (2, 2))  # Each cyclic shift of the kernel is a slice of this.
    energy = _build_tie_breaking_noise()
    ranks = np.empty((PATTERN_SIZE, PATTERN_SIZE), np.float32)
    for rank in range(ranks.size):
        y, x = divmod(int(energy.argmin()), PATTERN_SIZE)
        ranks[y, x] = rank
        energy += tiled_kernel[PATTERN_SIZE - y : 2 * PATTERN_SIZE - y, PATTERN_SIZE - x : 2 * PATTERN_SIZE - x]
    return (ranks + np.float32(0.5)) / np.float32(ranks.size)


def _build_energy_kernel() -> Array:
    """Return the (64, 64) int32 energy that filling the cell (0, 0) adds to each cell of a torus."""
    offsets = np.arange(PATTERN_SIZE)
    squared_offsets = np.minimum(offsets, PATTERN_SIZE - offsets) ** 2
    squared_distances = squared_offsets[:, None] + squared_offsets
    gaussian = GAUSSIAN_AMPLITUDE * np.exp(-squared_distances / (2 * GAUSSIAN_SIGMA**2))
    tail = TAIL_AMPLITUDE / (1 + squared_distances)
    kernel = (gaussian + tail).astype(np.int32)
    kernel[0, 0] = FILLED_ENERGY
    return kernel


def _build_tie_breaking_noise() -> Array:
    """Return an 11-bit hash of each cell's position as (64, 64) int32. Without it, the points form a lattice."""
    positions = np.arange(PATTERN_SIZE * PATTERN_SIZE, dtype=np.uint32)
    hashes = positions * positions * np.uint32(HASH_MULTIPLIER) * (positions + 7)
    return (hashes >> 21).astype(np.int32).reshape(PATTERN_SIZE, PATTERN_SIZE)
