"""`kmeans` and `cluster` on a million rows of 16 columns, against scikit-learn."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans

import imgquant
from benchmarks.common import IMGQUANT_COMMAND, format_milliseconds, print_table, time_call, time_command

ROW_COUNT = 1_000_000
COLUMN_NAMES = "abcdefghijklmnop"
CLUSTER_COUNT = 8
# The standard deviation of the cluster centers, over that of the points within a cluster.
SEPARATIONS = {"8 separate clusters": 4, "overlapping clusters": 0.5, "no clusters": 0}
PEER_SCRIPT = f"""import sys, numpy, sklearn.cluster
sklearn.cluster.KMeans({CLUSTER_COUNT}, random_state=0).fit(numpy.loadtxt(sys.argv[1], delimiter=",", skiprows=1))"""


def generate_points(rng: np.random.Generator, separation: float) -> np.ndarray:
    """Return `ROW_COUNT` samples of a Gaussian mixture."""
    centers = separation * rng.normal(size=(CLUSTER_COUNT, len(COLUMN_NAMES)))
    labels = rng.integers(CLUSTER_COUNT, size=ROW_COUNT)
    return centers[labels] + rng.normal(size=(ROW_COUNT, len(COLUMN_NAMES)))


def time_commands(points: np.ndarray) -> tuple[float, float]:
    """Return the seconds of `imgquant cluster` and of `PEER_SCRIPT` on a CSV file of `points`."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "table.csv")
        np.savetxt(path, points, fmt="%.4f", delimiter=",", header=",".join(COLUMN_NAMES), comments="")
        seconds = time_command(*IMGQUANT_COMMAND, "cluster", path, "-k", CLUSTER_COUNT, repeat_count=1)
        peer_seconds = time_command(sys.executable, "-c", PEER_SCRIPT, path, repeat_count=1)
    return seconds, peer_seconds


def measure_points(points: np.ndarray) -> list[object]:
    """Return the table cells of both times in process, both times as commands, and the ratio of the inertias."""
    seconds, clustering = time_call(lambda: imgquant.kmeans(points, CLUSTER_COUNT), repeat_count=2)
    peer_seconds, model = time_call(lambda: KMeans(CLUSTER_COUNT, random_state=0).fit(points), repeat_count=2)
    return [
        f"{format_milliseconds(seconds)} / {format_milliseconds(peer_seconds)}",
        " / ".join(map(format_milliseconds, time_commands(points))),
        clustering.inertia / model.inertia_,
    ]


def main() -> None:
    """Print the comparison for each separation."""
    rng = np.random.default_rng(0)
    rows = ([title, *measure_points(generate_points(rng, separation))] for title, separation in SEPARATIONS.items())
    print_table("Tables, ours / scikit-learn's", ["Data, k = 8", "In process", "Whole process", "Inertia"], rows)
