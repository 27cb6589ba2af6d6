"""Several widths and formats of one image."""

import pytest

from imgquant import OptionError
from imgquant.compression.options import resolve_compress_options
from imgquant.compression.variants import compress_widths, parse_widths, resolve_variant_options
from imgquant.io.loader import load_image
from tests.helpers import make_logo, make_photo


@pytest.mark.parametrize("widths", ["800, 400", [400, 800, 400], (800, 400)])
def test_widths_are_distinct_and_ascending(widths):
    assert parse_widths(widths) == (400, 800)


@pytest.mark.parametrize("widths", ["", "0", "400,", "400px", "-4", [1.5], True, [[400]]])
def test_invalid_width_names_the_option(widths):
    with pytest.raises(OptionError, match="widths="):
        parse_widths(widths)


def test_names_of_one_format_count_once():
    assert resolve_variant_options({"format": "jpg,webp,jpeg"}).formats == ("jpeg", "webp")


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ({"format": "auto,webp"}, "auto in a list"),
        ({"format": "webp,tga"}, "format='tga'"),
        ({"format": "png,avif", "k": 8}, "holds no palette"),
        ({"widths": 400, "resize": 200}, "conflicts with resize"),
    ],
)
def test_conflicting_options_are_refused(arguments, expected_message):
    with pytest.raises(OptionError, match=expected_message):
        resolve_variant_options(arguments)


def test_widths_above_the_image_give_one_result_at_its_own():
    results = compress_widths(load_image(make_photo((90, 60))), resolve_compress_options(), "png", [30, 100, 200])
    assert [(result.width, result.height) for result in results] == [(30, 20), (90, 60)]


@pytest.mark.parametrize("make_image", [make_photo, make_logo])
def test_auto_gives_all_widths_one_format_at_the_target_score(make_image):
    results = compress_widths(load_image(make_image()), resolve_compress_options(format="auto"), "auto", [40, 120])
    assert len({result.format for result in results}) == 1
    assert min(result.quality for result in results) >= 80
