"""Six-color palettes from a file, against Pylette and three implementations of Color Thief."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import fmean, geometric_mean

import colorthief
import fast_colorthief
import modern_colorthief
import numpy as np
import pylette
from numpy.typing import ArrayLike
from PIL import Image
from skimage.color import deltaE_ciede2000, rgb2lab

import imgquant
from benchmarks.common import (
    IMGQUANT_COMMAND,
    find_largest_photo,
    format_milliseconds,
    print_table,
    select_images,
    time_call,
    time_command,
)

COLOR_COUNT = 6
PIXEL_STRIDE = 23  # A prime, so that the sampled pixels do not line up in columns.
# The lower bound of the command's time: the imports that it needs, and a full decode.
BASELINE_SCRIPT = "import sys, numpy, typer, PIL.Image; PIL.Image.open(sys.argv[1]).load()"
METHODS = {
    "imgquant": lambda path: imgquant.extract_palette(path, COLOR_COUNT),
    "Pylette": lambda path: [color.rgb for color in pylette.extract_colors(path, palette_size=COLOR_COUNT).colors],
    "colorthief": lambda path: colorthief.ColorThief(path).get_palette(COLOR_COUNT),
    "fast-colorthief": lambda path: fast_colorthief.get_palette(path, COLOR_COUNT),
    "modern-colorthief": lambda path: modern_colorthief.get_palette(path, COLOR_COUNT),
}


def compute_mean_delta_e(path: Path, colors: ArrayLike) -> float:
    """Return the mean ΔE2000 from the pixels of the image at `path` to the nearest of the RGB `colors`."""
    pixels = np.asarray(Image.open(path).convert("RGB")).reshape(-1, 3)
    pixel_labs = rgb2lab(pixels[::PIXEL_STRIDE])
    color_labs = rgb2lab(np.asarray(colors, np.uint8))
    distances = [deltaE_ciede2000(pixel_labs, color_lab[None]) for color_lab in color_labs]
    return float(np.min(distances, axis=0).mean())


def generate_rows(title: str, paths: list[Path]) -> Iterator[list[object]]:
    """Yield a table row of each method's time and error over `paths`."""
    durations = defaultdict(list)
    errors = defaultdict(list)
    # The methods are interleaved, so that drift in the machine's speed affects all of them equally.
    for path in paths:
        for name, extract_colors in METHODS.items():
            seconds, colors = time_call(partial(extract_colors, str(path)))
            durations[name].append(seconds)
            errors[name].append(compute_mean_delta_e(path, colors))
    for name in METHODS:
        yield [title, name, format_milliseconds(geometric_mean(durations[name])), f"{fmean(errors[name]):.2f}"]


def measure_command(path: Path) -> list[object]:
    """Return the table row that compares `imgquant palette` with `BASELINE_SCRIPT`."""
    baseline_seconds = time_command(sys.executable, "-c", BASELINE_SCRIPT, path)
    seconds = time_command(*IMGQUANT_COMMAND, "palette", path)
    return [format_milliseconds(seconds), format_milliseconds(baseline_seconds), seconds / baseline_seconds]


def main() -> None:
    """Print the comparison in process, and the time of the command."""
    rows = [
        *generate_rows("0.4 MP PNG", select_images("photos/*.png")),
        *generate_rows("10 MP JPEG", select_images("large/*.jpg")),
    ]
    print_table("Palettes in process", ["Photos", "Method", "Time", "Mean ΔE2000"], rows)
    command_row = measure_command(find_largest_photo())
    print_table("A palette from 24 MP", ["imgquant palette", "Import and decode", "Ratio"], [command_row])
