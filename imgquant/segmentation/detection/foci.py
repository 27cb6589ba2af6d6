"""Recognition of foci, such as chromocenters and nucleoli, which outvote the nuclei that contain them.

A gray opening removes the blobs that won the vote. They were foci if larger blobs remain that enclose most of them.
"""

import numpy as np
lazy from scipy import ndimage, spatial

from imgquant.arrays import Array
from imgquant.segmentation.detection.blobs import detect_blobs, remove_containers, sample_rings
from imgquant.segmentation.detection.filters import smooth_gaussian
from imgquant.segmentation.detection.voting import (
    DIAMETER_PER_RADIUS,
    compute_energies,
    compute_votes,
    vote_contrast,
    vote_diameter,
)

MAX_FOCUS_DIAMETER = 14.0  # In pixels. Foci are near the resolution limit; larger blobs are objects in a cell body.
OPENING_WIDTH = 1.2  # In focus diameters.
SUBSAMPLING_STEP = 2  # In pixels; the opening leaves no finer detail.
PARENT_RADIUS_RANGE = (0.8, 8.0)  # In focus diameters. A larger blob is a piece of tissue.
FOCUS_OCTAVES = 0.6  # Foci and their parents are within these distances of their voted diameters.
PARENT_OCTAVES = 0.8
MIN_PARENT_CONTRAST = 0.3  # Of the typical parent's.
MIN_ENCLOSED_FRACTION = 0.45  # Of the votes of the foci.
MIN_PARENT_ENERGY = 1.8  # Of the mean parent over the mean focus. Cell bodies around nuclei reach about 1.5.
MAX_SAMPLED_PARENTS = 200  # Enough for a skewness.
INTERIOR_RADII = (0.2, 0.35, 0.5, 0.65)  # In parent radii.
MIN_PARENT_SKEWNESS = 0.5  # Foci are the minority of a nucleus, whereas nuclei are the majority of a colony.
MIN_FOCI_SKEWNESS = 0.2  # Inside an object without foci the skewness is about -1, because values fall toward its edge.


def detect_parent_blobs(plane: Array, valid: Array, blobs: Array, noise: float) -> Array | None:
    """Return the blobs of the objects that contain `blobs` as foci, or None if `blobs` are the objects.

    Parameters
    ----------
    plane, valid : ndarray of shape (height, width)
        A band in which objects are bright, and True where it has data.
    blobs : ndarray of `BLOB_DTYPE`
        The bright blobs of `plane`.
    noise : float
        Standard deviation of the pixel noise.
    """
    diameter = vote_diameter(blobs)
    if not len(blobs) or diameter > MAX_FOCUS_DIAMETER:
        return None
    candidates = _detect_opened_blobs(plane, valid, diameter, noise)
    if not len(candidates):
        return None
    parents = _select_typical(candidates, noise)
    foci = _select_scale(blobs, diameter, FOCUS_OCTAVES)
    if not len(parents) or not len(foci):
        return None
    is_enclosed = _find_enclosed(foci, parents)
    is_nested = (
        np.average(is_enclosed, weights=compute_votes(foci)) >= MIN_ENCLOSED_FRACTION
        and compute_energies(parents).mean() >= MIN_PARENT_ENERGY * compute_energies(foci).mean()
        and _measure_skewness(plane, parents) > MIN_PARENT_SKEWNESS
    )
    return candidates if is_nested else None


def contains_foci(plane: Array, blobs: Array, noise: float) -> bool:
    """Test whether the typical ones of `blobs` have intense spots. The arguments are as in `detect_parent_blobs`."""
    return len(blobs) > 0 and _measure_skewness(plane, _select_typical(blobs, noise)) > MIN_FOCI_SKEWNESS


def _detect_opened_blobs(plane: Array, valid: Array, diameter: float, noise: float) -> Array:
    """Return the bright blobs that remain when those of `diameter` are removed."""
    step = SUBSAMPLING_STEP
    opened = ndimage.grey_opening(smooth_gaussian(plane, 1)[::step, ::step], int(OPENING_WIDTH * diameter / step + 1))
    blobs = detect_blobs(opened, valid[::step, ::step], noise / step)
    for field in ("row", "column", "radius"):
        blobs[field] *= step
    blobs = remove_containers(blobs[blobs["sign"] > 0])
    relative_radii = blobs["radius"] / diameter
    return blobs[(relative_radii > PARENT_RADIUS_RANGE[0]) & (relative_radii < PARENT_RADIUS_RANGE[1])]


def _select_typical(blobs: Array, noise: float) -> Array:
    """Return the blobs near the voted diameter that are not much fainter than the voted contrast."""
    diameter = vote_diameter(blobs)
    blobs_at_scale = _select_scale(blobs, diameter, PARENT_OCTAVES)
    return blobs_at_scale[blobs_at_scale["contrast"] >= MIN_PARENT_CONTRAST * vote_contrast(blobs, diameter, noise)]


def _select_scale(blobs: Array, diameter: float, max_octaves: float) -> Array:
    return blobs[np.abs(np.log2(DIAMETER_PER_RADIUS * blobs["radius"] / diameter)) < max_octaves]


def _find_enclosed(blobs: Array, parents: Array) -> Array:
    """Return True for each of `blobs` whose center is inside one of `parents`."""
    tree = spatial.KDTree(np.column_stack([blobs["row"], blobs["column"]]))
    neighbors = tree.query_ball_point(np.column_stack([parents["row"], parents["column"]]), parents["radius"])
    return np.isin(np.arange(len(blobs)), np.concatenate(neighbors))


def _measure_skewness(plane: Array, parents: Array) -> float:
    """Return the skewness of the values inside `parents`, each relative to its own mean."""
    if not len(parents):
        return 0.0
    parents = parents[:: 1 + len(parents) // MAX_SAMPLED_PARENTS]
    samples = sample_rings(plane, parents, np.array(INTERIOR_RADII)).astype(np.float64)
    deviations = samples - samples.mean(axis=(0, 2), keepdims=True)
    squares = np.square(deviations)
    variance = squares.mean()
    return float(np.mean(squares * deviations) / variance**1.5) if variance else 0.0
