"""Overlays of segment boundaries."""

import numpy as np

from imgquant.segmentation.rendering import BOUNDARY_COLOR, BOUNDARY_SHADOW_COLOR, draw_boundaries

WHITE = 0xFFFFFFFF


def test_boundary_is_drawn_with_a_shadow_on_a_copy():
    pixels = np.full((3, 5), WHITE, np.uint32)
    overlay = draw_boundaries(pixels, np.tile([1, 1, 2, 2, 2], (3, 1)))
    assert overlay[1].tolist() == [WHITE, WHITE, BOUNDARY_COLOR, BOUNDARY_SHADOW_COLOR, WHITE]
    assert (pixels == WHITE).all()
