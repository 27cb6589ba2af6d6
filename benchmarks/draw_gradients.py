"""Synthetic gradients: vivid ones, which expose outlier pixels, and faint ones, which expose banding."""

from pathlib import Path

import numpy as np
from PIL import Image
from skimage.color import hsv2rgb

from benchmarks.common import OUTPUT_DIRECTORY

VIVID_HEIGHT = 280
VIVID_WIDTH = 400


def write_vivid_gradients(seed: int) -> list[Path]:
    """Write five gradients of many hues, and return their paths. Each `seed` gives others of the same kinds."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:VIVID_HEIGHT, :VIVID_WIDTH] / rng.uniform(380, 460)
    ones = np.ones_like(x)
    turns = np.arctan2(y - 0.33, x - 0.5) / (2 * np.pi)
    radii = np.minimum(3 * np.hypot(y - 0.33, x - 0.5), 1)
    waves = np.sin(np.dstack([x, y, ones]) @ rng.uniform(-11, 11, (3, 3)))
    images = {
        "hues": 255 * hsv2rgb(np.dstack([(x + rng.random()) % 1, ones, 1 - y])),
        "wheel": 255 * hsv2rgb(np.dstack([(turns + rng.random()) % 1, radii, ones])),
        "waves": 127.5 + 127.5 * waves,
        "mesh": _draw_mesh(rng, column_count=6),
        "grainy": np.clip(_draw_mesh(rng, column_count=9) + rng.normal(0, 2, waves.shape), 0, 255),
    }
    return [_write_levels(f"{name}-{seed}", levels) for name, levels in images.items()]


def write_faint_gradients() -> list[Path]:
    """Write four dark gradients of low contrast, and return their paths."""
    y, x = np.mgrid[:600, :900] / 900
    radii = np.hypot(y - 0.3, x - 0.4)
    images = {
        "night": np.dstack([5 + 65 * y, 8 + 75 * y + 10 * x, 20 + 100 * y + 18 * x]),
        "vignette": np.dstack([60 - 75 * radii, 46 - 55 * radii + 9 * x, 80 - 85 * radii]),
        "glow": np.dstack([10 + 45 * np.exp(-9 * radii**2), 12 + 20 * x, 30 + 40 * np.exp(-5 * (x - y) ** 2)]),
        "slope": np.dstack([8 + 30 * x, 10 + 35 * y, 25 + 30 * x + 30 * y]),
    }
    return [_write_levels(name, levels) for name, levels in images.items()]


def _draw_mesh(rng: np.random.Generator, column_count: int) -> np.ndarray:
    """Return the bicubic interpolation of a grid of random colors."""
    row_count = column_count * 2 // 3
    grid = Image.fromarray(rng.integers(0, 256, (row_count, column_count, 3), np.uint8))
    return np.asarray(grid.resize((VIVID_WIDTH, VIVID_HEIGHT), Image.Resampling.BICUBIC))


def _write_levels(name: str, levels: np.ndarray) -> Path:
    """Round (height, width, 3) `levels` to 8 bits, write them as a PNG, and return its path."""
    OUTPUT_DIRECTORY.mkdir(parents=True, exist_ok=True)
    path = OUTPUT_DIRECTORY / f"{name}.png"
    Image.fromarray(np.uint8(levels + 0.5)).save(path)
    return path
