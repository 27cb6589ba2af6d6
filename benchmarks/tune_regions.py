"""Fit `CUE_WEIGHTS` of imgquant.segmentation.regions.merging on the tuning half of BSDS500, with CMA-ES.

To limit overfitting, each image is also used mirrored and transposed, and is scored at three merge costs.
Run: python -m benchmarks.tune_regions [GENERATION_COUNT]
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
lazy import cma

from benchmarks.common import HALVES, limit_images, list_corpus_files
from benchmarks.regions import compute_agreement, compute_contingency_table, load_ground_truths
from imgquant.io.loader import load_image
from imgquant.segmentation.regions.merging import (
    CUE_WEIGHTS,
    MAX_MERGE_COST,
    MergeTree,
    RegionGraph,
    build_region_graph,
    compute_merge_tree,
    cut_merge_tree,
)
from imgquant.segmentation.regions.superpixels import SUPERPIXEL_COUNT, compute_superpixels

AUGMENTATIONS = (np.asarray, np.fliplr, np.flipud, np.transpose)
MERGE_COSTS = (MAX_MERGE_COST - 0.1, MAX_MERGE_COST, MAX_MERGE_COST + 0.1)
AGREEMENT_WEIGHTS = (-1, -1.2, 0.25)  # Of the covering, the Rand index and the variation of information, in the loss.
REGULARIZATION_WEIGHT = 0.004  # Of the squared distance from the current CUE_WEIGHTS.
INITIAL_STEP_SIZE = 0.15
CMA_OPTIONS = {"seed": 1, "popsize": 20, "verbose": -9, "CMA_diagonal": 15}
DEFAULT_GENERATION_COUNT = 100
PROGRESS_INTERVAL = 10  # In generations.


class Example(NamedTuple):
    """The superpixel graph of one image, and the contingency table of its superpixels with each ground truth."""

    graph: RegionGraph
    contingency_tables: list[np.ndarray]


@cache
def load_example(path: Path, augmentation_index: int) -> Example:
    """Build the example for the image at `path`, transformed by one of `AUGMENTATIONS`."""
    augment = AUGMENTATIONS[augmentation_index]
    pixels = np.ascontiguousarray(augment(load_image(path).get_first_pixels()))
    superpixels = compute_superpixels(pixels, SUPERPIXEL_COUNT)
    tables = [compute_contingency_table(superpixels, augment(true_labels)) for true_labels in load_ground_truths(path)]
    return Example(build_region_graph(pixels, superpixels), tables)


def evaluate_cut(example: Example, tree: MergeTree, max_cost: float) -> np.ndarray:
    """Return the mean agreement with the ground truths of the regions that merging up to `max_cost` gives."""
    region_labels = cut_merge_tree(tree, "auto", max_cost)
    order = np.argsort(region_labels, kind="stable")
    _, region_starts = np.unique(region_labels[order], return_index=True)
    region_tables = [np.add.reduceat(table[order], region_starts) for table in example.contingency_tables]
    return np.mean([compute_agreement(table) for table in region_tables], axis=0)


def evaluate_weights(
    cue_weights: np.ndarray, half: str, augmentation_index: int = 0, max_costs: tuple[float, ...] = (MAX_MERGE_COST,)
) -> np.ndarray:
    """Return the mean covering, Rand index and variation of information over one `half` of the corpus."""
    agreements = []
    for path in limit_images(list_corpus_files("segmentation/*.jpg")[HALVES[half]]):
        example = load_example(path, augmentation_index)
        tree = compute_merge_tree(example.graph, cue_weights)
        agreements.extend(evaluate_cut(example, tree, max_cost) for max_cost in max_costs)
    return np.mean(agreements, axis=0)


def compute_loss(flat_weights: np.ndarray, augmentation_index: int) -> float:
    """Return the regularized loss of flattened cue weights on the tuning half."""
    cue_weights = flat_weights.reshape(CUE_WEIGHTS.shape)
    agreement = evaluate_weights(cue_weights, "tuning", augmentation_index, MERGE_COSTS)
    penalty = REGULARIZATION_WEIGHT * np.square(cue_weights - CUE_WEIGHTS).sum()
    return float(agreement @ AGREEMENT_WEIGHTS + penalty)


def main(generation_count: int = DEFAULT_GENERATION_COUNT) -> None:
    """Print the fitted weights, and their agreement on the confirming half."""
    strategy = cma.CMAEvolutionStrategy(CUE_WEIGHTS.ravel(), INITIAL_STEP_SIZE, CMA_OPTIONS)
    with ProcessPoolExecutor() as executor:
        for generation in range(generation_count):
            candidates = strategy.ask()
            compute_candidate_loss = partial(compute_loss, augmentation_index=generation % len(AUGMENTATIONS))
            strategy.tell(candidates, list(executor.map(compute_candidate_loss, candidates)))
            if (generation + 1) % PROGRESS_INTERVAL == 0:
                agreement = evaluate_weights(strategy.mean.reshape(CUE_WEIGHTS.shape), "tuning")
                print(generation + 1, agreement.round(3), flush=True)
    cue_weights = strategy.mean.reshape(CUE_WEIGHTS.shape).round(2)
    print("CUE_WEIGHTS =", cue_weights.tolist())
    print("confirming half:", evaluate_weights(cue_weights, "confirming").round(3))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
