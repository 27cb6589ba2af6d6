"""Nearest-entry search, exact and approximate."""

import numpy as np
import pytest

from imgquant.clustering.samples import compute_squared_distances
from imgquant.color import OKLAB, OPAQUE, RGB
from imgquant.palette.matcher import PaletteMatcher
from tests.helpers import make_noise
from tests.reconstruction.helpers import pack_grays, pack_opaque


def make_random_colors(count, opaque_fraction, seed):
    rng = np.random.default_rng(seed)
    colors = rng.integers(0, OPAQUE, count, np.uint32)
    colors[rng.random(count) < opaque_fraction] |= OPAQUE
    return colors


def compute_allowed_distances(matcher, pixels):
    """Return the (n, k) squared distances, which are infinite from an opaque pixel to an entry that it may not take."""
    distances = compute_squared_distances(matcher.space.to_vectors(pixels, matcher.dimensions), matcher.vectors)
    if not matcher.is_translucent.all():
        distances[np.ix_(pixels >= OPAQUE, matcher.is_translucent)] = np.inf
    return distances


@pytest.mark.parametrize("space", [RGB, OKLAB])
@pytest.mark.parametrize("opaque_fraction", [0, 0.5, 1])
@pytest.mark.parametrize(("k", "shape"), [(1, (1, 1)), (8, (33, 70)), (20, (9, 65)), (60, (1, 5)), (256, (300, 240))])
def test_mapping_equals_brute_force(k, shape, opaque_fraction, space):
    colors = make_random_colors(k, opaque_fraction, seed=0)
    colors[-1] = colors[0]  # A tie goes to the lowest index.
    pixels = np.resize(make_random_colors(9000, 0.7, seed=1).repeat(np.arange(9000) % 3 + 1), shape)
    matcher = PaletteMatcher(colors, space)
    indices = np.empty(shape, np.uint8)
    matcher.map_pixels(pixels, indices)
    assert np.array_equal(indices.ravel(), compute_allowed_distances(matcher, pixels.ravel()).argmin(axis=1))


@pytest.mark.parametrize("dtype", [np.uint16, np.int32])
def test_mapping_fills_wide_indices(dtype):
    colors = make_random_colors(300, 1, seed=0)
    indices = np.empty((1, 300), dtype)
    PaletteMatcher(colors, RGB).map_pixels(colors[None], indices)
    assert indices[0].tolist() == list(range(300))


@pytest.mark.parametrize("opaque_fraction", [0, 0.5, 1])
def test_neighbors_equal_brute_force(opaque_fraction):
    matcher = PaletteMatcher(make_random_colors(256, opaque_fraction, seed=0), OKLAB)
    distances = compute_allowed_distances(matcher, matcher.colors)
    neighbor_distances = np.take_along_axis(distances, matcher.find_neighbors(16), axis=1)
    assert neighbor_distances == pytest.approx(np.sort(distances)[:, :16], rel=1e-4)


def test_approximate_mapping_is_mostly_nearest_and_preserves_exact_colors():
    colors = pack_opaque(make_noise(1, 60, 3))[0]
    pixels = pack_opaque(make_noise(400, 300, 3))
    pixels[5] = colors[7]
    matcher = PaletteMatcher(colors, RGB)
    approximate_indices = np.empty(pixels.shape, np.uint8)
    nearest_indices = np.empty(pixels.shape, np.uint8)
    matcher.map_pixels_approximately(pixels, approximate_indices, colors[7:8])
    matcher.map_pixels(pixels, nearest_indices)
    assert (approximate_indices[5] == 7).all()
    assert 0.9 < (approximate_indices == nearest_indices).mean() < 1


def test_opaque_pixel_gets_an_opaque_entry():
    matcher = PaletteMatcher(np.uint32([0xFEFFFFFF, 0xFF000000]), RGB)
    indices = np.zeros((1, 1), np.uint8)
    matcher.map_pixels(pack_grays([255])[None], indices)
    assert indices[0, 0] == 1


def test_neighbors_are_sorted_by_distance_and_omit_duplicates():
    matcher = PaletteMatcher(pack_grays([0, 200, 50, 50]), RGB)
    assert matcher.find_neighbors(4)[0].tolist() == [0, 2, 1, 0]
