"""Class probabilities, compared with their formula."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from imgquant.features.extractor import FeatureExtractor
from imgquant.segmentation.density import compute_class_probabilities


def test_probabilities_are_normalized_sums_of_gaussians():
    random = np.random.default_rng(0)
    planes = random.normal(1e9, 3, (2, 700))
    extractor = FeatureExtractor("values", (1, 2), 2, origin=(1e9, 1e9), whitening=((1.0, 0.0), (0.5, 2.0)))
    centroids = random.normal(0, 2, (3, 2))
    fractions = np.array([0.2, 0.8, 1])
    terms = softmax(np.log(fractions) - cdist(extractor.scale_planes(planes).T, centroids, "sqeuclidean") / 2, axis=1)
    probabilities = compute_class_probabilities(planes, extractor, centroids, np.uint16([0, 0, 1]), fractions)
    np.testing.assert_allclose(probabilities, [terms[:, :2].sum(axis=1), terms[:, 2]], atol=1e-3)
