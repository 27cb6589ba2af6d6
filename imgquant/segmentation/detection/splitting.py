"""Splitting of touching objects in N dimensions, with no Python loop over components.

Each pixel follows the steepest ascent of a distance map to a local maximum. Adjacent basins then merge unless a neck
separates them, as in persistence-based clustering (Chazal et al., Journal of the ACM 60, 2013).
"""

import itertools
import math

import numpy as np

from imgquant._kernels import detection as kernel
from imgquant.arrays import Array
from imgquant.segmentation.detection.filters import (
    add_border,
    compute_distance,
    compute_strides,
    remove_border,
    smooth_gaussian,
)

CORE_WEIGHT = 1.5  # Weight of the distance to a valley, relative to the distance to the background.
DISTANCE_SIGMA = 0.05  # Smoothing of the distance map, in diameters.
MIN_DISTANCE_SIGMA = 0.9  # In pixels; removes the maxima that the pixel grid causes.
NECK_DEPTH = 0.13  # A basin is an object if its highest saddle is lower than its peak by this fraction.
MIN_FRAGMENT_AREA = 0.15  # A smaller basin merges with a neighbor, if it has one; in nominal areas.
MAX_GAP_AREA = 0.25  # Smaller holes are filled before splitting; in nominal areas. Four tangent disks enclose 0.27.


def compute_ellipsoid_area(semi_axes: Array) -> Array:
    """Return the area or volume of ellipsoids whose semi-axes are on the last axis of `semi_axes`."""
    ndim = semi_axes.shape[-1]
    return math.pi ** (ndim / 2) / math.gamma(ndim / 2 + 1) * semi_axes.prod(axis=-1)


def compute_nominal_area(diameter: float, spacing: Array, shape: tuple[int, ...]) -> float:
    """Return the pixel count of a ball of `diameter`, with each axis limited to between one pixel and `shape`."""
    return float(compute_ellipsoid_area(np.clip(diameter / spacing, 1, shape) / 2))


def split_touching_objects(mask: Array, valleys: Array, diameter: float, spacing: Array) -> Array:
    """Label the objects of a mask, cutting it at necks and valleys.

    Parameters
    ----------
    mask, valleys : ndarray of bool
        The foreground, and the pixels that are darker than their neighborhood.
    diameter : float
        Diameter of a typical object, in the units of `spacing`.
    spacing : ndarray of shape (mask.ndim,)

    Returns
    -------
    ndarray of int32
        Labels from 1, and 0 for the background. Holes under `MAX_GAP_AREA`, and holes within one object, are filled.
    """
    nominal_area = compute_nominal_area(diameter, spacing, mask.shape)
    mask = fill_holes(mask.view(np.int8), MAX_GAP_AREA * nominal_area).view(bool)
    cores = fill_holes((mask & ~valleys).view(np.int8), MAX_GAP_AREA * nominal_area).view(bool)
    mask = add_border(mask)
    height = compute_distance(mask, spacing) + CORE_WEIGHT * compute_distance(add_border(cores), spacing)
    height = smooth_gaussian(height, max(DISTANCE_SIGMA * diameter, MIN_DISTANCE_SIGMA) / spacing) * mask
    basins, basin_count = _label_basins(height, spacing)
    basin_indices = basins[mask]
    peaks = np.zeros(basin_count + 1, np.float32)
    np.maximum.at(peaks, basin_indices, height[mask])
    areas = np.bincount(basin_indices, minlength=1)
    mapping = _merge_basins(*_find_saddles(basins, height), peaks, areas, MIN_FRAGMENT_AREA * nominal_area)
    return fill_holes(mapping.take(remove_border(basins)), mask.size)


def fill_holes(labels: Array, max_area: float) -> Array:
    """Fill each background component of at most `max_area` pixels that one label encloses, in int8 or int32 labels."""
    padded = add_border(labels, -1)
    queue = np.empty(max(int(min(max_area, labels.size)), 1), np.intp)
    kernel.fill_holes(compute_strides(padded.shape), queue, padded.ravel())
    return np.maximum(remove_border(padded), 0)


def _label_basins(height: Array, spacing: Array) -> tuple[Array, int]:
    """Return the basin label of each pixel of positive `height`, and the number of basins."""
    directions = np.array(list(filter(any, itertools.product((-1, 0, 1), repeat=height.ndim))))
    offsets = directions @ compute_strides(height.shape)
    inverse_lengths = 1 / np.linalg.norm(directions * spacing, axis=1).astype(np.float32)
    basins = np.zeros(height.shape, np.int32)
    return basins, kernel.label_basins(height.ravel(), offsets, inverse_lengths, basins.ravel())


def _find_saddles(basins: Array, height: Array) -> tuple[Array, Array]:
    """Return the (2, count) directed pairs of adjacent basins, and the height of each contact."""
    labels = basins.ravel()
    in_basin = labels > 0
    contacts = []
    for stride in compute_strides(basins.shape):
        first = np.flatnonzero((labels[:-stride] != labels[stride:]) & in_basin[:-stride] & in_basin[stride:])
        contacts += [np.stack([first, first + stride]), np.stack([first + stride, first])]
    pixel_pairs = np.concatenate(contacts, axis=1)
    return labels[pixel_pairs], height.ravel()[pixel_pairs].min(axis=0)


def _merge_basins(pairs: Array, saddles: Array, peaks: Array, areas: Array, min_area: float) -> Array:
    """Merge each shallow or small basin across its highest saddle until none is left; return the label mapping."""
    roots = np.arange(len(peaks), dtype=np.int32)
    while True:
        highest_saddles = np.zeros_like(peaks)
        np.maximum.at(highest_saddles, pairs[0], saddles)
        is_fragment = (highest_saddles > (1 - NECK_DEPTH) * peaks) | (np.bincount(roots, areas, len(roots)) < min_area)
        is_merged = is_fragment[pairs[0]] & (saddles == highest_saddles[pairs[0]])
        if not is_merged.any():
            return np.unique(roots, return_inverse=True)[1].astype(np.int32)
        kernel.merge_pairs(pairs[:, is_merged], roots)
        np.maximum.at(peaks, roots, peaks)
        pairs = roots[pairs]
        is_external = pairs[0] != pairs[1]
        pairs = pairs[:, is_external]
        saddles = saddles[is_external]
