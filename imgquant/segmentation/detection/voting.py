"""Polarity, diameter and contrast from the weighted votes of blobs."""

import math

import numpy as np

from imgquant.arrays import Array
from imgquant.segmentation.detection.filters import smooth_gaussian

MAX_VOTE_RADIUS = 25.0  # In pixels. Larger blobs gain no weight, so a few cell bodies do not outvote many nuclei.
DECISIVE_VOTE_RATIO = 64.0  # Under this ratio between the polarities' votes, convexity is measured as well.
DECISIVE_CONVEXITY = 0.3  # This convexity outweighs that ratio.
CONVEXITY_SIGMA = 0.06  # In diameters.
SCALE_BANDWIDTH = 0.4  # Of the kernel density estimate of blob sizes, in octaves.
DIAMETER_PER_RADIUS = 1.8  # Under 2, because the vote favors the larger objects.
OUTLIER_COUNT = 6  # This many blobs, about three objects, cannot raise the typical contrast
OUTLIER_RATIO = 1.5  # above this multiple of the next highest,
MIN_OUTLIER_CONTRAST = 5.0  # unless that is under this multiple of the noise, as in an image of so few objects.
MAX_VOTE_REDUCTION = 10.0  # The same limit reduces the contrast in a vote by at most this factor.


def compute_energies(blobs: Array) -> Array:
    """Return a value that is proportional to each blob's area times its squared contrast."""
    return np.square(blobs["radius"] * blobs["contrast"])


def compute_votes(blobs: Array) -> Array:
    """Return each blob's weight: its energy, with limits on the radius and on the contrast of outliers."""
    contrasts = blobs["contrast"]
    highest = contrasts.max(initial=0)
    limit = max(_compute_outlier_limit(contrasts), highest / MAX_VOTE_REDUCTION)
    if limit < highest:  # One factor for all outliers keeps the ratios between the scales of one object.
        contrasts = np.where(contrasts > limit, contrasts * (limit / highest), contrasts)
    return np.square(np.minimum(blobs["radius"], MAX_VOTE_RADIUS) * contrasts)


def vote_sign(plane: Array, blobs: Array, bright_prior: float) -> int:
    """Return 1 if the objects of `plane` are bright, or -1. Gaps between dense objects are blobs, but are concave."""
    votes = compute_votes(blobs)
    bright_vote = votes[blobs["sign"] > 0].sum() * bright_prior
    dark_vote = votes[blobs["sign"] < 0].sum()
    if max(bright_vote, dark_vote) < DECISIVE_VOTE_RATIO * min(bright_vote, dark_vote):
        convexity = _measure_convexity(plane, max(CONVEXITY_SIGMA * vote_diameter(blobs), 1))
        bright_vote *= DECISIVE_VOTE_RATIO ** (convexity / DECISIVE_CONVEXITY)
    return -1 if dark_vote > bright_vote else 1


def vote_diameter(blobs: Array) -> float:
    """Return the mode of the vote-weighted density of log diameter, or 1 if there are no blobs."""
    if not len(blobs):
        return 1.0
    octaves, scale_indices = np.unique(np.log2(blobs["radius"]), return_inverse=True)
    votes = np.bincount(scale_indices, compute_votes(blobs))
    candidates = np.linspace(octaves[0], octaves[-1], 256)
    density = _compute_scale_weights(candidates[:, None] - octaves) @ votes
    return DIAMETER_PER_RADIUS * math.exp2(candidates[density.argmax()])


def vote_contrast(blobs: Array, diameter: float, noise: float) -> float:
    """Return the contrast-weighted median contrast of the blobs near `diameter`, or 0 if there are no blobs."""
    if not len(blobs):
        return 0.0
    weights = _compute_scale_weights(np.log2(DIAMETER_PER_RADIUS * blobs["radius"] / diameter))
    median = float(np.quantile(blobs["contrast"], 0.5, weights=weights * blobs["contrast"], method="inverted_cdf"))
    limit = _compute_outlier_limit(blobs["contrast"][weights >= 0.1])
    return min(median, max(limit, MIN_OUTLIER_CONTRAST * noise))


def _compute_outlier_limit(contrasts: Array) -> float:
    if len(contrasts) <= OUTLIER_COUNT:
        return math.inf
    return OUTLIER_RATIO * float(np.sort(contrasts)[-1 - OUTLIER_COUNT])


def _compute_scale_weights(octave_differences: Array) -> Array:
    """Return Gaussian weights, relative to the highest so that they cannot all underflow."""
    exponents = -0.5 * np.square(octave_differences / SCALE_BANDWIDTH)
    return np.exp(exponents - exponents.max())


def _measure_convexity(plane: Array, sigma: float) -> float:
    """Return the mean sign of the curvature of level lines, weighted by the squared gradient.

    It is from -1 to 1, and positive if most edges curve around their bright side, whatever area that side covers.
    """
    step = max(int(sigma), 1)
    dy, dx = np.gradient(smooth_gaussian(plane, sigma)[::step, ::step] / np.ptp(plane))
    dyy, dxy = np.gradient(dy)
    curvature = 2 * dx * dy * dxy - dx**2 * dyy - dy**2 * np.gradient(dx, axis=1)
    weights = dx**2 + dy**2
    return float(np.sum(np.sign(curvature) * weights) / weights.sum())
