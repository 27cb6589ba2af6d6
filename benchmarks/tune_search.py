"""Fit the constants of the distortion model and of the rate model on the tuning half, by coordinate descent.

The objective is the fewest bytes at pngquant's k, within limits on the quality metrics. Each constant in turn is
scaled up or down while the loss falls, on the kind of image that it affects. One pass takes about ten minutes.
Run: python -m benchmarks.tune_search [photos] [graphics] [gradients]
"""

import math
import sys
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import numpy as np

import imgquant
from benchmarks.common import HALVES, get_cached_result, limit_images, list_corpus_files
from benchmarks.draw_gradients import write_vivid_gradients
from benchmarks.peers import encode_with_pngquant
from benchmarks.scores import (
    compute_butteraugli,
    compute_chroma_error,
    compute_luma_dissimilarity,
    compute_max_channel_error,
    compute_score,
    compute_streak_energy,
)
from imgquant.io.loader import load_image
from imgquant.palette import fit_problem
from imgquant.parallel import thread_limit
from imgquant.reconstruction.rdo import deflate, distortion, parameters

type ConstantValue = float | tuple[float, ...]
type ConstantValues = dict[str, ConstantValue]


class Coordinate(NamedTuple):
    """One number that is tuned."""

    name: str  # A constant of one of TUNED_MODULES.
    step_factor: float
    index: int | None = None  # The element, if the constant is a tuple.
    k: int | None = None  # The only number of colors that it affects, if there is one.


class Metrics(NamedTuple):
    """A value for each term of the loss.

    As a measurement, each is the logarithm of our value over pngquant's. The two score terms are instead the points
    lost against pngquant, over `SCORE_SCALE`.
    """

    size: float
    score_loss: float
    excess_score_loss: float  # The part beyond TOLERATED_SCORE_LOSS.
    luma_dissimilarity: float
    butteraugli: float
    streak_energy: float
    max_channel_error: float
    chroma_error: float


COLOR_COUNTS = parameters.COLOR_COUNTS
TUNED_MODULES = (parameters, distortion, deflate, fit_problem)


def list_coordinates_by_k(name: str, step_factor: float) -> list[Coordinate]:
    """Return the coordinates of a constant that has an element for each of `COLOR_COUNTS`."""
    return [Coordinate(name, step_factor, index, k) for index, k in enumerate(COLOR_COUNTS)]


COORDINATES = {
    "photos": [
        Coordinate("RED_GREEN_WEIGHT", 1.15),
        Coordinate("BLUE_YELLOW_WEIGHT", 1.15),
        Coordinate("OPSIN_MIXING", 1.4, index=0),
        Coordinate("OPSIN_BIASES", 2, index=0),
        Coordinate("OUTLIER_PENALTIES", 2.5, index=0),
        *list_coordinates_by_k("RESIDUAL_DECAYS", 1.2),
        Coordinate("SMOOTH_RESIDUAL_DECAY", 1.6),
        Coordinate("LEFT_WEIGHT", 1.4),
        Coordinate("RESIDUAL_MASKING_EXPONENT", 1.3),
        Coordinate("PIXEL_MASKING_EXPONENT", 1.4),
        Coordinate("MASKING_VARIANCE", 2),
        Coordinate("TEXTURE_ERROR_WEIGHT", 1.3),
        Coordinate("SMOOTH_LAMBDA_SCALE", 1.5),
        Coordinate("SMOOTH_WEIGHT", 1.7),
        Coordinate("LOW_CONTRAST_WEIGHT", 3),
        Coordinate("LITERAL_BITS", 2),
        Coordinate("MATCH_BITS", 1.12),
        Coordinate("MATCH_PIXEL_BITS", 1.4),
        Coordinate("ROW_DISTANCE_DISCOUNT_BITS", 2),
        Coordinate("HASH_CELL_SIZE", 1.5),
        *list_coordinates_by_k("PIXEL_ERROR_WEIGHTS", 1.06),
        *list_coordinates_by_k("LAMBDA_FRACTIONS", 1.08),
    ],
    "graphics": [
        Coordinate("ALPHA_WEIGHT", 1.2),
        Coordinate("MIN_ERROR", 1.3),
        Coordinate("INVISIBLE_ERROR", 1.4),
        *list_coordinates_by_k("GRAPHIC_LAMBDA_SCALES", 1.15),
    ],
    "gradients": [
        Coordinate("VIVID_LAMBDA_FRACTION", 1.4),
        Coordinate("VIVID_RESIDUAL_DECAY", 1.25),
        Coordinate("VIVID_PIXEL_ERROR_WEIGHT", 1.25),
        Coordinate("OUTLIER_PENALTIES", 2, index=1),
        Coordinate("OPSIN_BIASES", 1.5, index=1),
    ],
}

