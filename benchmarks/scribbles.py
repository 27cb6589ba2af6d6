"""`--teach` beside a random forest on `multiscale_basic_features`, with 12 strokes of 50x3 pixels for each class.

Each task trains on one image and is scored on others, except the BSDS task, which is scored on the unlabeled pixels of
the same photo. Run: python -m benchmarks scribbles
"""

import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.io
import skimage.data
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from skimage.feature import multiscale_basic_features
from skimage.segmentation import find_boundaries
from sklearn.ensemble import RandomForestClassifier

import imgquant
from benchmarks.common import list_corpus_files, print_table
from benchmarks.draw_samples import field

type Array = NDArray[Any]
type Example = tuple[Array, Array]  # An image, and its labels from 1.
type Classifier = Callable[[Array], Array]

STROKE_COUNT = 12
STROKE_LENGTH = 50
STROKE_WIDTH = 3
TREE_COUNT = 50
MOSAIC_SIZE = 384
MOSAIC_CELL_COUNT = 9
SPEED_IMAGE_SIZE = 2000
MIN_REGION_SHARE = 0.1


class Task(NamedTuple):
    """A training example, the examples on which it is scored, and the score of predicted against true labels."""

    training: Example
    tests: list[Example]
    score: Callable[[Array, Array], float]


def compute_accuracy(predicted: Array, expected: Array) -> float:
    """Return the fraction of the pixels with a true label that are predicted right."""
    return float(np.mean((predicted == expected)[expected > 0]))


def compute_iou(predicted: Array, expected: Array) -> float:
    """Return the intersection over union of class 2."""
    return float(np.sum((predicted == 2) & (expected == 2)) / np.sum((predicted == 2) | (expected == 2)))


def compute_dice(predicted: Array, expected: Array) -> float:
    """Return the Dice coefficient of class 2."""
    iou = compute_iou(predicted, expected)
    return 2 * iou / (1 + iou)


