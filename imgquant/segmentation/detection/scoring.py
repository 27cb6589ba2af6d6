"""The probability that a candidate region is one whole object, by logistic regression.

Every feature is a ratio, so it depends on neither the scale nor the brightness of the image.
"""

import numpy as np

from imgquant.arrays import Array
from imgquant.segmentation.detection.model import ObjectModel
from imgquant.segmentation.detection.splitting import compute_ellipsoid_area
from imgquant.segmentation.detection.statistics import RegionStatistics

# `python -m benchmarks.tune_nuclei` fits these on the tuning half of the nuclei corpus.
FEATURE_WEIGHTS = {
    "intercept": -0.72,
    "separation": 2.45,
    "undersize": -1.63,
    "ellipse_error": -1.13,
    "elongation": -0.60,
    "brightness": 0.57,
    "weakness": -2.02,
    "blur": -1.61,
    "edge_variation": -2.32,
    "texture": -1.37,
    "boundary_height": -3.34,
    "contact": -5.18,
    "clipping": 4.30,
}
MAX_LOG_RATIO = 2.0  # Ratios are clipped, so that no single feature rejects a region of unusual size or brightness.
MAX_TEXTURE = 2.0  # The same limit for the gradient inside a region over that on its boundary.
MIN_ELLIPSE_ERROR = 0.005  # About that of a rasterized disk.
MIN_RELATIVE_HEIGHT = 1e-6  # Of the model's contrast; keeps divisors positive.


def compute_features(regions: RegionStatistics, model: ObjectModel, nominal_area: float) -> dict[str, Array]:
    """Return each feature of `FEATURE_WEIGHTS` for each of `regions`, which are measured on `Signal.height`."""
    ndim = regions.axis_variances.shape[1]
    area = np.maximum(regions.area, 1)
    height = np.maximum(regions.height, MIN_RELATIVE_HEIGHT * model.contrast)
    edge_gradient = np.maximum(regions.boundary_gradient, MIN_RELATIVE_HEIGHT * model.contrast)
    log_size = _compute_log_ratio((area / nominal_area) ** (2 / ndim))
    # No shape has a larger area than the ellipsoid with the same second moments.
    semi_axes = np.sqrt((ndim + 2) * regions.axis_variances)
    ellipsoid_area = compute_ellipsoid_area(semi_axes)
    log_sharpness = _compute_log_ratio(edge_gradient / height / max(model.edge_gradient, MIN_RELATIVE_HEIGHT))
    return {
        "intercept": np.ones_like(area),
        "separation": np.full_like(area, np.log(max(model.separation, 1))),
        "undersize": np.maximum(-log_size, 0),
        "ellipse_error": np.log(np.maximum(1 - area / ellipsoid_area, 0) + MIN_ELLIPSE_ERROR),
        "elongation": _compute_log_ratio(semi_axes[:, -1] / semi_axes[:, 0]),
        "brightness": _compute_log_ratio(height / model.contrast),
        "weakness": np.maximum(-_compute_log_ratio(height / model.min_peak), 0),
        "blur": np.maximum(-log_sharpness, 0),
        "edge_variation": regions.boundary_gradient_deviation / edge_gradient,
        "texture": np.minimum(regions.gradient / edge_gradient, MAX_TEXTURE),
        "boundary_height": regions.boundary_height / height,
        "contact": regions.contact_fraction,
        "clipping": regions.clipped_fraction,
    }


def compute_probabilities(features: dict[str, Array]) -> Array:
    """Return for each region the probability that it is one whole object."""
    terms = [weight * features[name] for name, weight in FEATURE_WEIGHTS.items()]
    logits = np.asarray(np.sum(terms, axis=0))
    return (1 + np.tanh(logits / 2)) / 2  # The logistic function, in a form that cannot overflow.


def _compute_log_ratio(ratios: Array) -> Array:
    return np.log(ratios).clip(-MAX_LOG_RATIO, MAX_LOG_RATIO)
