"""Multiscale edge maps and texture classes, which are the evidence for boundaries between regions.

The scale factors bring each map to about the range 0 to 1. `merging.CUE_WEIGHTS` is fitted to these values.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import ndimage

from imgquant.arrays import Array, downsample_by_two
from imgquant.color import LAB
from imgquant.parallel import thread_map

GRADIENT_SIGMA = 0.7
GRADIENT_MAGNITUDE_BINS = (0.3, 0.6, 1.2, 2.4, 4.5, 8)  # In units of L per pixel.
ORIENTATION_COUNT = 5
DIAGONAL_SCALE = 0.7  # About 1 / sqrt(2).
GAUSSIAN_TRUNCATION = 2.5  # In standard deviations.

# In pixels of the half-size maps.
TEXTURE_SIGMAS = (2, 4.5)
CONTRAST_SIGMAS = (1.2, 3.5)
SURROUND_SIGMA = 3

# Added to the local variances, so that noise in a flat area is no edge.
LIGHTNESS_VARIANCE_FLOOR = 4
CHROMA_VARIANCE_FLOOR = 2
CONTRAST_SCALE = 1.5
CHROMA_STEP_WEIGHT = 4


def convert_to_lab_planes(pixels: Array) -> Array:
    """Convert (height, width) packed pixels to (3, height, width) Lab."""
    return LAB.to_planes(pixels, 3)[:, : pixels.size].reshape(3, *pixels.shape)


def compute_edge_cues(lab: Array) -> tuple[list[Array], Array]:
    """Return ten half-size edge maps, and full-size texture classes below 32, for (3, height, width) Lab."""
    gradient_y, gradient_x = _compute_gradient(_blur_planes(lab[0], GRADIENT_SIGMA))
    half_size_lab = downsample_by_two(lab)
    tasks: list[Callable[[], list[Array]]] = [
        partial(_compute_texture_edges, gradient_y, gradient_x),
        partial(_compute_fine_edges, lab),
        *(partial(_compute_contrast_edges, half_size_lab, sigma) for sigma in CONTRAST_SIGMAS),
    ]
    edge_maps = [edge_map for task_maps in thread_map(lambda task: task(), tasks) for edge_map in task_maps]
    return edge_maps, _classify_texture(gradient_y, gradient_x)


def _classify_texture(gradient_y: Array, gradient_x: Array) -> Array:
    """Quantize the gradient's magnitude and its orientation modulo pi. Class 0 is flat."""
    magnitude_bins = np.digitize(np.hypot(gradient_y, gradient_x), GRADIENT_MAGNITUDE_BINS)
    orientations = np.arctan2(gradient_y, gradient_x) * (ORIENTATION_COUNT / np.pi)
    # The offset makes the values positive, so that truncation rounds to the nearest bin.
    orientation_bins = (orientations + (ORIENTATION_COUNT + 0.5)).astype(np.intp) % ORIENTATION_COUNT
    return np.where(magnitude_bins > 0, 1 + (magnitude_bins - 1) * ORIENTATION_COUNT + orientation_bins, 0)


def _compute_texture_edges(gradient_y: Array, gradient_x: Array) -> list[Array]:
    """Return the change in oriented gradient energy at each of the `TEXTURE_SIGMAS`."""
    diagonal = (gradient_y + gradient_x) * DIAGONAL_SCALE
    antidiagonal = (gradient_y - gradient_x) * DIAGONAL_SCALE
    energy = downsample_by_two(np.sqrt(np.abs([gradient_y, gradient_x, diagonal, antidiagonal])))
    edge_maps = []
    for sigma in TEXTURE_SIGMAS:
        magnitude = np.sqrt(_compute_squared_gradient(_blur_planes(energy, sigma)).sum(axis=0))
        edge_maps.append(np.sqrt(magnitude * sigma))
    return edge_maps


def _compute_fine_edges(lab: Array) -> list[Array]:
    """Return the unsmoothed gradient magnitude, on a log scale and relative to its surround."""
    magnitude = downsample_by_two(np.sqrt(_compute_squared_gradient(lab).sum(axis=0, keepdims=True)))[0]
    surround = _blur_planes(magnitude, SURROUND_SIGMA)
    return [np.log1p(magnitude / 2) / 2, magnitude / (magnitude + 2 * surround + 1)]


def _compute_contrast_edges(lab: Array, sigma: float) -> list[Array]:
    """Return the steps in mean lightness and in mean chroma relative to the local variance, and the total step."""
    mean = _blur_planes(lab, sigma)
    variance = np.maximum(_blur_planes(lab * lab, sigma) - mean * mean, 0)
    squared_steps = _compute_squared_gradient(mean) * sigma**2
    lightness_step = squared_steps[0]
    chroma_step = squared_steps[1] + squared_steps[2]
    return [
        np.sqrt(lightness_step / (variance[0] + LIGHTNESS_VARIANCE_FLOOR)) * CONTRAST_SCALE,
        np.sqrt(chroma_step / (variance[1] + variance[2] + CHROMA_VARIANCE_FLOOR)) * CONTRAST_SCALE,
        np.log1p(np.sqrt(lightness_step + CHROMA_STEP_WEIGHT * chroma_step) / 2) / 2,
    ]


def _blur_planes(planes: Array, sigma: float) -> Array:
    return ndimage.gaussian_filter(planes, sigma, mode="nearest", truncate=GAUSSIAN_TRUNCATION, axes=(-2, -1))


def _compute_gradient(planes: Array) -> tuple[Array, Array]:
    """Return the central differences of (..., height, width) planes along y and x."""
    padded = np.pad(planes, [(0, 0)] * (planes.ndim - 2) + [(1, 1), (1, 1)], "edge")
    gradient_y = (padded[..., 2:, 1:-1] - padded[..., :-2, 1:-1]) / 2
    gradient_x = (padded[..., 1:-1, 2:] - padded[..., 1:-1, :-2]) / 2
    return gradient_y, gradient_x


def _compute_squared_gradient(planes: Array) -> Array:
    gradient_y, gradient_x = _compute_gradient(planes)
    return gradient_y * gradient_y + gradient_x * gradient_x