def draw_strokes(labels: Array, seed: int) -> Array:
    """Return a label raster of horizontal and vertical strokes, each clipped to its class."""
    random = np.random.default_rng(seed)
    raster = np.zeros(labels.shape, np.uint8)
    for label in range(1, int(labels.max()) + 1):
        positions = np.argwhere(labels == label)
        for row, column in positions[random.integers(len(positions), size=STROKE_COUNT)]:
            height, width = random.permutation([STROKE_LENGTH, STROKE_WIDTH])
            top = max(row - height // 2, 0)
            left = max(column - width // 2, 0)
            box = np.s_[top : top + height, left : left + width]
            raster[box][labels[box] == label] = label
    return raster


def make_mosaic(seed: int) -> Example:
    """Return Voronoi cells of brick, grass and gravel. Even and odd seeds use opposite halves of each texture."""
    random = np.random.default_rng(seed)
    centers = random.uniform(0, MOSAIC_SIZE, (MOSAIC_CELL_COUNT, 2, 1, 1))
    classes = np.square(np.indices((MOSAIC_SIZE, MOSAIC_SIZE)) - centers).sum(axis=1).argmin(axis=0) % 3
    textures = [
        np.pad(np.split(texture, 2)[seed % 2], [(0, MOSAIC_SIZE), (0, 0)], "symmetric")[:MOSAIC_SIZE, :MOSAIC_SIZE]
        for texture in (skimage.data.brick(), skimage.data.grass(), skimage.data.gravel())
    ]
    return np.choose(classes, textures), classes + 1


def make_membranes(seed: int) -> Example:
    """Return generated dark membranes between cells that are filled with real texture, under noise."""
    random = np.random.default_rng(seed)
    is_center = random.random((MOSAIC_SIZE, MOSAIC_SIZE)) < 1 / 1500
    nearest = ndimage.distance_transform_edt(~is_center, return_distances=False, return_indices=True)
    is_membrane = ndimage.binary_dilation(find_boundaries(nearest[0] * MOSAIC_SIZE + nearest[1]))
    interior = np.rot90(skimage.data.gravel(), seed)[:MOSAIC_SIZE, :MOSAIC_SIZE]
    values = 70 + 0.6 * interior - 50 * ndimage.gaussian_filter(is_membrane * 1.0, 1.5)
    return (values + random.normal(0, 20, values.shape)).clip(0, 255).astype(np.uint8), is_membrane + 1


def iterate_generated_tasks(make_example: Callable[[int], Example], score: Any, half: int) -> Iterator[Task]:
    """Yield three tasks, each with two test images."""
    for seed in range(100 * half, 100 * half + 12, 4):
        yield Task(make_example(seed), [make_example(seed + 1), make_example(seed + 3)], score)


def make_field(seed: int) -> Example:
    """Return generated plants on unevenly lit soil."""
    image, is_plant = field(seed, 0.1, (240, 320))
    return image, is_plant + 1


def iterate_nuclei_tasks(modality: str, half: int, *, borders: bool) -> Iterator[Task]:
    """Yield tasks on triples of 256-pixel-high images of similar brightness. Class 2 is the nuclei or their borders."""
    examples = []
    for path in list_corpus_files(f"nuclei/images/{modality}-*")[half::2]:
        image = np.asarray(Image.open(path).convert("RGB" if modality == "stained" else "L"))
        objects = np.asarray(Image.open(path.parents[1] / "labels" / path.name))
        if len(image) == 256 and objects.max() >= STROKE_COUNT:
            is_border = ndimage.binary_dilation(find_boundaries(objects, mode="inner"))
            examples.append((image, np.where(is_border, 2, 1 + 2 * (objects > 0)) if borders else 1 + (objects > 0)))
    examples.sort(key=lambda example: example[0][example[1] == 2].mean())
    triples = [examples[start : start + 3] for start in range(0, len(examples) - 2, 3)]
    for first, training, last in triples[:: max(len(triples) // 4, 1)]:
        yield Task(training, [first, last], compute_dice if borders else compute_iou)


def iterate_photo_tasks(half: int) -> Iterator[Task]:
    """Yield tasks whose classes are the large regions of a BSDS photo's first segmentation."""
    for path in list_corpus_files("segmentation/*.jpg")[half::2][:8]:
        regions = scipy.io.loadmat(path.with_suffix(".mat"))["groundTruth"][0, 0]["Segmentation"][0, 0]
        is_large = np.bincount(regions.ravel()) >= MIN_REGION_SHARE * regions.size
        if is_large.sum() > 1:
            example = np.asarray(Image.open(path)), (np.cumsum(is_large) * is_large)[regions]
            yield Task(example, [example], compute_accuracy)


def create_tasks(half: int) -> dict[str, list[Task]]:
    """Return the tasks of the tuning half, 0, or of the held-out half, 1."""
    return {
        "brick, grass and gravel: accuracy": list(iterate_generated_tasks(make_mosaic, compute_accuracy, half)),
        "generated membranes: Dice": list(iterate_generated_tasks(make_membranes, compute_dice, half)),
        "generated plants on soil: IoU": list(iterate_generated_tasks(make_field, compute_iou, half)),
        "fluorescent nuclei: IoU": list(iterate_nuclei_tasks("fluorescence", half, borders=False)),
        "their borders: Dice": list(iterate_nuclei_tasks("fluorescence", half, borders=True)),
        "stained nuclei: IoU": list(iterate_nuclei_tasks("stained", half, borders=False)),
        "BSDS regions: accuracy": list(iterate_photo_tasks(half)),
    }


def train_imgquant(image: Array, strokes: Array) -> Classifier:
    """Teach classes with the default options."""
    classes = imgquant.segment(image, teach=strokes).classes
    return lambda test_image: imgquant.segment(test_image, palette=classes).labels


def train_forest(image: Array, strokes: Array) -> Classifier:
    """Fit a forest to scikit-image's default multiscale features."""

    def extract_rows(source: Array) -> Array:
        features = multiscale_basic_features(source, channel_axis=-1 if source.ndim == 3 else None)
        return features.reshape(-1, features.shape[-1])

    forest = RandomForestClassifier(TREE_COUNT, random_state=0)
    forest.fit(extract_rows(image)[strokes.ravel() > 0], strokes[strokes > 0])
    return lambda test_image: forest.predict(extract_rows(test_image)).reshape(test_image.shape[:2])


def score_tasks(tasks: list[Task], train: Callable[[Array, Array], Classifier]) -> float:
    """Return the mean score over all test images of `tasks`."""
    scores = []
    for seed, ((image, labels), tests, score) in enumerate(tasks):
        strokes = draw_strokes(labels, seed)
        classify = train(image, strokes)
        for test_image, expected in tests:
            scores.append(score(classify(test_image), expected * (strokes == 0) if test_image is image else expected))
    return float(np.mean(scores))


def measure_cpu_seconds(train: Callable[[Array, Array], Classifier]) -> float:
    """Return the CPU time of applying classes that were taught on a mosaic to 4 megapixels."""
    image, labels = make_mosaic(0)
    classify = train(image, draw_strokes(labels, 0))
    large_image = np.pad(make_mosaic(1)[0], (0, SPEED_IMAGE_SIZE - MOSAIC_SIZE), "symmetric")
    start = time.process_time()
    classify(large_image)
    return time.process_time() - start


def main() -> None:
    """Print the scores on the held-out half, and the CPU times."""
    trainers = (train_imgquant, train_forest)
    rows = [
        [name, *(f"{score_tasks(tasks, train):.3f}" for train in trainers)] for name, tasks in create_tasks(1).items()
    ]
    rows.append(["CPU seconds on 4 MP", *(f"{measure_cpu_seconds(train):.2f}" for train in trainers)])
    print_table("Scribbles", ["Task", "imgquant", "Random forest"], rows)
