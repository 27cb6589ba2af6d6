"""Class probabilities under Gaussian mixtures that share one covariance (Hastie and Tibshirani, 1996)."""

import numpy as np

from imgquant._kernels import texture as texture_kernel
from imgquant.arrays import Array
from imgquant.features.extractor import FeatureExtractor


def compute_class_probabilities(
    planes: Array, extractor: FeatureExtractor, centroids: Array, centroid_classes: Array, fractions: Array
) -> Array:
    """Score each class by the sum over its centroids of fraction * exp(-distance**2 / 2), and normalize the scores.

    Parameters
    ----------
    planes : (d, n) ndarray
        Finite, unscaled features.
    extractor : FeatureExtractor
        The source of `origin` and `whitening`.
    centroids : (m, d) ndarray
        The centroids in whitened coordinates.
    centroid_classes : (m,) ndarray of uint16
        The 0-based class of each centroid.
    fractions : (m,) ndarray
        The positive weight of each centroid.

    Returns
    -------
    (k, n) ndarray of float32
        Probabilities that sum to 1 for each pixel.
    """
    # A pixel's squared norm is common to all centroids, so each log score is affine in the features.
    slopes = np.einsum("mi,ij->mj", centroids, extractor.whitening)
    intercepts = np.log(fractions) - np.square(centroids).sum(axis=1) / 2
    coefficients = np.column_stack([slopes, intercepts]).astype(np.float32)
    centered = np.ascontiguousarray(planes - np.array(extractor.origin, planes.dtype)[:, None], np.float32)
    scores = np.empty((len(centroids), texture_kernel.SCORE_BLOCK_SIZE), np.float32)
    probabilities = np.zeros((centroid_classes.max() + 1, planes.shape[1]), np.float32)
    texture_kernel.compute_probabilities(centered, coefficients, centroid_classes, scores, probabilities)
    return probabilities
