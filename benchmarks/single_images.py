"""The whole process on one PNG photo, against pngquant. At effort "max", the peer also runs oxipng."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import oxipng
from PIL import Image

from benchmarks.common import (
    IMGQUANT_COMMAND,
    PNGQUANT,
    compute_geometric_means,
    format_milliseconds,
    limit_images,
    list_corpus_files,
    print_table,
    select_images,
    time_call,
    time_command,
)

COLOR_COUNTS = (8, 256)
OXIPNG_LEVEL = 4
MAX_LARGE_PHOTO_WIDTH = 4000  # Selects the 10 MP photos of the corpus.


def write_reduced_photos(directory: Path, reduction_factor: int) -> list[Path]:
    """Write the 10 MP photos as PNGs without metadata, with each side divided by `reduction_factor`."""
    photos = [path for path in list_corpus_files("large/*.jpg") if Image.open(path).width < MAX_LARGE_PHOTO_WIDTH]
    paths = []
    for photo_path in limit_images(photos):
        path = directory / f"{photo_path.stem}-{reduction_factor}.png"
        Image.open(photo_path).reduce(reduction_factor).save(path, icc_profile=None)
        paths.append(path)
    return paths


def measure_photo(path: Path, k: int, efforts: tuple[str, ...], output_path: Path) -> dict[str, list[float]]:
    """Return our seconds, the peer's seconds, and our size over the peer's, for each of `efforts`."""
    pngquant_seconds = time_command(PNGQUANT, k, path, "-o", output_path, repeat_count=2, output_path=output_path)
    pngquant_data = output_path.read_bytes()
    measurements = {}
    for effort in efforts:
        command = (*IMGQUANT_COMMAND, "compress", path, "-k", k, "--effort", effort, "-o", output_path)
        seconds = time_command(*command, repeat_count=1 if effort == "max" else 3, output_path=output_path)
        peer_seconds = pngquant_seconds
        peer_data = pngquant_data
        if effort == "max":
            oxipng_seconds, peer_data = time_call(
                lambda: oxipng.optimize_from_memory(pngquant_data, level=OXIPNG_LEVEL), repeat_count=1
            )
            peer_seconds += oxipng_seconds
        measurements[effort] = [seconds, peer_seconds, output_path.stat().st_size / len(peer_data)]
    return measurements


def generate_rows(directory: Path) -> Iterator[list[object]]:
    """Yield a table row for each size of photo, k and effort."""
    groups = [
        ("0.4 MP", select_images("photos/*.png")[::2], ("default", "max")),
        ("2.5 MP", write_reduced_photos(directory, 2), ("default", "max")),
        ("10 MP", write_reduced_photos(directory, 1), ("default", "fast")),
    ]
    for title, paths, efforts in groups:
        for k in COLOR_COUNTS:
            measurements = [measure_photo(path, k, efforts, directory / "output.png") for path in paths]
            for effort in efforts:
                seconds, peer_seconds, size_ratio = compute_geometric_means(photo[effort] for photo in measurements)
                durations = map(format_milliseconds, (seconds, peer_seconds))
                yield [title, k, effort, *durations, f"{peer_seconds / seconds:.2f}x", size_ratio]


def main() -> None:
    """Print the times and sizes of single photos."""
    header = ["Photo", "k", "Effort", "imgquant", "Peer", "Speed-up", "Bytes"]
    with tempfile.TemporaryDirectory() as directory:
        print_table("Whole process", header, generate_rows(Path(directory)))
