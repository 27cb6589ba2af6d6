"""Inputs and readers for the segmentation tests."""

import csv
from pathlib import Path

import numpy as np


def read_csv_rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def make_disc_mask(shape, discs):
    """Return the union of discs, each given as (row, column, radius)."""
    rows, columns = np.indices(shape)
    return np.any([np.hypot(rows - row, columns - column) <= radius for row, column, radius in discs], axis=0)


def add_noise(values, sigma, seed=0):
    return values + np.random.default_rng(seed).normal(0, sigma, np.shape(values))


def make_square_image(dtype, background, foreground):
    """Return a noisy 100x100 image with one square of 900 pixels, at [10:40, 20:50]."""
    values = np.full((100, 100), background, np.float64)
    values[10:40, 20:50] = foreground
    noise = np.random.default_rng(0).normal(0, abs(foreground - background) / 30, values.shape)
    return (values + noise).astype(dtype)
