"""Comparison of a quality search with a peer's rate-quality curves, for the suites `same_score` and `formats`.

A curve is a series of files that the peer encodes from one image with one parameter varied. The peer's size at a
score is interpolated on each curve that reaches the score, and the smallest size counts.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

import numpy as np

import imgquant
from benchmarks.common import format_maximum, get_cached_result, time_call
from benchmarks.scores import compute_score

type Curve = list[list[float]]  # [score, size] points, sorted by score.
type CurveEncoder = Callable[[Path], Iterable[Iterable[bytes]]]

HEADER = (
    "Images",
    "Quality",
    "Effort",
    "Compared",
    "Bytes",
    "Worst",
    "Bytes at the target",
    "Median score",
    "Lowest score",
    "Time",
)


@dataclass(frozen=True)
class SearchCase:
    """The options of `imgquant.compress` for one table row, and the function that encodes the peer's curves."""

    title: str
    encode_curves: CurveEncoder
    format: str
    quality: float
    effort: str = "max"


class SearchResult(NamedTuple):
    """The result of one quality search."""

    path: Path
    score: float
    seconds: float
    size_ratio: float | None  # Over the peer's size at `score`. None if the peer cannot reach that score.
    target_size_ratio: float | None  # The same, but with no credit for a score above the requested quality.


def compute_curves(path: Path, encode_curves: CurveEncoder) -> list[Curve]:
    """Encode and score the peer's files for the image at `path`."""
    curves = []
    for files in encode_curves(path):
        points = [[compute_score(path, data), len(data)] for data in files]
        curves.append(sorted(points))
    return curves


def compute_size_ratio(size: int, score: float, curves: list[Curve]) -> float | None:
    """Return `size` over the smallest size on `curves` at `score`, or None if no curve reaches `score`."""
    peer_sizes = []
    for curve in curves:
        scores, sizes = np.transpose(curve)
        if score <= scores[-1]:
            peer_sizes.append(np.exp(np.interp(score, scores, np.log(sizes))))
    if not peer_sizes:
        return None
    return float(size / min(peer_sizes))


def measure_search(path: Path, case: SearchCase) -> SearchResult | None:
    """Compress one image and compare it with the peer. Return None if imgquant cannot reach the quality."""
    compress_image = partial(imgquant.compress, path, format=case.format, quality=case.quality, effort=case.effort)
    try:
        seconds, compressed = time_call(compress_image, repeat_count=1)
    except imgquant.TargetError:
        return None
    score = compute_score(path, compressed.data)
    size = len(compressed.data)
    curves = get_cached_result(case.encode_curves.__name__, path, partial(compute_curves, path, case.encode_curves))
    size_ratio = compute_size_ratio(size, score, curves)
    target_size_ratio = compute_size_ratio(size, min(score, case.quality), curves)
    return SearchResult(path, score, seconds, size_ratio, target_size_ratio)


def measure_case(executor: Executor, case: SearchCase, paths: list[Path]) -> list[object]:
    """Return the table row of `case` over `paths`, with the columns of `HEADER`."""
    results = [result for result in executor.map(partial(measure_search, case=case), paths) if result is not None]
    compared_results = [result for result in results if result.size_ratio is not None]
    row: list[object] = [case.title, case.quality, case.effort, f"{len(compared_results)} of {len(paths)}"]
    if not compared_results:
        return row + ["-"] * (len(HEADER) - len(row))
    size_ratios = [result.size_ratio for result in compared_results]
    lowest_result = min(results, key=lambda result: result.score)
    return [
        *row,
        geometric_mean(size_ratios),
        format_maximum(size_ratios, [result.path for result in compared_results]),
        geometric_mean(result.target_size_ratio for result in compared_results),
        f"{median(result.score for result in results):.1f}",
        f"{lowest_result.score:.1f} ({lowest_result.path.stem})",
        f"{geometric_mean(result.seconds for result in results):.1f} s",
    ]
