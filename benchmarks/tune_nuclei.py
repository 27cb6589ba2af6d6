"""Fit `FEATURE_WEIGHTS` of imgquant.segmentation.detection.scoring on the tuning half of the nuclei corpus.

Perturbed copies are included, so that the weights suit other microscopes and specimens.
Run: python -m benchmarks.tune_nuclei
"""

from collections.abc import Iterator

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.nuclei import compute_best_overlaps, load_samples, select_subset
from benchmarks.perturb_nuclei import PERTURBATIONS, Sample
from imgquant.arrays import Array
from imgquant.segmentation.detection.candidates import generate_candidates
from imgquant.segmentation.detection.estimation import fit_raster
from imgquant.segmentation.detection.model import ObjectOverrides
from imgquant.segmentation.detection.scoring import FEATURE_WEIGHTS
from imgquant.segmentation.detection.signal import prepare_raster

MIN_OVERLAP = 0.55  # A positive example exceeds the benchmark's 0.5, so that the better of two outlines is preferred.
BRIGHTFIELD_REPEAT_COUNT = 4  # The tuning half has only two such images.


def iterate_training_samples() -> Iterator[Sample]:
    """Yield the tuning half of the corpus, and perturbed copies of it."""
    fluorescence = load_samples("fluorescence", "tuning")
    stained = load_samples("stained", "tuning")
    yield from fluorescence + stained + load_samples("brightfield", "tuning") * BRIGHTFIELD_REPEAT_COUNT
    for name in ("wide_range", "clipped", "noisy", "double", "foci"):
        yield from (PERTURBATIONS[name](*sample) for sample in select_subset(fluorescence))
    yield from (PERTURBATIONS["tissue"](*sample) for sample in stained)


def iterate_examples(image: Array, expected: Array) -> Iterator[tuple[Array, Array, Array]]:
    """Yield the features, classes and weights of the candidates at each threshold. Images weigh about the same."""
    raster = prepare_raster(image)
    model, signal = fit_raster(raster, ObjectOverrides())
    if signal is None:
        return
    for labels, features in generate_candidates(signal, raster, model):
        included = 1 + np.flatnonzero(np.bincount(labels.ravel())[1:] >= model.min_area)
        rows = np.column_stack([features[name] for name in FEATURE_WEIGHTS])[included]
        is_object = compute_best_overlaps(expected, labels)[included] > MIN_OVERLAP
        yield rows, is_object, np.full(len(included), 1 / expected.max())


def main() -> None:
    """Fit the weights of the candidate score, and print them."""
    examples = [example for sample in iterate_training_samples() for example in iterate_examples(*sample)]
    rows, is_object, weights = map(np.concatenate, zip(*examples, strict=True))
    regression = LogisticRegression(fit_intercept=False, solver="newton-cholesky")
    regression.fit(rows, is_object, sample_weight=weights / weights.mean())
    for name, weight in zip(FEATURE_WEIGHTS, regression.coef_[0], strict=True):
        print(f'    "{name}": {weight:.2f},')


if __name__ == "__main__":
    main()
