"""`segment` on six 16-bit bands: time and error against scikit-learn at 5 MP, and peak memory at 100 MP."""

import tempfile
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image
from sklearn.cluster import KMeans

import imgquant
from benchmarks.common import (
    IMGQUANT_COMMAND,
    format_milliseconds,
    list_corpus_files,
    measure_peak_megabytes,
    print_table,
    time_call,
    time_command,
)
from benchmarks.draw_samples import write_geotiff

BAND_COUNT = 6
CLASS_COUNT = 8
SIZE_5_MP = (2740, 1826)
REPEATS_100_MP = (5, 4, 1)  # Along the rows, the columns and the bands.
MAX_TIFF_MEGABYTES = 600  # The target for a tiled or striped TIFF of any size.


def generate_bands(size: tuple[int, int]) -> np.ndarray:
    """Return uint16 bands of `size` (width, height): random mixtures of a photo's channels, with noise."""
    photo = np.asarray(Image.open(list_corpus_files("large/*.jpg")[0]).resize(size), np.float32)
    rng = np.random.default_rng(0)
    mixing_matrix = rng.uniform(0, 20, (3, BAND_COUNT))
    noise = rng.normal(0, 40, (*photo.shape[:2], BAND_COUNT))
    return np.uint16(500 + photo @ mixing_matrix + noise)


def compute_inertia(points: np.ndarray, labels: np.ndarray) -> float:
    """Return the sum of squared distances from `points` to the means of their classes."""
    inertia = 0.0
    for label in np.unique(labels):
        members = points[labels == label]
        inertia += members.var(axis=0, dtype=float).sum() * len(members)
    return inertia


def build_command(path: Path) -> tuple[object, ...]:
    """Return the command that writes the label map of the TIFF at `path`."""
    output_directory = path.with_name("output")
    return (*IMGQUANT_COMMAND, "segment", path, "-k", CLASS_COUNT, "--write", "labels", "-f", "-o", output_directory)


def measure_speed(bands: np.ndarray, directory: Path) -> list[object]:
    """Return the table row that compares the whole command with `KMeans.fit` alone."""
    path = directory / "bands.tif"
    tifffile.imwrite(path, bands, photometric="minisblack", planarconfig="contig")
    seconds = time_command(*build_command(path))
    points = bands.reshape(-1, BAND_COUNT).astype(np.float32)
    peer_seconds, model = time_call(lambda: KMeans(CLASS_COUNT, random_state=0).fit(points), repeat_count=1)
    labels = imgquant.segment(path, CLASS_COUNT).labels.ravel()
    inertia_ratio = compute_inertia(points, labels) / model.inertia_
    return [format_milliseconds(seconds), format_milliseconds(peer_seconds), peer_seconds / seconds, inertia_ratio]


def measure_memory(bands: np.ndarray, directory: Path) -> list[object]:
    """Return the table row of the peak memory on a striped GeoTIFF of `bands`."""
    path = directory / "large.tif"
    write_geotiff(path, bands)
    peak = measure_peak_megabytes(*build_command(path), "--format", "tiff")
    return [f"{peak:.0f} MB", f"{MAX_TIFF_MEGABYTES} MB"]


def main() -> None:
    """Print the speed at 5 MP and the memory at 100 MP."""
    bands = generate_bands(SIZE_5_MP)
    with tempfile.TemporaryDirectory() as directory:
        speed_row = measure_speed(bands, Path(directory))
        print_table("5 MP of six bands", ["imgquant", "KMeans.fit", "Speed-up", "Inertia"], [speed_row])
        memory_row = measure_memory(np.tile(bands, REPEATS_100_MP), Path(directory))
        print_table("100 MP of six bands", ["Peak", "Target"], [memory_row])
