"""The mapping into the gamut of a fixed palette."""

import numpy as np

from imgquant.color import OKLAB
from imgquant.core.effort import DEFAULT_EFFORT
from imgquant.features.histogram import compute_histogram
from imgquant.io.loader import load_image
from imgquant.palette.matcher import PaletteMatcher
from imgquant.reconstruction.gamut_mapping import LINEAR_SPACE, build_gamut_mapping
from tests.helpers import encode_image
from tests.reconstruction.helpers import pack_grays, pack_opaque


def build_mapping(colors, solid_levels=()):
    ramp = load_image(encode_image(np.arange(256, dtype=np.uint8).reshape(16, 16)))
    histogram = compute_histogram(ramp, DEFAULT_EFFORT)
    return build_gamut_mapping(PaletteMatcher(colors, OKLAB), histogram, pack_grays(solid_levels))


def test_gray_palette_removes_chroma_and_preserves_luminance():
    planes = LINEAR_SPACE.to_planes(pack_opaque(np.uint8([[[255, 0, 0], [0, 90, 255]]])), 3)
    expected_luminances = planes[0].copy()
    build_mapping(pack_grays([0, 255])).map_planes(planes)
    np.testing.assert_allclose(planes[0], expected_luminances, atol=1e-5)
    np.testing.assert_allclose(planes[1:], 0, atol=1e-3)


def test_luminance_is_scaled_into_the_range_of_a_dim_palette():
    planes = LINEAR_SPACE.to_planes(pack_grays([0, 180, 220, 255]), 3)
    build_mapping(pack_grays([60, 160])).map_planes(planes)
    assert (np.diff(planes[0, :4]) > 0).all()
    np.testing.assert_allclose(planes[0, [0, 3]], LINEAR_SPACE.to_vectors(pack_grays([60, 160]))[:, 0], atol=1e-3)


def test_solid_colors_take_distinct_entries_in_order_of_lightness():
    gamut = build_mapping(pack_grays([160, 60, 110]), solid_levels=[0, 128, 255])
    assert gamut.solid_indices.tolist() == [1, 2, 0]


def test_partly_transparent_palette_has_no_mapping():
    assert build_mapping(np.uint32([0xFF000000, 0x80FFFFFF])) is None
