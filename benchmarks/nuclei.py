"""Object F1 and CPU time on the nuclei corpus and on perturbed copies, beside a threshold with a watershed.

The baseline is given the true polarity and diameter, and its F1 is the better mean of Otsu's and Li's thresholds.
Times include `regionprops_table` on both sides, and exclude start-up and decoding.
"""

import os
import time
from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean, geometric_mean

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage import feature, filters, measure, segmentation

from benchmarks.common import HALF_VARIABLE, HALVES, limit_images, list_corpus_files, print_table
from benchmarks.perturb_nuclei import PERTURBATIONS, Sample, measure_diameter
from imgquant.arrays import Array
from imgquant.segmentation.detection.api import detect_objects

MODALITIES = ("fluorescence", "stained", "brightfield")
PERTURBED_IMAGE_COUNT = 20  # Of each modality.
MEASURED_PROPERTIES = ("area", "centroid", "bbox", "intensity_mean")


def load_samples(modality: str, half: str) -> list[Sample]:
    """Return the images and true labels of one of `HALVES` of a modality."""
    samples = []
    for path in limit_images(list_corpus_files(f"nuclei/images/{modality}-*")[HALVES[half]]):
        image = np.asarray(Image.open(path).convert("RGB" if modality == "stained" else "L"))
        samples.append((image, np.asarray(Image.open(path.parent.parent / "labels" / path.name))))
    return samples


def select_subset(samples: Sequence[Sample]) -> list[Sample]:
    """Return about `PERTURBED_IMAGE_COUNT` evenly spaced samples."""
    return list(samples[:: max(len(samples) // PERTURBED_IMAGE_COUNT, 1)])


def compute_best_overlaps(expected: Array, actual: Array) -> Array:
    """Return for each label of `actual`, including 0, its highest intersection over union with an expected object."""
    expected_areas = np.bincount(expected.ravel())
    actual_areas = np.bincount(actual.ravel())
    overlap = (expected > 0) & (actual > 0)
    keys = expected[overlap].astype(np.int64) * len(actual_areas) + actual[overlap]
    keys, intersections = np.unique(keys, return_counts=True)
    expected_labels, actual_labels = np.divmod(keys, len(actual_areas))
    unions = expected_areas[expected_labels] + actual_areas[actual_labels] - intersections
    overlaps = np.zeros(len(actual_areas))
    np.maximum.at(overlaps, actual_labels, intersections / unions)
    return overlaps


def compute_f1(expected: Array, actual: Array) -> float:
    """Return the F1 score of two label images, matching objects whose intersection over union exceeds 0.5."""
    object_count = sum(np.count_nonzero(np.bincount(labels.ravel())[1:]) for labels in (expected, actual))
    return float(2 * np.count_nonzero(compute_best_overlaps(expected, actual) > 0.5) / object_count)


def segment_baseline(image: Array, sign: float, diameter: float, select_threshold: Callable[[Array], float]) -> Array:
    """Label objects by a global threshold and a watershed, given their true polarity and diameter."""
    gray = filters.gaussian(sign * (image.mean(axis=2) if image.ndim == 3 else image), 1)
    mask = ndimage.binary_fill_holes(gray > select_threshold(gray))
    distance = ndimage.distance_transform_edt(mask)
    peaks = feature.peak_local_max(
        filters.gaussian(distance, 1), max(int(diameter / 3), 1), labels=measure.label(mask), exclude_border=False
    )
    markers = np.zeros(mask.shape, np.int32)
    markers[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    labels = segmentation.watershed(-distance, markers, mask=mask)
    return labels * (np.bincount(labels.ravel()) >= 0.1 * np.pi / 4 * diameter**2)[labels]


def evaluate_method(image: Array, expected: Array, segment_image: Callable[[Array], Array]) -> tuple[float, float]:
    """Return the F1 of `segment_image`, and the CPU seconds to segment and measure."""
    start = time.process_time()
    labels = segment_image(image)
    measure.regionprops_table(labels, image, properties=MEASURED_PROPERTIES)
    seconds = time.process_time() - start
    return compute_f1(expected, labels), seconds


def evaluate_sample(image: Array, expected: Array) -> tuple[float, float, float, float]:
    """Return the F1 of imgquant, of Otsu's and of Li's threshold, and imgquant's CPU time over that of Otsu's."""
    sign = 1.0 if image[expected > 0].mean() > image[expected == 0].mean() else -1.0
    baseline = partial(segment_baseline, sign=sign, diameter=measure_diameter(expected))
    score, seconds = evaluate_method(image, expected, lambda values: detect_objects(values)[1].labels)
    otsu_score, otsu_seconds = evaluate_method(
        image, expected, partial(baseline, select_threshold=filters.threshold_otsu)
    )
    li_score, _ = evaluate_method(image, expected, partial(baseline, select_threshold=filters.threshold_li))
    return score, otsu_score, li_score, seconds / otsu_seconds


def evaluate_samples(samples: Sequence[Sample], perturbation: str = "original") -> list[float]:
    """Return the number of images, the mean F1, the baseline's mean F1 and the ratio of CPU times."""
    results = [evaluate_sample(*PERTURBATIONS[perturbation](*sample)) for sample in samples]
    scores, otsu_scores, li_scores, time_ratios = zip(*results, strict=True)
    return [len(samples), fmean(scores), max(fmean(otsu_scores), fmean(li_scores)), geometric_mean(time_ratios)]


def main() -> None:
    """Print the F1 and the time for each modality and each perturbation."""
    half = os.environ.get(HALF_VARIABLE, "confirming")
    samples = {modality: load_samples(modality, half) for modality in MODALITIES}
    columns = ["Images", "F1", "Baseline F1", "CPU time over Otsu's"]
    rows = ([modality, half, *evaluate_samples(samples[modality])] for modality in MODALITIES)
    print_table("Nuclei", ["Modality", "Half", *columns], rows)
    rows = (
        [modality, name, *evaluate_samples(select_subset(samples[modality]), name)]
        for modality in ("fluorescence", "stained")
        for name in PERTURBATIONS
        if name != "tissue" or modality == "stained"
    )
    print_table("Perturbed nuclei", ["Modality", "Perturbation", *columns], rows)
