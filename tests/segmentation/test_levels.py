"""The tests for images of two levels."""

import numpy as np
import pytest

from imgquant.segmentation.levels import has_step_edges, has_two_levels
from tests.segmentation.helpers import add_noise, make_disc_mask

SMALL_DISC = make_disc_mask((200, 200), [(50, 50, 4)])
LARGE_DISC = make_disc_mask((200, 200), [(130, 130, 40)])
IMAGES = {
    "large disc": 300 * LARGE_DISC,
    "small disc": 300 * SMALL_DISC,
    "debris beside a dim disc": 3000 * SMALL_DISC + 30 * LARGE_DISC,
    "noise": np.zeros((200, 200)),
    "gradient": np.linspace(0, 300, 200) * np.ones((200, 1)),
    "hot pixel": 3000 * make_disc_mask((200, 200), [(50, 50, 0)]),
}


@pytest.mark.parametrize("name", IMAGES)
def test_step_edges_are_found_only_in_solid_shapes(name):
    assert has_step_edges(add_noise(IMAGES[name], 10)[..., None], None) == (name in ("large disc", "small disc"))


@pytest.mark.parametrize("name", IMAGES)
def test_two_levels_are_not_found_in_empty_images(name):
    assert has_two_levels(add_noise(IMAGES[name], 10)[..., None], None, None) == ("disc" in name)


@pytest.mark.parametrize(("polarity", "expected"), [("bright", True), ("dark", False)])
def test_rarer_level_must_match_the_polarity(polarity, expected):
    assert has_two_levels(IMAGES["large disc"][..., None], None, polarity) == expected
