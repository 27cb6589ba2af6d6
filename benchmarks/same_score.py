"""`--quality` as PNG, GIF and JPEG, against the smallest file that a peer writes at the same score."""

import tempfile
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path

import oxipng

import imgquant
from benchmarks.common import get_efforts, limit_images, list_corpus_files, print_table, run_command, select_images
from benchmarks.peers import encode_with_gifsicle, encode_with_pillow, encode_with_pngquant
from benchmarks.rate_curves import HEADER, SearchCase, measure_case
from benchmarks.scores import decode_image
from imgquant.io.loader import load_image

PNGQUANT_COLOR_COUNTS = (8, 16, 32, 64, 128, 256)
GIFSICLE_COLOR_COUNTS = (32, 64, 128, 256)
GIFSICLE_LOSSINESS_LEVELS = (0, 20, 60, 200)
JPEG_QUALITIES = range(40, 100, 6)
MAX_GIF_FRAMES = 12
STILL_GIF_STRIDE = 8  # One still image in this many is also measured as a GIF.


def encode_pngquant_curves(path: Path) -> Iterator[list[bytes]]:
    """Yield pngquant's files after oxipng, with and without dithering."""
    for flags in ([], ["--nofs"]):
        files = [encode_with_pngquant(path, k, *flags) for k in PNGQUANT_COLOR_COUNTS]
        yield [oxipng.optimize_from_memory(data, level=2) for data in files]


def encode_jpeg_curves(path: Path) -> Iterator[list[bytes]]:
    """Yield Pillow's JPEG files, with optimized Huffman tables."""
    image = decode_image(path).convert("RGB")
    yield [encode_with_pillow(image, "JPEG", quality=quality, optimize=True) for quality in JPEG_QUALITIES]


def encode_gifsicle_curves(path: Path) -> Iterator[list[bytes]]:
    """Yield gifsicle's files for each number of colors."""
    for k in GIFSICLE_COLOR_COUNTS:
        yield [encode_with_gifsicle(path, k, lossiness) for lossiness in GIFSICLE_LOSSINESS_LEVELS]


def write_short_gif(source_path: Path, directory: Path) -> Path:
    """Write the first `MAX_GIF_FRAMES` frames of an image as a GIF in `directory`, and return its path."""
    gif_path = directory / f"{source_path.stem}.gif"
    if source_path.suffix == ".gif":
        gif_path.write_bytes(source_path.read_bytes())
    else:
        gif_path.write_bytes(imgquant.compress(source_path, format="gif", dither="none").data)
    frame_count = min(load_image(gif_path).frame_count, MAX_GIF_FRAMES)
    run_command("gifsicle", "--batch", "--unoptimize", gif_path, f"#0-{frame_count - 1}", "-O2")
    return gif_path


def generate_rows(executor: Executor, directory: Path) -> Iterator[list[object]]:
    """Yield a table row for each effort and kind of image. The GIF inputs are written to `directory`."""
    photos = select_images("photos/*.png")
    graphics = select_images("graphics/*.png")
    gif_sources = list_corpus_files("animations/*") + photos[::STILL_GIF_STRIDE] + graphics[::STILL_GIF_STRIDE]
    gifs = [write_short_gif(path, directory) for path in limit_images(gif_sources)]
    for effort in get_efforts():
        cases = [
            (SearchCase("Photos as PNG", encode_pngquant_curves, "png", 70, effort), photos),
            (SearchCase("Graphics as PNG", encode_pngquant_curves, "png", 85, effort), graphics),
            (SearchCase("GIFs", encode_gifsicle_curves, "gif", 80, effort), gifs),
            (SearchCase("Photos as JPEG", encode_jpeg_curves, "jpeg", 75, effort), photos),
        ]
        for case, paths in cases:
            yield measure_case(executor, case, paths)


def main() -> None:
    """Print the comparison at the same score."""
    with ProcessPoolExecutor() as executor, tempfile.TemporaryDirectory() as directory:
        print_table("Bytes over the peer's at the same score", HEADER, generate_rows(executor, Path(directory)))
