"""Blob detection in scale space, from which polarity, diameter and contrast are estimated.

Candidates are extrema of a difference-of-Gaussians pyramid (Lowe, IJCV 60, 2004). A candidate is a blob only if it
differs from its surroundings in nearly every direction, which rejects edges, ridges and illumination gradients.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from imgquant._kernels import blobs as kernel
from imgquant.arrays import Array
from imgquant.clustering.kmeans import kmeans
from imgquant.segmentation.detection.filters import smooth_gaussian

BLOB_FIELDS = ("row", "column", "radius", "sign", "contrast", "nested_contrast")
BLOB_DTYPE = np.dtype([(name, np.float64) for name in BLOB_FIELDS])

OCTAVE_RADII = (2.4, 3.4)  # Radii of the disks to which an octave's two differences respond most, in its pixels.
MIN_OCTAVE_SIZE = 5  # A disk of the smaller radius must fit.
INNER_RING = 0.55  # Contrast is the difference between two rings, at these multiples of the radius.
OUTER_RING = 1.35
DIRECTION_COUNT = 12
RESPONSE_NOISE = 0.2  # Threshold on the difference of Gaussians, in units of pixel noise; about 3 of its own sigma.
CONTRAST_NOISE = 1.0  # Subtracted from each contrast, in units of pixel noise; above what white noise reaches.
MIN_SCALE_RATIO = 0.7  # Of the response at the next coarser scale. On smooth shading the ratio is 0.5.
MAX_DIFFUSE_RADIUS = 0.15  # Of the image's shorter side. A larger blob without a sharp edge is illumination.
EDGE_SCALE_OFFSET = 6  # The edge is measured this many scales finer, which is three octaves.
MIN_EDGE_STEP = 0.25  # Of the fall between the rings, in 1/15 of their distance. A sharp edge gives about 0.45.
STEP_NOISE = 0.5  # Subtracted from that step, in units of pixel noise; above the largest of 15 steps of noise.
REGION_SIGMA = 2.0  # In pixels; makes noise of two values, as in a dark exposure, unimodal.
MIN_REGION_CONTRAST = 7.0  # In standard deviations within the classes. Smooth shading gives about 3.5.
MAX_NESTED_CONTRAST = 1.5  # A blob that encloses one with this multiple of its contrast is a cell body or a cluster.
MAX_NESTED_RADIUS = 0.4  # Of the radius of the enclosing blob.
MIN_RELATIVE_NOISE = 1e-3  # Of the value range; rounding errors in a noiseless image are not blobs.
NOISE_BLOCK_SIZE = 16
NOISE_QUANTILE = 0.75  # Above the median, because shot noise varies over the image and clipped regions have none.

_ANGLES = np.arange(DIRECTION_COUNT) * (2 * math.pi / DIRECTION_COUNT)
_DIRECTIONS = np.stack([np.sin(_ANGLES), np.cos(_ANGLES)])


class _Scale(NamedTuple):
    octave: Array  # The octave's base image.
    response: Array  # A difference of Gaussians of it.
    radius: float  # In the octave's pixels.
    step: int  # Image pixels per octave pixel.


def estimate_noise(plane: Array, valid: Array) -> float:
    """Estimate the standard deviation of white noise from the mixed second difference.

    Parameters
    ----------
    plane, valid : ndarray of shape (height, width)
        One band, and True where it has data.

    Returns
    -------
    float
        The `NOISE_QUANTILE` of the root mean squares of blocks, in the units of `plane`.
    """
    residual = _subtract_pairs(_subtract_pairs(plane).T).T / 2
    included = valid[:-1:2, :-1:2] & valid[1::2, 1::2]
    min_noise = MIN_RELATIVE_NOISE * float(np.ptp(plane))
    if not included.any():
        return min_noise
    counts = _sum_blocks(included)
    sums = _sum_blocks(np.square(residual, dtype=np.float64) * included)
    usable = counts >= counts.max() / 2
    return max(math.sqrt(np.quantile(sums[usable] / counts[usable], NOISE_QUANTILE)), min_noise)


def detect_blobs(plane: Array, valid: Array, noise: float) -> Array:
    """Detect bright and dark blobs at all scales.

    Parameters
    ----------
    plane, valid : ndarray of shape (height, width)
        One band, and True where it has data.
    noise : float
        Standard deviation of the pixel noise.

    Returns
    -------
    ndarray of `BLOB_DTYPE`
        Contrast is positive, and sign is 1 for a bright blob. One object usually appears at two adjacent scales.
        `nested_contrast` is 0; see `remove_containers`.
    """
    scales = list(_iterate_scales(plane))
    batches = [np.empty(0, BLOB_DTYPE)]
    for index, scale in enumerate(scales):
        centers = _find_extrema(scale.response, RESPONSE_NOISE * noise / scale.step)
        centers = centers[:, valid[tuple(centers * scale.step)]]
        if index + 1 < len(scales):
            centers = centers[:, _is_scale_maximum(centers, scale, scales[index + 1])]
        blobs = _measure_blobs(centers, scale, noise)
        is_large = scale.radius * scale.step > MAX_DIFFUSE_RADIUS * min(plane.shape)
        if len(blobs) and is_large:
            blobs = blobs[_has_sharp_edge(blobs, scales[max(index - EDGE_SCALE_OFFSET, 0)], noise)]
        batches.append(blobs)
    blobs = np.concatenate(batches)
    return blobs if len(blobs) or not scales else _detect_border_region(plane, valid)


def measure_differences(values: Array, blobs: Array) -> Array:
    """Return each blob's mean color on its inner ring minus that on its outer ring, for (height, width, bands)."""
    inner, outer = sample_rings(values, blobs, np.array([INNER_RING, OUTER_RING])).mean(axis=2, dtype=np.float64)
    return inner - outer


