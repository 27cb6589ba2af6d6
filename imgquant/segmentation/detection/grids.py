"""Subsampled grids, on which wide filters are cheap."""

import numpy as np
lazy from scipy import ndimage

from imgquant.arrays import Array

MEDIAN_SIZE = 13  # The most samples that a median filter takes on an axis, which bounds its cost.


def subsample_grid(values: Array, steps: Array) -> Array:
    """Return a view of every `steps[axis]`th value on each axis."""
    return values[tuple(slice(None, None, step) for step in steps)]


def upsample_grid(grid: Array, steps: Array, shape: tuple[int, ...]) -> Array:
    """Invert `subsample_grid` by linear interpolation."""
    for axis in reversed(np.flatnonzero(steps > 1)):
        indices, remainders = np.divmod(np.arange(shape[axis]), steps[axis])
        fractions = (remainders / steps[axis]).astype(np.float32).reshape(-1, *[1] * (grid.ndim - axis - 1))
        slopes = np.diff(grid, axis=axis, append=grid.take([-1], axis))
        grid = grid.take(indices, axis) + fractions * slopes.take(indices, axis)
    return grid


def compute_window(width: float, spacing: Array) -> tuple[int, ...]:
    """Return the odd number of samples that is nearest to `width` on each axis."""
    return tuple(2 * int(width / size / 2) + 1 for size in spacing)


def compute_median_steps(width: float, spacing: Array, base_steps: Array) -> Array:
    """Return the smallest multiples of `base_steps` at which `width` has at most `MEDIAN_SIZE` samples."""
    return np.ceil(width / spacing / base_steps / MEDIAN_SIZE).astype(np.intp) * base_steps


def compute_median_background(values: Array, width: float, spacing: Array, base_steps: Array) -> Array:
    """Return the median in a window of `width`, interpolated from the grid of `compute_median_steps`."""
    steps = compute_median_steps(width, spacing, base_steps)
    window = compute_window(width, spacing * steps)
    medians = ndimage.median_filter(subsample_grid(values, steps), window)
    # Windows are shifted to lie inside the image, because reflection would make an object in a corner the majority.
    for axis, size in enumerate(medians.shape):
        radius = min(window[axis], size - 1) // 2
        medians = medians.take(np.arange(size).clip(radius, size - 1 - radius), axis)
    return upsample_grid(medians, steps, values.shape)