MIN_IMPROVEMENT = 0.002  # A smaller fall of the loss is noise. 0.01 corresponds to 1% of the bytes.
SCORE_SCALE = 40  # About this many points of score are worth a factor of e in bytes.
TOLERATED_SCORE_LOSS = 3  # In points, for one image.
LIMIT_PENALTY_WEIGHT = 50  # Of the squared excess of a metric over its limit.
DISSIMILARITY_OFFSET = 1e-4  # These offsets keep the logarithms stable for nearly exact images.
CHANNEL_ERROR_OFFSET = 10
CHROMA_ERROR_OFFSET = 0.01
LOSS_WEIGHTS = {
    "photos": Metrics(1, 0.8, 8, 0.3, 0.15, 0.1, 0.03, 0),
    "graphics": Metrics(1, 1, 8, 0.1, 0.1, 0.05, 0.03, 0),
    "gradients": Metrics(0.3, 0.3, 1, 0, 0, 0.05, 1, 0),
}
# A constant for one k sets the trade-off between size and quality, so the limits constrain it more than the weights.
SINGLE_K_WEIGHT_SCALES = Metrics(1, 0.3, 1, 0.3, 0.3, 1, 1, 1)

# The limits are stricter than the targets, to leave a margin for other images.
NO_LIMITS = Metrics(*[math.inf] * len(Metrics._fields))
MIN_SCORE_GAINS = {8: 2.5, 16: 2.5, 64: 1.8, 256: 1}
MAX_DISSIMILARITY_RATIOS = {8: 1.1, 16: 1.1, 64: 1.19, 256: 1.38}
MAX_BUTTERAUGLI_RATIOS = {"photos": 0.96, "graphics": 0.95}
MAX_CHROMA_ERROR_RATIOS = {("photos", 8): 0.88, ("photos", 16): 0.88}  # By kind and k. The others have no limit.
MAX_GRADIENT_SIZE_RATIO = 0.8
MAX_GRADIENT_ERROR_RATIOS = {8: 1.1, 16: 1.1, 64: 1.1, 256: 0.88}

GRADIENT_SEEDS = (0, 1, 2)
MAX_PIXEL_COUNT = 2_000_000  # Larger images would dominate the running time.

load_cached_image = cache(load_image)


def get_limits(kind: str, k: int) -> Metrics:
    """Return the upper limit of the mean of each metric, for one `kind` of image at `k` colors."""
    if kind == "gradients":
        return NO_LIMITS._replace(
            size=math.log(MAX_GRADIENT_SIZE_RATIO),
            score_loss=0,
            max_channel_error=math.log(MAX_GRADIENT_ERROR_RATIOS[k]),
        )
    return NO_LIMITS._replace(
        score_loss=-MIN_SCORE_GAINS[k] / SCORE_SCALE,
        luma_dissimilarity=math.log(MAX_DISSIMILARITY_RATIOS[k]),
        butteraugli=math.log(MAX_BUTTERAUGLI_RATIOS[kind]),
        chroma_error=math.log(MAX_CHROMA_ERROR_RATIOS.get((kind, k), math.inf)),
    )


def find_module(constant_name: str) -> ModuleType:
    """Return the first of `TUNED_MODULES` that has the constant."""
    for module in TUNED_MODULES:
        if hasattr(module, constant_name):
            return module
    raise LookupError(f"constant_name={constant_name!r} is in none of TUNED_MODULES; update COORDINATES")


def get_constants() -> ConstantValues:
    """Return the current value of every tuned constant."""
    names = sorted({coordinate.name for coordinates in COORDINATES.values() for coordinate in coordinates})
    return {name: getattr(find_module(name), name) for name in names}


def set_constants(constants: ConstantValues) -> None:
    """Assign `constants` in this process, and clear the caches that may depend on them."""
    for name, value in constants.items():
        setattr(find_module(name), name, value)
    for module in TUNED_MODULES:
        for member in list(vars(module).values()):
            if hasattr(member, "cache_clear"):
                member.cache_clear()


def scale_coordinate(constants: ConstantValues, coordinate: Coordinate, factor: float) -> ConstantValues:
    """Return a copy of `constants` with one coordinate multiplied by `factor`."""
    value = constants[coordinate.name]
    if coordinate.index is None:
        return constants | {coordinate.name: round_constant(value * factor)}
    elements = list(value)
    elements[coordinate.index] = round_constant(elements[coordinate.index] * factor)
    return constants | {coordinate.name: tuple(elements)}


def round_constant(value: float) -> float:
    """Round to two significant digits, or to three from 10."""
    digit_count = 2 if value < 10 else 3
    return float(f"{value:.{digit_count}g}")


