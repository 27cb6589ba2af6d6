"""Peak memory of `compress`, by format, image size and number of files."""

import itertools
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pillow_heif
from PIL import Image

from benchmarks.common import IMGQUANT_COMMAND, find_largest_photo, measure_peak_megabytes, print_table
from benchmarks.draw_icons import write_icons

BASE_MEGABYTES = 150  # The documented bound is this, plus BYTES_PER_PIXEL.
BYTES_PER_PIXEL = 20
SIZE_10_MP = (3840, 2560)
SIZE_100_MP = (12240, 8160)
FRAME_SIZE = (640, 480)
FRAME_COUNT = 300
PAN_STEP = 8  # In pixels for each frame.
ICON_COUNTS = (200, 5000)
PHOTO_COPY_COUNT = 8
# The fastest setting of each of Pillow's encoders, which ignore each other's options.
FAST_SAVE_OPTIONS = {
    "compress_level": 1,
    "method": 0,
    "speed": 10,
    "tile_size": 512,
    "enc_params": {"preset": "ultrafast"},
}


class MemoryCase(NamedTuple):
    """An input file or directory. `pixel_count` covers all frames of its largest image."""

    path: Path
    pixel_count: int
    k: int = 256


def write_still_images(directory: Path, photo: Image.Image) -> Iterator[MemoryCase]:
    """Write large still images in each format, and yield each case once its file exists."""
    opaque = photo.resize(SIZE_100_MP)
    translucent = opaque.convert("RGBA")
    translucent.putalpha(Image.linear_gradient("L").resize(SIZE_100_MP))
    all_colors = np.arange(1 << 24, dtype="<u4").view(np.uint8).reshape(4096, 4096, 4)[..., :3]
    images = {
        "10MP.png": photo.resize(SIZE_10_MP),
        **{f"100MP.{extension}": opaque for extension in ("png", "jpg", "tif", "webp", "avif", "heic")},
        **{f"100MP-alpha.{extension}": translucent for extension in ("webp", "avif", "heic")},
        "every-colour.png": Image.fromarray(all_colors),
    }
    for name, image in images.items():
        image.save(directory / name, **FAST_SAVE_OPTIONS)
        yield MemoryCase(directory / name, image.width * image.height)

    webp_path = directory / "100MP-lossless.webp"
    opaque.save(webp_path, lossless=True, quality=0, method=0)
    yield MemoryCase(webp_path, opaque.width * opaque.height)
    gif_path = directory / "100MP.gif"
    opaque.quantize(256, Image.Quantize.FASTOCTREE).save(gif_path)
    yield MemoryCase(gif_path, opaque.width * opaque.height, k=64)


def write_animations(directory: Path, photo: Image.Image) -> Iterator[MemoryCase]:
    """Write a GIF of many small frames and WebP files of a few large ones, each of about 100 MP in total."""
    frame_width, frame_height = FRAME_SIZE
    offsets = range(0, FRAME_COUNT * PAN_STEP, PAN_STEP)
    frames = [photo.crop((left, 0, left + frame_width, frame_height)).quantize(64) for left in offsets]
    gif_path = directory / f"{FRAME_COUNT}-frames.gif"
    frames[0].save(gif_path, save_all=True, append_images=frames[1:], duration=40)
    yield MemoryCase(gif_path, FRAME_COUNT * frame_width * frame_height)

    width, height = SIZE_100_MP
    for frame_count in (2, 4):
        boxes = [(left, 0, photo.width, photo.height) for left in range(frame_count)]
        frames = [photo.resize((width // frame_count, height), box=box) for box in boxes]
        webp_path = directory / f"{frame_count}-frames.webp"
        frames[0].save(webp_path, save_all=True, append_images=frames[1:], duration=100, method=0)
        yield MemoryCase(webp_path, width * height)


def write_directories(directory: Path, photo_path: Path) -> Iterator[MemoryCase]:
    """Write directories of icons, and one of copies of the photo at `photo_path`."""
    for icon_count in ICON_COUNTS:
        icon_directory = directory / f"{icon_count}-icons"
        write_icons(icon_directory, icon_count)
        yield MemoryCase(icon_directory, pixel_count=0)

    photo_directory = directory / f"{PHOTO_COPY_COUNT}-photos"
    photo_directory.mkdir()
    for index in range(PHOTO_COPY_COUNT):
        shutil.copyfile(photo_path, photo_directory / f"{index}.jpg")
    width, height = Image.open(photo_path).size
    yield MemoryCase(photo_directory, width * height)


def measure_case(case: MemoryCase) -> list[object]:
    """Return the table row of the peak memory of one case, and of its bound."""
    output_path = case.path.with_name("output")
    peak = measure_peak_megabytes(*IMGQUANT_COMMAND, "compress", case.path, "-k", case.k, "--force", "-o", output_path)
    bound = BASE_MEGABYTES + BYTES_PER_PIXEL * case.pixel_count / 1e6
    return [case.path.name, case.k, f"{peak:.0f} MB", f"{bound:.0f} MB"]


def main() -> None:
    """Print the peak memory of each case."""
    pillow_heif.register_heif_opener()
    photo_path = find_largest_photo()
    photo = Image.open(photo_path)
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        cases = itertools.chain(
            write_still_images(directory, photo),
            write_animations(directory, photo),
            write_directories(directory, photo_path),
        )
        print_table("Memory of the largest process", ["Input", "k", "Peak", "Bound"], map(measure_case, cases))
