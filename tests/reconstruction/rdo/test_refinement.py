"""Palette refinement and its sample."""

import numpy as np

from imgquant.color import unpack_rgba
from imgquant.core.effort import DEFAULT_EFFORT
from imgquant.reconstruction.rdo.refinement import refine_palette, sample_patches
from tests.reconstruction.helpers import make_gray_model, pack_grays

DARK_AND_LIGHT_HALVES = pack_grays(np.repeat([40, 220], 32 * 64).reshape(64, 64))


def refine_levels(model, pixels=DARK_AND_LIGHT_HALVES):
    return unpack_rgba(refine_palette(pixels, model, DEFAULT_EFFORT).matcher.colors)[:, 1].astype(int)


def test_refinement_moves_entries_to_their_pixels():
    np.testing.assert_allclose(refine_levels(make_gray_model([70, 190])), [40, 220], atol=3)


def test_refinement_does_not_move_an_exact_color():
    np.testing.assert_allclose(refine_levels(make_gray_model([70, 190], exact_levels=[70]))[0], 70)


def test_palette_with_a_small_error_is_not_refined():
    model = make_gray_model([70, 190], is_palette_coarse=False)
    assert refine_palette(DARK_AND_LIGHT_HALVES, model, DEFAULT_EFFORT) is model


def test_sample_of_a_wide_and_short_image_has_every_row():
    row_numbers = np.arange(24).repeat(12_000).reshape(24, -1)
    sample = sample_patches(row_numbers, 60_000)
    assert sample[:, 0].tolist() == list(range(24))
    assert sample.size < 61_000


def test_refinement_fits_the_last_rows_of_a_wide_and_short_image():
    pixels = pack_grays(np.repeat([40, 220], [20, 4]).repeat(12_000).reshape(24, -1))
    np.testing.assert_allclose(refine_levels(make_gray_model([70, 190]), pixels), [40, 220], atol=5)
