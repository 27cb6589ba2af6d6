import numpy as np
import pytest

from imgquant.features.content_statistics import compute_content_statistics
from imgquant.features.histogram import compute_histogram
from imgquant.io.loader import load_image
from tests.helpers import make_logo, make_noise, make_photo


def compute_statistics(image):
    return compute_content_statistics(compute_histogram(load_image(image)))


def test_photo_has_no_special_content():
    statistics = compute_statistics(make_photo())
    assert not statistics.is_graphic
    assert not statistics.is_gradient
    assert not statistics.is_pixel_art


def test_logo_is_a_graphic_with_four_solid_colors():
    statistics = compute_statistics(make_logo())
    assert statistics.is_graphic
    assert len(statistics.solid_indices) == 4


def test_enlarged_sprite_is_pixel_art():
    sprite = (make_noise(12, 12, 3) // 128 * 255).repeat(8, axis=0).repeat(8, axis=1)
    assert compute_statistics(sprite).is_pixel_art


def test_only_a_saturated_gradient_is_vivid():
    y, x = np.mgrid[:256, :256].astype(np.uint8)
    assert compute_statistics(np.dstack([x, y, 255 - x])).vivid_gradient_weight == 1
    assert compute_statistics(np.dstack([x, x, x])).vivid_gradient_weight == 0


def test_shaded_icon_on_transparency_is_a_graphic():
    icon = np.dstack([make_photo((60, 60)), np.full((60, 60), 255, np.uint8)])
    assert compute_statistics(np.pad(icon, [(10, 10), (10, 10), (0, 0)])).is_graphic


def test_graphic_weight_grows_with_the_solid_area():
    image = make_photo((200, 200)).copy()
    image[:30] = (10, 200, 90)
    assert compute_statistics(image).graphic_weight == pytest.approx(0.5, abs=0.02)
