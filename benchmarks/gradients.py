"""Bytes, score and the largest pixel error of synthetic gradients, against pngquant's."""

from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import imgquant
from benchmarks.common import get_cached_result, limit_images, print_table
from benchmarks.draw_gradients import write_faint_gradients, write_vivid_gradients
from benchmarks.peers import encode_with_pngquant
from benchmarks.scores import compute_max_channel_error, compute_score

COLOR_COUNTS = (16, 64, 256)
CONFIRMING_SEEDS = (10, 11, 12)  # tune_search.py uses other seeds.


def compute_metrics(path: Path, data: bytes) -> tuple[int, float, int]:
    """Return the size, the score and the largest channel error of the encoded file `data`."""
    return len(data), compute_score(path, data), compute_max_channel_error(path, data)


def measure_pngquant(path: Path, k: int) -> list[float]:
    """Return the metrics of pngquant's result, which are cached."""
    return get_cached_result(f"gradients-{k}", path, lambda: compute_metrics(path, encode_with_pngquant(path, k)))


def measure_gradients(paths: list[Path], k: int) -> list[object]:
    """Return the table cells that compare our results with pngquant's at `k` colors."""
    our_rows = [compute_metrics(path, imgquant.quantize(path, k).to_bytes()) for path in paths]
    peer_rows = [measure_pngquant(path, k) for path in paths]
    sizes, scores, errors = np.transpose(our_rows)
    peer_sizes, peer_scores, peer_errors = np.transpose(peer_rows)
    return [
        geometric_mean(sizes / peer_sizes),
        f"{scores.mean():.1f} / {peer_scores.mean():.1f}",
        f"{geometric_mean(errors):.0f} / {geometric_mean(peer_errors):.0f}",
        f"{np.count_nonzero(errors > peer_errors)} of {len(paths)}",
    ]


def generate_rows() -> Iterator[list[object]]:
    """Yield a table row for each kind of gradient and k."""
    vivid_paths = [path for seed in CONFIRMING_SEEDS for path in write_vivid_gradients(seed)]
    for kind, paths in (("vivid", vivid_paths), ("faint", write_faint_gradients())):
        for k in COLOR_COUNTS:
            yield [kind, k, *measure_gradients(limit_images(paths), k)]


def main() -> None:
    """Print the comparison on gradients."""
    header = ["Kind", "k", "Bytes", "SSIMULACRA2", "Largest channel error", "Larger than pngquant's"]
    print_table("Gradients", header, generate_rows())
