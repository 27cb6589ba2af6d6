"""Rate control for the lossy encoders, whose one parameter is a quality from 0 to 100."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from imgquant.arrays import Array
from imgquant.compression.candidates import LossyCandidate
from imgquant.compression.secant import Parameter, Trial, clamp, solve_by_secant
from imgquant.compression.targets import DISTORTION_ORIGIN, RateTarget

MAX_ENCODER_QUALITY = 100
# The solver's parameter is this minus the encoder quality. Distortion is about proportional to it, by the next factor,
# and size about inversely proportional.
COARSENESS_ORIGIN = 110
COARSENESS_PER_DISTORTION = frozendict(jpeg=1.3, webp=1.3, avif=1.9, heif=2.2)
START_QUALITY_FOR_SIZE = 65
SLACK_TOLERANCE = 0.04  # One step of the encoder quality changes the slack by about 0.03.
# A mosaic of tiles scores a little higher than its image, by about half of this. A prediction needs no more precision.
SAMPLE_SLACK_TOLERANCE = 0.16

WHITE = 0xFFFFFFFF
WHITE_BLOCK_SIZE = 32  # A block of this size holds a whole macroblock, wherever the grid lies.
MAX_WHITE_STEPS = 12


type LossyEncoder = Callable[[int], LossyCandidate]  # From an encoder quality.


def guess_encoder_quality(format: str, target: RateTarget) -> int:
    """Return the encoder quality at which a typical photo meets `target`."""
    if target.quality is None:
        return START_QUALITY_FOR_SIZE
    return _convert_to_encoder_quality(COARSENESS_PER_DISTORTION[format] * (DISTORTION_ORIGIN - target.quality))


def _convert_to_encoder_quality(coarseness: float) -> int:
    return round(clamp(COARSENESS_ORIGIN - coarseness, 0, MAX_ENCODER_QUALITY))


def search_lossy_target(
    encode: LossyEncoder, target: RateTarget, start_quality: int, max_cost: float, *, is_sample: bool = False
) -> LossyCandidate | None:
    """Find the encoder quality that just meets `target`, and keeps white areas white.

    Parameters
    ----------
    encode : callable
        Returns the candidate for an encoder quality.
    target : RateTarget
        The score or the size.
    start_quality : int
        The first encoder quality to try.
    max_cost : float
        The cost of the best other candidate.
    is_sample : bool
        Whether the result serves only `predict_encoder_quality`, so that a rough solution is enough.

    Returns
    -------
    LossyCandidate or None
        The nearest candidate if the target is infeasible, and None if the first trial costs more than `max_cost`.
    """
    encode = cache(encode)

    def evaluate(coarseness: float) -> Trial[LossyCandidate]:
        candidate = encode(_convert_to_encoder_quality(coarseness))
        return Trial(candidate, coarseness, target.compute_slack(candidate))

    start = evaluate(COARSENESS_ORIGIN - start_quality)
    if max_cost < math.inf and target.bound_cost(start.result) > max_cost:
        return None
    coarseness = Parameter(
        minimum=COARSENESS_ORIGIN - MAX_ENCODER_QUALITY,
        maximum=COARSENESS_ORIGIN,
        slope=-target.direction,
        is_integer=True,
        tolerance=SAMPLE_SLACK_TOLERANCE if is_sample else SLACK_TOLERANCE,
    )
    solution = solve_by_secant(evaluate, start, coarseness)
    if is_sample or not solution.is_feasible:
        return solution.result
    return _preserve_white(encode, solution.result, target)


def predict_encoder_quality(sample: LossyCandidate, target: RateTarget) -> int:
    """Return the encoder quality at which the whole image should meet the target that `sample` was made for."""
    expected_slack = 0 if target.quality is None else SAMPLE_SLACK_TOLERANCE / 2
    correction = math.exp(target.direction * (target.compute_slack(sample) - expected_slack))
    return _convert_to_encoder_quality((COARSENESS_ORIGIN - sample.encoder_quality) * correction)


def _preserve_white(encode: LossyEncoder, solution: LossyCandidate, target: RateTarget) -> LossyCandidate:
    """Step to the nearest encoder quality that also meets `target`, and whose DC quantizer does not round white down.

    A white of 254 hardly changes the score, but shows as a gray box on a white page.
    """
    is_white_block = _find_white_blocks(solution.reference.get_first_pixels())
    if not is_white_block.any():
        return solution
    middle = WHITE_BLOCK_SIZE // 2
    for step in range(MAX_WHITE_STEPS):
        encoder_quality = solution.encoder_quality + step * target.direction
        if not 0 <= encoder_quality <= MAX_ENCODER_QUALITY:
            break
        candidate = encode(encoder_quality)
        center_pixels = _split_blocks(candidate.decode().get_first_pixels())[:, middle, :, middle]
        if np.mean(center_pixels[is_white_block] == WHITE) > 0.5 and target.compute_slack(candidate) >= 0:
            return candidate
    return solution


def _find_white_blocks(pixels: Array) -> Array:
    return _split_blocks(pixels).min(axis=(1, 3)) == WHITE


def _split_blocks(pixels: Array) -> Array:
    """View the whole blocks of (h, w) pixels as (block rows, size, block columns, size)."""
    row_count, column_count = (side // WHITE_BLOCK_SIZE for side in pixels.shape)
    whole_blocks = pixels[: row_count * WHITE_BLOCK_SIZE, : column_count * WHITE_BLOCK_SIZE]
    return whole_blocks.reshape(row_count, WHITE_BLOCK_SIZE, column_count, WHITE_BLOCK_SIZE)
