"""Generated pixel art for the tests of `imgquant.io.transforms`."""

import numpy as np


def make_sprite(seed=0, palette_seed=0):
    """Return a 16x16 RGBA disc of five random colors on a transparent background."""
    rng = np.random.default_rng(seed)
    colors = np.random.default_rng(palette_seed).integers(0, 256, (5, 4), np.uint8) | np.uint8([0, 0, 0, 255])
    is_inside = np.hypot(*(np.mgrid[:16, :16] - 7.5)) < 7.5
    return colors[rng.integers(0, 5, (16, 16))] * is_inside[..., None]


def enlarge(rgba, factor):
    """Repeat each pixel `factor` times on both axes."""
    return rgba.repeat(factor, axis=0).repeat(factor, axis=1)
