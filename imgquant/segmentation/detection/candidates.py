"""Candidate objects at several thresholds, and the selection of the best ones that do not overlap.

One threshold cannot outline both a dim object on a clean background and an object within a glow or a cell body.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from imgquant.arrays import Array
from imgquant.segmentation.detection.model import ObjectModel
from imgquant.segmentation.detection.scoring import compute_features, compute_probabilities
from imgquant.segmentation.detection.signal import Raster, Signal
from imgquant.segmentation.detection.splitting import compute_nominal_area, split_touching_objects
from imgquant.segmentation.detection.statistics import measure_regions

THRESHOLD_OFFSETS = (-0.04, 0.2)  # Ascending, from the k-means threshold. A third adds about 0.005 to F1.
MIN_PROBABILITY = 0.33  # Under a half, because a missed object lowers F1 about as much as a false one.


class Candidates(NamedTuple):
    """The regions at one threshold: a label image, and the features of each label."""

    labels: Array
    features: dict[str, Array]


def generate_candidates(signal: Signal, raster: Raster, model: ObjectModel) -> list[Candidates]:
    """Split and measure the mask at each of `THRESHOLD_OFFSETS`."""
    nominal_area = compute_nominal_area(model.diameter, raster.spacing, raster.valid.shape)
    levels = []
    for offset in THRESHOLD_OFFSETS:
        mask = (signal.values > model.threshold + offset) & raster.valid
        labels = split_touching_objects(mask, signal.valleys, model.diameter, raster.spacing) * raster.valid
        regions = measure_regions(labels, signal.height, raster.valid, raster.spacing)
        levels.append(Candidates(labels, compute_features(regions, model, nominal_area)))
    return levels


def select_candidates(levels: Sequence[Candidates]) -> Array:
    """Select regions from the highest threshold down. A region replaces those inside it if it gains more than they do.

    Parameters
    ----------
    levels : sequence of Candidates
        By ascending threshold.

    Returns
    -------
    ndarray of int32
        The selected regions, with labels that are not consecutive.
    """
    foreground = levels[0].labels > 0
    selected = np.zeros(np.count_nonzero(foreground), np.intp)
    selected_gains = np.zeros(1)
    for level in reversed(levels):
        regions = level.labels[foreground].astype(np.intp)
        gains = compute_probabilities(level.features) - MIN_PROBABILITY
        gains[0] = 0
        selected_areas = np.maximum(np.bincount(selected, minlength=len(selected_gains)), 1)
        enclosed_gains = np.bincount(regions, (selected_gains / selected_areas)[selected], len(gains))
        is_better = (gains > enclosed_gains)[regions]
        is_kept = np.bincount(selected, is_better, len(selected_gains)) < selected_areas / 2
        is_kept[0] = False
        selected = np.where(is_kept[selected], selected, (regions + len(selected_gains)) * is_better)
        selected_gains = np.concatenate([selected_gains, gains])
    labels = np.zeros(foreground.shape, np.int32)
    labels[foreground] = selected
    return labels
