"""Recognition of images that have both bright and dark objects.

A gray opening follows the dark objects down, so the background between them would become bright objects. Such an image
needs a median as its background, which in turn is valid only where objects are the minority.
"""

import numpy as np

from imgquant.arrays import Array
from imgquant.segmentation.detection.blobs import INNER_RING, remove_containers, sample_rings
from imgquant.segmentation.detection.grids import compute_median_background
from imgquant.segmentation.detection.voting import compute_energies, vote_diameter

MEDIAN_WIDTH = 3.5  # In diameters of the larger kind of object.
SAMPLE_STEP = 8  # In pixels, for the median of the whole image.
SURROUNDING_RING = 1.6  # In blob radii.
MAX_SURROUNDING_LEVEL = 0.25  # An object's surroundings are this near to the median, as a fraction of its own level.
MIN_OPPOSITE_ENERGY = 0.02  # Of the energy of the blobs that have the objects' polarity.
MIN_ISOLATED_ENERGY = 0.8  # The fraction of each polarity's energy that must come from objects on the median.


def select_median_width(plane: Array, blobs: Array, opposite_blobs: Array) -> float | None:
    """Return the width of a median filter from which both kinds of blob stand out, or None if there is none.

    Parameters
    ----------
    plane : ndarray of shape (height, width)
    blobs, opposite_blobs : ndarray of `BLOB_DTYPE`
        The blobs of `plane` that have the polarity of the objects, and the others.
    """
    opposite_energy = compute_energies(_select_beyond_median(plane, opposite_blobs)).sum()
    if not 0 < MIN_OPPOSITE_ENERGY * compute_energies(blobs).sum() < opposite_energy:
        return None
    opposite_blobs = remove_containers(opposite_blobs)
    width = MEDIAN_WIDTH * max(vote_diameter(blobs), vote_diameter(opposite_blobs))
    residual = plane - compute_median_background(plane, width, np.ones(2), np.ones(2, np.intp))
    fractions = [_measure_isolated_energy(residual, kind) for kind in (blobs, opposite_blobs)]
    return width if min(fractions) >= MIN_ISOLATED_ENERGY else None


def _select_beyond_median(plane: Array, blobs: Array) -> Array:
    """Return the blobs whose centers pass the median of `plane` by half their contrast, which most gaps do not."""
    centers = plane[blobs["row"].astype(np.intp), blobs["column"].astype(np.intp)]
    excess = blobs["sign"] * (centers - np.median(plane[::SAMPLE_STEP, ::SAMPLE_STEP]))
    return blobs[excess > blobs["contrast"] / 2]


def _measure_isolated_energy(residual: Array, blobs: Array) -> float:
    """Return the fraction of the energy from blobs whose surroundings are near 0. Those of a gap are objects."""
    inner, outer = np.median(sample_rings(residual, blobs, np.array([INNER_RING, SURROUNDING_RING])), axis=2)
    is_isolated = np.abs(outer) < MAX_SURROUNDING_LEVEL * blobs["sign"] * inner
    return float(np.average(is_isolated, weights=compute_energies(blobs)))