def compute_log_metrics(kind: str, path: Path, data: bytes) -> Metrics:
    """Return the metrics of the encoded file `data`, before pngquant's are subtracted."""
    log_dissimilarity = 0.0
    log_butteraugli = 0.0
    if kind != "gradients":  # Their weights are 0 for gradients.
        log_dissimilarity = math.log(compute_luma_dissimilarity(path, data) + DISSIMILARITY_OFFSET)
        log_butteraugli = math.log(compute_butteraugli(path, data))
    return Metrics(
        size=math.log(len(data)),
        score_loss=-compute_score(path, data) / SCORE_SCALE,
        excess_score_loss=0,
        luma_dissimilarity=log_dissimilarity,
        butteraugli=log_butteraugli,
        streak_energy=math.log(compute_streak_energy(path, data)),
        max_channel_error=math.log(compute_max_channel_error(path, data) + CHANNEL_ERROR_OFFSET),
        chroma_error=math.log(compute_chroma_error(path, data) + CHROMA_ERROR_OFFSET),
    )


def measure_image(path: Path, constants: ConstantValues, kind: str, k: int) -> Metrics:
    """Quantize one image with `constants` in a worker process, and return its metrics relative to pngquant's."""
    thread_limit.set(1)
    set_constants(constants)
    our_metrics = compute_log_metrics(kind, path, imgquant.quantize(load_cached_image(path), k).to_bytes())
    peer_metrics = get_cached_result(
        f"tuner-{k}", path, lambda: compute_log_metrics(kind, path, encode_with_pngquant(path, k))
    )
    metrics = Metrics(*np.subtract(our_metrics, peer_metrics))
    return metrics._replace(excess_score_loss=max(metrics.score_loss - TOLERATED_SCORE_LOSS / SCORE_SCALE, 0))


def list_tuning_images(kind: str) -> list[Path]:
    """Return the images of one `kind` on which constants are fitted."""
    if kind == "gradients":
        return limit_images([path for seed in GRADIENT_SEEDS for path in write_vivid_gradients(seed)])
    paths = list_corpus_files(f"{kind}/*.png")[HALVES["tuning"]]
    return limit_images([path for path in paths if load_cached_image(path).pixel_count < MAX_PIXEL_COUNT])


class Objective:
    """The loss on one kind of image, with a cache of its measurements."""

    def __init__(self, executor: Executor, kind: str) -> None:
        """Measure the tuning images of `kind` on `executor`, whose workers must be processes."""
        self._executor = executor
        self._kind = kind
        self._paths = list_tuning_images(kind)
        self._cache: dict[tuple[object, ...], Metrics] = {}

    def compute_mean_metrics(self, constants: ConstantValues, k: int) -> Metrics:
        """Return the mean of each metric over the images."""
        key = (k, *constants.items())
        if key not in self._cache:
            rows = self._executor.map(partial(measure_image, constants=constants, kind=self._kind, k=k), self._paths)
            self._cache[key] = Metrics(*np.mean(list(rows), axis=0))
        return self._cache[key]

    def compute_loss(self, constants: ConstantValues, k: int | None) -> float:
        """Return the loss at `k` colors, or its mean over `COLOR_COUNTS` if `k` is None."""
        weights = np.array(LOSS_WEIGHTS[self._kind])
        color_counts = COLOR_COUNTS
        if k is not None:
            weights *= SINGLE_K_WEIGHT_SCALES
            color_counts = (k,)
        losses = []
        for color_count in color_counts:
            metrics = np.array(self.compute_mean_metrics(constants, color_count))
            excesses = np.maximum(metrics - get_limits(self._kind, color_count), 0)
            losses.append(metrics @ weights + LIMIT_PENALTY_WEIGHT * np.square(excesses).sum())
        return float(np.mean(losses))


def optimize_coordinate(objective: Objective, constants: ConstantValues, coordinate: Coordinate) -> ConstantValues:
    """Return `constants` after stepping one coordinate up, and then down, while the loss falls."""
    best_loss = objective.compute_loss(constants, coordinate.k)
    for factor in (coordinate.step_factor, 1 / coordinate.step_factor):
        while True:
            candidate = scale_coordinate(constants, coordinate, factor)
            loss = objective.compute_loss(candidate, coordinate.k)
            if loss >= best_loss - MIN_IMPROVEMENT:
                break
            constants = candidate
            best_loss = loss
    return constants


def print_metrics(k: int, metrics: Metrics) -> None:
    """Print mean metrics: the score terms in points, and the others as ratios to pngquant's."""
    cells = []
    for name, value in metrics._asdict().items():
        if name.endswith("score_loss"):
            cells.append(f"{name}={SCORE_SCALE * value:+.1f}")
        else:
            cells.append(f"{name}={math.exp(value):.3f}")
    print(f"k={k}", *cells, flush=True)


def main(*kinds: str) -> None:
    """Tune the constants for each of `kinds`, or for all kinds, and print their new values."""
    constants = get_constants()
    with ProcessPoolExecutor() as executor:
        for kind in kinds or COORDINATES:
            objective = Objective(executor, kind)
            for coordinate in COORDINATES[kind]:
                constants = optimize_coordinate(objective, constants, coordinate)
                print(coordinate.name, "=", constants[coordinate.name], flush=True)
            for k in COLOR_COUNTS:
                print_metrics(k, objective.compute_mean_metrics(constants, k))


if __name__ == "__main__":
    main(*sys.argv[1:])
