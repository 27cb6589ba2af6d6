"""Tests of `imgquant.palette.subset`."""

from itertools import combinations

import numpy as np

import imgquant
from imgquant.color import RGB, unpack_rgba
from imgquant.features.histogram import compute_histogram
from imgquant.io.loader import load_image
from imgquant.palette.fit_problem import build_fit_problem
from imgquant.palette.fitting import fit_palette
from imgquant.palette.subset import select_palette_subset


def compute_squared_error(image, colors):
    differences = image.reshape(-1, 1, 3) - unpack_rgba(np.uint32(colors))[:, :3].astype(float)
    return np.square(differences).sum(axis=2).min(axis=1).sum()


def test_swaps_find_the_optimal_subset_where_snapping_does_not():
    # k-means gives 10 and 30 one centroid each, and snapping gives them 20 and 60. One entry serves both better.
    levels = np.uint8([10, 30, 200, 250]).repeat([400, 400, 20, 20])
    image = np.dstack([levels[None]] * 3)
    fixed_palette = imgquant.load_palette([[level] * 3 for level in (20, 60, 200, 250)]).pixels
    problem = build_fit_problem(compute_histogram(load_image(image)), RGB, "nearest")
    subset = select_palette_subset(problem, fit_palette(problem, 3).colors, fixed_palette, 3)
    optimal_subset = min(combinations(fixed_palette, 3), key=lambda colors: compute_squared_error(image, colors))
    assert subset.tolist() == list(optimal_subset)
