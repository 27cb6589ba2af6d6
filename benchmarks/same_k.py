"""Bytes, scores and chroma error against pngquant's, at the same number of colors."""

import itertools
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np

import imgquant
from benchmarks.common import format_maximum, get_cached_result, get_efforts, print_table, select_images
from benchmarks.peers import encode_with_pngquant
from benchmarks.scores import compute_butteraugli, compute_chroma_error, compute_luma_dissimilarity, compute_score

COLOR_COUNTS = {"photos": (8, 16, 64, 256), "graphics": (16, 64, 256)}  # By corpus directory.
RATIO_EPSILON = 1e-4  # Keeps ratios finite for exact images.
HEADER = (
    "Images",
    "Effort",
    "k",
    "Bytes",
    "SSIMULACRA2",
    "Lowest difference",
    "Butteraugli",
    "Fine",
    "Chroma error",
    "Worst chroma error",
)


class Metrics[Value](NamedTuple):
    """The size and the quality metrics of one file (floats), or of several (arrays)."""

    size: Value
    score: Value
    butteraugli: Value
    luma_dissimilarity: Value
    chroma_error: Value


def compute_metrics(path: Path, data: bytes) -> Metrics[float]:
    """Measure the encoded file `data` against the original at `path`."""
    return Metrics(
        size=len(data),
        score=compute_score(path, data),
        butteraugli=compute_butteraugli(path, data),
        luma_dissimilarity=compute_luma_dissimilarity(path, data),
        chroma_error=compute_chroma_error(path, data),
    )


def measure_imgquant(path: Path, k: int, effort: str) -> Metrics[float]:
    """Quantize one image with imgquant, and measure the result."""
    return compute_metrics(path, imgquant.quantize(path, k, effort=effort).to_bytes())


def measure_pngquant(path: Path, k: int) -> Metrics[float]:
    """Quantize one image with pngquant, and measure the result, unless it is cached."""
    values = get_cached_result(f"same-k-{k}", path, lambda: compute_metrics(path, encode_with_pngquant(path, k)))
    return Metrics(*values)


def compute_ratios(values: np.ndarray, peer_values: np.ndarray) -> np.ndarray:
    """Return `values` over `peer_values`, either of which may be 0."""
    return (values + RATIO_EPSILON) / (peer_values + RATIO_EPSILON)


def summarize_metrics(paths: list[Path], ours: Metrics[np.ndarray], peer: Metrics[np.ndarray]) -> list[object]:
    """Return the table cells that compare our metrics of `paths` with the peer's."""
    score_differences = ours.score - peer.score
    lowest_path = paths[score_differences.argmin()]
    chroma_ratios = compute_ratios(ours.chroma_error, peer.chroma_error)
    return [
        geometric_mean(ours.size / peer.size),
        f"{ours.score.mean():.1f} / {peer.score.mean():.1f}",
        f"{score_differences.min():+.1f} ({lowest_path.stem})",
        f"{ours.butteraugli.mean():.2f} / {peer.butteraugli.mean():.2f}",
        f"{geometric_mean(compute_ratios(ours.luma_dissimilarity, peer.luma_dissimilarity)):.2f}",
        f"{geometric_mean(chroma_ratios):.2f}",
        format_maximum(chroma_ratios, paths),
    ]


def generate_rows(executor: Executor) -> Iterator[list[object]]:
    """Yield a table row for each kind of image, effort and k."""
    for kind, color_counts in COLOR_COUNTS.items():
        paths = select_images(f"{kind}/*.png")
        for effort, k in itertools.product(get_efforts(), color_counts):
            our_rows = list(executor.map(partial(measure_imgquant, k=k, effort=effort), paths))
            peer_rows = list(executor.map(partial(measure_pngquant, k=k), paths))
            cells = summarize_metrics(paths, Metrics(*np.transpose(our_rows)), Metrics(*np.transpose(peer_rows)))
            yield [f"{len(paths)} {kind}", effort, k, *cells]


def main() -> None:
    """Print the comparison at the same k."""
    title = "Bytes, fine and chroma error over pngquant's; scores as ours / pngquant's"
    with ProcessPoolExecutor() as executor:
        print_table(title, HEADER, generate_rows(executor))