def remove_containers(blobs: Array) -> Array:
    """Return the blobs that enclose no much smaller blob of much higher contrast, with `nested_contrast` set."""
    blobs = blobs.copy()
    blobs["nested_contrast"] = _measure_nested_contrast(blobs)
    return blobs[blobs["nested_contrast"] < MAX_NESTED_CONTRAST * blobs["contrast"]]


def sample_rings(image: Array, blobs: Array, relative_radii: Array, step: int = 1) -> Array:
    """Sample circles around each blob in an `image` that is subsampled by `step`.

    The result has the shape (len(relative_radii), len(blobs), DIRECTION_COUNT, *image.shape[2:]).
    """
    radii = relative_radii[:, None, None] * (blobs["radius"][:, None] / step)
    rows = np.rint(blobs["row"][:, None] / step + radii * _DIRECTIONS[0]).clip(0, image.shape[0] - 1)
    columns = np.rint(blobs["column"][:, None] / step + radii * _DIRECTIONS[1]).clip(0, image.shape[1] - 1)
    return image[rows.astype(np.intp), columns.astype(np.intp)]


def _measure_nested_contrast(blobs: Array) -> Array:
    """Return for each blob the highest contrast among the much smaller blobs inside it, or 0."""
    nested_contrasts = np.zeros(len(blobs))
    centers = np.stack([blobs["row"], blobs["column"]])
    for radius in np.unique(blobs["radius"]):
        is_smaller = blobs["radius"] < MAX_NESTED_RADIUS * radius
        if is_smaller.any():
            cells = 1 + (centers / (radius / 2)).astype(np.intp)  # 3x3 cells have about the blob's area.
            row_count, column_count = cells.max(axis=1) + 2
            indices = cells[0] * column_count + cells[1]
            grid = np.zeros(row_count * column_count)
            np.maximum.at(grid, indices[is_smaller], blobs["contrast"][is_smaller])
            offsets = np.add.outer([-column_count, 0, column_count], [-1, 0, 1]).reshape(-1, 1)
            is_current = blobs["radius"] == radius
            nested_contrasts[is_current] = grid[indices[is_current] + offsets].max(axis=0)
    return nested_contrasts


def _subtract_pairs(values: Array) -> Array:
    return values[1::2] - values[:-1:2]


