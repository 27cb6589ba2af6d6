"""`--format auto` and `--format webp` against Pillow's AVIF and WebP at the same score, and the time of `auto`."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import imgquant
from benchmarks.common import (
    compute_geometric_means,
    format_maximum,
    format_milliseconds,
    print_table,
    select_images,
    time_call,
)
from benchmarks.peers import encode_with_pillow
from benchmarks.rate_curves import HEADER, SearchCase, measure_case
from benchmarks.scores import decode_image
from imgquant.core.effort import get_effort_preset

ENCODER_QUALITIES = (10, 25, 40, 50, 60, 70, 78, 85, 90, 95, 99)  # Denser where the size rises steeply.
GRAPHIC_AVIF_SPEED = 6


def encode_graphic_curves(path: Path) -> Iterator[list[bytes]]:
    """Yield Pillow's 4:4:4 AVIF files, and its lossless WebP file as a curve of one point."""
    image = decode_image(path)
    yield [
        encode_with_pillow(image, "AVIF", quality=quality, subsampling="4:4:4", speed=GRAPHIC_AVIF_SPEED)
        for quality in ENCODER_QUALITIES
    ]
    yield [encode_with_pillow(image, "WEBP", lossless=True)]


def encode_avif_curves(path: Path) -> Iterator[list[bytes]]:
    """Yield Pillow's AVIF files, with every option but the quality at its default."""
    image = decode_image(path)
    yield [encode_with_pillow(image, "AVIF", quality=quality) for quality in ENCODER_QUALITIES]


def encode_webp_curves(path: Path) -> Iterator[list[bytes]]:
    """Yield Pillow's lossy WebP files, with every option but the quality at its default."""
    image = decode_image(path)
    yield [encode_with_pillow(image, "WEBP", quality=quality) for quality in ENCODER_QUALITIES]


CASES = (
    (SearchCase("Graphics, auto", encode_graphic_curves, "auto", 85), "graphics/*.png"),
    (SearchCase("Photos, auto", encode_avif_curves, "auto", 75), "photos/*.png"),
    (SearchCase("Photos, WebP", encode_webp_curves, "webp", 70), "photos/*.png"),
)


def time_auto_format(path: Path, effort: str) -> tuple[float, float]:
    """Return the seconds of ``format="auto"``, and of one AVIF encode by Pillow at the same encoder speed."""
    image = decode_image(path)
    speed = get_effort_preset(effort).encoder.avif_speed
    auto_seconds, _ = time_call(lambda: imgquant.compress(path, format="auto", effort=effort), repeat_count=2)
    avif_seconds, _ = time_call(lambda: encode_with_pillow(image, "AVIF", speed=speed), repeat_count=2)
    return auto_seconds, avif_seconds


def measure_time_ratio(paths: list[Path], effort: str) -> list[object]:
    """Return the table row of the time of ``format="auto"`` over that of one AVIF encode."""
    durations = [time_auto_format(path, effort) for path in paths]
    ratios = [auto_seconds / avif_seconds for auto_seconds, avif_seconds in durations]
    mean_auto_seconds, mean_avif_seconds = compute_geometric_means(durations)
    return [
        effort,
        format_milliseconds(mean_auto_seconds),
        format_milliseconds(mean_avif_seconds),
        mean_auto_seconds / mean_avif_seconds,
        format_maximum(ratios, paths),
    ]


def main() -> None:
    """Print the sizes, and then the times, which are measured with no other process running."""
    with ProcessPoolExecutor() as executor:
        size_rows = (measure_case(executor, case, select_images(pattern)) for case, pattern in CASES)
        print_table("Bytes over Pillow's at the same score", HEADER, size_rows)
    time_row = measure_time_ratio(select_images("photos/*.png"), "default")
    print_table("Time of --format auto on photos", ["Effort", "auto", "One AVIF encode", "Ratio", "Worst"], [time_row])
