"""Tests of `imgquant.io.transforms.pixel_art`."""

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont
import pytest

from imgquant.color import pack_rgba
from imgquant.io.conversion import zero_transparent_pixels
from imgquant.io.transforms import is_pixel_art
from imgquant.io.transforms.pixel_art import detect_pixel_scale
from tests.io.transforms.helpers import enlarge, make_sprite


def pack_image(image):
    return zero_transparent_pixels(pack_rgba(np.array(image.convert("RGBA"))))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("scale", [1, 2, 3, 10])
def test_scale_of_a_sprite_is_detected(seed, scale):
    assert detect_pixel_scale(pack_rgba(enlarge(make_sprite(seed, seed), scale))) == scale


def test_enlarged_sprite_is_detected_at_any_offset():
    assert detect_pixel_scale(pack_rgba(enlarge(make_sprite(), 4)[1:, 3:])) == 4


def test_tile_set_is_pixel_art():
    assert is_pixel_art(pack_rgba(np.tile(make_sprite()[4:12, 4:12], (20, 20, 1))))


def test_sprite_sheet_without_repeats_is_pixel_art():
    assert is_pixel_art(pack_rgba(np.hstack([make_sprite(seed) for seed in range(40)])))


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (40, 40)])
@pytest.mark.parametrize("pixel", [0, 0xFF808080])
def test_flat_color_is_not_pixel_art(shape, pixel):
    assert not is_pixel_art(np.full(shape, pixel, np.uint32))


@pytest.mark.parametrize("size", [(60, 24), (300, 200)])
def test_antialiased_text_is_not_pixel_art(size):
    image = PIL.Image.new("RGB", size, "white")
    PIL.ImageDraw.Draw(image).text((2, 2), "Lorem ipsum dolor sit amet\n" * 12, "black", PIL.ImageFont.load_default(14))
    assert not is_pixel_art(pack_image(image))


def test_bar_chart_with_round_coordinates_is_not_pixel_art():
    image = PIL.Image.new("RGB", (400, 300), "white")
    for index, (top, color) in enumerate([(50, "red"), (120, "green"), (200, "blue")]):
        image.paste(color, (40 + 110 * index, top, 120 + 110 * index, 280))
    assert not is_pixel_art(pack_image(image))


@pytest.mark.parametrize("color_count", [2, 4, 16, 256])
@pytest.mark.parametrize("dither", [PIL.Image.Dither.NONE, PIL.Image.Dither.FLOYDSTEINBERG])
def test_quantized_photo_is_not_pixel_art(corpus, color_count, dither):
    with PIL.Image.open(corpus / "photos/macaws.png") as file:
        photo = file.convert("RGB").reduce(2)
    assert not is_pixel_art(pack_image(photo.quantize(palette=photo.quantize(color_count), dither=dither)))


@pytest.mark.parametrize(
    ("name", "expected"), [("sprite", True), ("tileset", True), ("logo_alpha", False), ("white_text", False)]
)
def test_corpus_case_is_classified(corpus, name, expected):
    with PIL.Image.open(corpus / f"cases/{name}.png") as image:
        assert is_pixel_art(pack_image(image)) is expected
