"""Try the codings on a sample of tiles, to discard those that cannot win and to predict where the others start."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from imgquant.compression.candidates import LossyCandidate
from imgquant.compression.codings import Coding, encode_to_target
from imgquant.compression.lossy import predict_encoder_quality
from imgquant.compression.request import CompressRequest
from imgquant.compression.secant import clamp
from imgquant.compression.targets import RateTarget
from imgquant.core.image import Frame, Image
from imgquant.features.sampling import GOLDEN_RATIO_CONJUGATE

TILE_SIZE = 64  # A multiple of every encoder's block, so that no block straddles a seam.
SAMPLE_FRACTION = 1 / 8
MOSAIC_SIDES = (3, 8)  # The smallest and the largest number of tiles along a side.
MIN_SCREENED_PIXELS = 150_000  # A smaller image is its own sample.
# A coding is discarded if its cost on the sample is this many times the lowest. The sample ranks two subsamplings of
# one encoder reliably, and two lossy encoders fairly well; a dictionary coder gains more from the whole image.
SAME_ENCODER_MARGIN = 1.0
LOSSY_MARGIN = 1.1
DICTIONARY_MARGIN = 1.5


class Screening(NamedTuple):
    """The codings, each list with the lowest predicted cost first."""

    promising: list[Coding]
    discarded: list[Coding]  # To be tried only if none of the others meets the target.


def screen_codings(request: CompressRequest, codings: list[Coding], target: RateTarget) -> Screening:
    """Rank `codings` by their cost at `target` on a mosaic of the image's tiles."""
    image = request.reference
    if image.frame_count > 1 or image.pixel_count < MIN_SCREENED_PIXELS or min(image.width, image.height) < TILE_SIZE:
        return Screening(codings, [])
    mosaic = sample_tiles(image)
    mosaic_request = request._replace(reference=mosaic)
    mosaic_target = target._replace(max_bytes=target.max_bytes * mosaic.pixel_count / image.pixel_count)
    costs: dict[Coding, float] = {}
    for coding in sorted(codings, key=lambda coding: coding.kind != "lossy"):  # The quickest bound comes first.
        max_cost = min((_get_margin(coding, other) * cost for other, cost in costs.items()), default=math.inf)
        candidate = encode_to_target(mosaic_request, coding, mosaic_target, max_cost, is_sample=True)
        if isinstance(candidate, LossyCandidate):
            coding = coding._replace(start_quality=predict_encoder_quality(candidate, mosaic_target))
        costs[coding] = math.inf if candidate is None else mosaic_target.predict_cost(candidate)

    screening = Screening([], [])
    for coding in sorted(costs, key=costs.__getitem__):
        is_dominated = any(costs[coding] > _get_margin(coding, other) * costs[other] for other in screening.promising)
        (screening.discarded if is_dominated else screening.promising).append(coding)
    return screening


def _get_margin(coding: Coding, other: Coding) -> float:
    if coding.kind != "lossy" or other.kind != "lossy":
        return DICTIONARY_MARGIN
    return SAME_ENCODER_MARGIN if coding.format == other.format else LOSSY_MARGIN


def sample_tiles(image: Image) -> Image:
    """Return a square mosaic of tiles that lie on a Fibonacci lattice over a still image."""
    side = round(clamp(math.sqrt(image.pixel_count * SAMPLE_FRACTION) / TILE_SIZE, *MOSAIC_SIDES))
    positions = np.arange(side * side) + 0.5
    tops = TILE_SIZE * (positions / len(positions) * (image.height // TILE_SIZE)).astype(int)
    lefts = TILE_SIZE * (positions * GOLDEN_RATIO_CONJUGATE % 1 * (image.width // TILE_SIZE)).astype(int)
    pixels = image.get_first_pixels()
    tiles = [pixels[top : top + TILE_SIZE, left : left + TILE_SIZE] for top, left in zip(tops, lefts, strict=True)]
    mosaic = np.block([tiles[start : start + side] for start in range(0, len(tiles), side)])
    frames = [Frame.from_pixels(mosaic)]
    return replace(
        image,
        width=len(mosaic),
        height=len(mosaic),
        iterate_frames=frames.__iter__,
        kind="display",
        load_indexed=None,
    )