def _sum_blocks(values: Array) -> Array:
    for axis, size in enumerate(values.shape):
        values = np.add.reduceat(values, np.arange(0, size, NOISE_BLOCK_SIZE // 2), axis, dtype=np.float64)
    return values


def _iterate_scales(plane: Array) -> Iterator[_Scale]:
    octave = smooth_gaussian(plane, 1)
    step = 1
    while min(octave.shape) >= MIN_OCTAVE_SIZE:
        fine = smooth_gaussian(octave, 1)  # The total sigmas are sqrt(2), 2 and sqrt(8).
        middle = smooth_gaussian(fine, math.sqrt(2))
        coarse = smooth_gaussian(middle, 2)
        yield _Scale(octave, fine - middle, OCTAVE_RADII[0], step)
        yield _Scale(octave, middle - coarse, OCTAVE_RADII[1], step)
        octave = middle[::2, ::2]
        step *= 2


def _detect_border_region(plane: Array, valid: Array) -> Array:
    """Describe the smaller class of a plainly bimodal image as one blob. An object on the border has no outer ring."""
    smoothed = smooth_gaussian(plane, REGION_SIGMA)[::2, ::2]
    included = valid[::2, ::2]
    if not included.any():
        return np.empty(0, BLOB_DTYPE)
    clustering = kmeans(smoothed[included], 2)
    contrast = float(np.ptp(clustering.centroids))
    if contrast <= MIN_REGION_CONTRAST * math.sqrt(clustering.inertia / len(clustering.labels)):
        return np.empty(0, BLOB_DTYPE)
    is_bright = clustering.labels == clustering.centroids.argmax()
    sign = 1 if is_bright.mean() <= 0.5 else -1
    positions = 2 * np.argwhere(included)[is_bright == (sign > 0)]
    radius = float(np.ptp(positions, axis=0).max()) + 1  # Filters reflect the region in the border, which doubles it.
    ring_contrast = contrast / 2  # What the smoothed rings measure on a disk.
    return np.array([(*positions.mean(axis=0), radius, sign, ring_contrast, 0)], BLOB_DTYPE)


def _find_extrema(response: Array, threshold: float) -> Array:
    """Return the (2, count) coordinates of the interior 3x3 maxima of the magnitude that exceed `threshold`."""
    is_extremum = np.zeros(response.shape, bool)
    kernel.mark_extrema(response, threshold, is_extremum.view(np.uint8))
    return np.array(np.divmod(np.flatnonzero(is_extremum), response.shape[1]))


def _is_scale_maximum(centers: Array, scale: _Scale, coarser: _Scale) -> Array:
    responses = scale.response[tuple(centers)]
    coarser_responses = coarser.response[tuple(centers * scale.step // coarser.step)]
    return np.abs(responses) >= MIN_SCALE_RATIO * np.sign(responses) * coarser_responses


def _measure_blobs(centers: Array, scale: _Scale, noise: float) -> Array:
    """Return the candidates whose rings differ by over the noise in all directions but one, which may be a neighbor."""
    signs = np.sign(scale.response[tuple(centers)])
    rings = np.rint(np.multiply.outer([INNER_RING, OUTER_RING], scale.radius * _DIRECTIONS)).astype(np.intp)
    contrasts = np.empty_like(signs)
    kernel.measure_contrasts(scale.octave, centers, signs, rings, contrasts)
    contrasts -= CONTRAST_NOISE * noise / scale.step
    indices = np.flatnonzero(contrasts > 0)
    blobs = np.zeros(len(indices), BLOB_DTYPE)
    blobs["row"], blobs["column"] = centers[:, indices] * scale.step
    blobs["radius"] = scale.radius * scale.step
    blobs["sign"] = signs[indices]
    blobs["contrast"] = contrasts[indices]
    return blobs


def _has_sharp_edge(blobs: Array, finer: _Scale, noise: float) -> Array:
    """Test whether the fall between the two rings is concentrated in one step, in at least half of the directions."""
    profiles = sample_rings(finer.octave, blobs, np.linspace(INNER_RING, OUTER_RING, 16), finer.step)
    profiles = profiles * blobs["sign"][:, None]
    max_steps = (profiles[:-1] - profiles[1:]).max(axis=0) - STEP_NOISE * noise / finer.step
    return np.median(max_steps - MIN_EDGE_STEP * np.ptp(profiles, axis=0), axis=1) > 0
