"""Padding, impulse removal, and equivalents of two `scipy.ndimage` functions that are several times faster."""

import math
from functools import lru_cache

import numpy as np

from imgquant._kernels import separable as kernel
from imgquant._kernels.impulses import clamp_impulses
from imgquant.arrays import Array

GAUSSIAN_TRUNCATE = 2.5  # Kernel radius, in sigmas.
IMPULSE_EXCESS = 6.0  # An impulse differs from its neighbors by this multiple of the ordinary differences,
IMPULSE_SPREAD = 3.0  # and by this multiple of their spread. A Gaussian spot with a sigma over 0.7 pixels does not.


def compute_strides(shape: tuple[int, ...]) -> Array:
    """Return the difference in flat index between neighbors on each axis of a C-ordered array of `shape`."""
    return np.array([math.prod(shape[axis + 1 :]) for axis in range(len(shape))], np.intp)


def add_border(values: Array, border_value: int = 0) -> Array:
    """Pad every axis by one pixel of `border_value`; several times faster than `numpy.pad` on a small image."""
    padded = np.full([size + 2 for size in values.shape], border_value, values.dtype)
    remove_border(padded)[...] = values
    return padded


def remove_border(values: Array) -> Array:
    """Return a view without the padding of `add_border`."""
    return values[(slice(1, -1),) * values.ndim]


def smooth_gaussian(values: Array, sigma: Array | float) -> Array:
    """Apply a Gaussian filter with reflected borders.

    Parameters
    ----------
    values : ndarray of float32
    sigma : float or ndarray of shape (values.ndim,)
        In pixels.

    Returns
    -------
    ndarray of float32
    """
    values = np.ascontiguousarray(values, np.float32)
    for axis, axis_sigma in enumerate(np.full(values.ndim, sigma).tolist()):
        weights = _compute_weights(axis_sigma)
        if len(weights) > 1:
            result = np.empty_like(values)
            kernel.convolve_axis(_isolate_axis(values, axis), weights, _isolate_axis(result, axis))
            values = result
    return values


def remove_impulses(values: Array, scale: float) -> Array:
    """Replace hot and dead pixels, single or in pairs, by the value of a neighbor on the last two axes.

    Parameters
    ----------
    values : ndarray of float32
    scale : float
        The size of ordinary differences between pixels, such as the standard deviation of the noise.

    Returns
    -------
    ndarray of float32
    """
    planes = np.ascontiguousarray(values, np.float32).reshape(-1, *values.shape[-2:])
    result = np.empty_like(planes)
    clamp_impulses(planes, IMPULSE_EXCESS * scale, IMPULSE_SPREAD, result)
    return result.reshape(values.shape)


def compute_distance(mask: Array, spacing: Array) -> Array:
    """Compute the exact Euclidean distance transform.

    Parameters
    ----------
    mask : ndarray of bool
        It must be False on its whole border.
    spacing : ndarray of shape (mask.ndim,)

    Returns
    -------
    ndarray of float32
        The distance from each pixel to the nearest False pixel.
    """
    distances = np.empty(mask.shape, np.float32)
    rows = np.ascontiguousarray(mask).reshape(len(mask), -1).view(np.uint8)
    kernel.sweep_distances(rows, spacing[0], distances.reshape(rows.shape))
    squares = np.square(distances, out=distances)
    for axis in range(1, mask.ndim):
        kernel.extend_distances(spacing[axis], np.empty((3, mask.shape[axis])), _isolate_axis(squares, axis))
    return np.sqrt(squares, out=squares)


@lru_cache
def _compute_weights(sigma: float) -> Array:
    """Return a normalized Gaussian kernel from its center outward."""
    radius = int(GAUSSIAN_TRUNCATE * sigma + 0.5)
    weights = np.exp(-0.5 * np.square(np.arange(radius + 1) / sigma)) if radius else np.ones(1)
    return (weights / (2 * weights.sum() - 1)).astype(np.float32)


def _isolate_axis(values: Array, axis: int) -> Array:
    """Return a view of shape (axes before, `axis`, axes after)."""
    return values.reshape(math.prod(values.shape[:axis]), values.shape[axis], -1)
