"""`--regions auto` against Felzenszwalb's method, on the human segmentations of BSDS500 (Arbeláez et al., 2011)."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from PIL import Image
from scipy.io import loadmat
from skimage.segmentation import felzenszwalb

import imgquant
from benchmarks.common import format_milliseconds, print_table, select_images, time_call

EPSILON = 1e-12  # For labels that have no pixels.
METHODS = {
    "imgquant": lambda pixels: imgquant.segment(pixels, regions="auto").labels,
    "felzenszwalb": partial(felzenszwalb, scale=500, sigma=0.8, min_size=1000),
}


def load_ground_truths(image_path: Path) -> list[np.ndarray]:
    """Return each annotator's label map, from the MAT file next to `image_path`."""
    annotations = loadmat(image_path.with_suffix(".mat"))["groundTruth"][0]
    return [annotation["Segmentation"][0, 0].astype(np.intp) for annotation in annotations]


def compute_contingency_table(labels: np.ndarray, true_labels: np.ndarray) -> np.ndarray:
    """Return the pixel count of each pair of labels, with a row for each label and a column for each true label."""
    row_count = int(labels.max()) + 1
    column_count = int(true_labels.max()) + 1
    pair_indices = labels.ravel().astype(np.intp) * column_count + true_labels.ravel()
    counts = np.bincount(pair_indices, minlength=row_count * column_count)
    return counts.reshape(row_count, column_count).astype(float)


def compute_entropy(probabilities: np.ndarray) -> float:
    """Return the entropy of a distribution, in bits."""
    return -(probabilities * np.log2(probabilities + EPSILON)).sum()


def compute_agreement(contingency_table: np.ndarray) -> tuple[float, float, float]:
    """Return the covering of the ground truth, the Rand index, and the variation of information in bits."""
    joint = contingency_table / contingency_table.sum()
    areas = joint.sum(axis=1)
    true_areas = joint.sum(axis=0)
    unions = areas[:, None] + true_areas - joint
    best_overlaps = (joint / (unions + EPSILON)).max(axis=0)
    covering = (true_areas * best_overlaps).sum()
    rand_index = 1 - np.square(areas).sum() - np.square(true_areas).sum() + 2 * np.square(joint).sum()
    variation = 2 * compute_entropy(joint) - compute_entropy(areas) - compute_entropy(true_areas)
    return covering, rand_index, variation


def measure_method(segment_image: Callable[[np.ndarray], np.ndarray], paths: list[Path]) -> list[object]:
    """Return the table cells of a method's mean agreement and time over `paths`."""
    durations = []
    agreements = []
    for path in paths:
        pixels = np.asarray(Image.open(path))
        seconds, labels = time_call(partial(segment_image, pixels), repeat_count=2)
        tables = [compute_contingency_table(labels, true_labels) for true_labels in load_ground_truths(path)]
        durations.append(seconds)
        agreements.append(np.mean([compute_agreement(table) for table in tables], axis=0))
    return [*np.mean(agreements, axis=0), format_milliseconds(geometric_mean(durations))]


def main() -> None:
    """Print each method's agreement with the ground truth."""
    paths = select_images("segmentation/*.jpg")
    rows = ([len(paths), name, *measure_method(method, paths)] for name, method in METHODS.items())
    print_table("Regions", ["Images", "Method", "Covering", "PRI", "VOI", "Time"], rows)
