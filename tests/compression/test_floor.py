"""The quality floor, `lossless`, and the meaning of `exact`."""

import io

import imagecodecs
import numpy as np
import pytest
from PIL import Image

import imgquant
from imgquant.compression.api import compress_image
from imgquant.compression.options import resolve_compress_options
from imgquant.io.loader import load_image
from tests.helpers import encode_image, load_rgba, make_logo, make_noise, make_photo


def make_color_table():
    """Return a color look-up table of 64 levels a channel, which no palette represents."""
    blue_row, green, blue_column, red = np.indices((4, 64, 4, 64))
    table = np.stack([red, green, 16 * blue_row + 4 * blue_column], axis=-1).reshape(256, 256, 3)
    return np.uint8(table * 255 // 63)


def make_hidden_data():
    """Return a logo whose transparent pixels hold data in their color channels."""
    image = np.array(make_logo((0, 0, 0, 0))) // 64 * 85
    is_transparent = image[..., 3] == 0
    image[is_transparent, :3] = make_noise(*image.shape[:2], 3)[is_transparent]
    return image


def test_image_that_no_palette_can_hold_is_kept():
    table = make_color_table()
    result = imgquant.compress(encode_image(table, compress_level=0))
    assert result.kept
    assert result.exact
    assert "min_quality=70 is above the highest achievable score" in result.notes[0]
    assert np.array_equal(load_rgba(result.data)[..., :3], table)


def test_conversion_under_the_floor_changes_no_pixel():
    table = make_color_table()
    result = imgquant.compress(encode_image(table, "TIFF"))
    assert result.format == "png"
    assert np.array_equal(load_rgba(result.data)[..., :3], table)


@pytest.mark.parametrize("options", [{"min_quality": 0}, {"k": 256}, {"format": "gif"}, {"max_size": "20KB"}])
def test_floor_does_not_override_the_users_choice(options):
    result = imgquant.compress(encode_image(make_color_table(), compress_level=0), **options)
    assert not result.kept
    assert result.quality < 70


def test_floor_is_reached_by_spending_bytes():
    original = encode_image(make_photo((300, 200)))
    usual = imgquant.compress(original)
    floor = imgquant.compare(original, usual.data).quality + 1
    result = imgquant.compress(original, min_quality=floor)
    assert not result.kept
    assert len(result.data) > len(usual.data)
    assert imgquant.compare(original, result.data).quality >= floor


def test_reported_quality_is_near_the_full_score():
    original = encode_image(make_photo((600, 400)))
    result = imgquant.compress(original, 32)
    assert result.quality == pytest.approx(imgquant.compare(original, result.data).quality, abs=2)


def test_lossy_format_that_misses_the_floor_is_an_error():
    with pytest.raises(imgquant.TargetError, match="min_quality=99 is above"):
        imgquant.compress(make_noise(64, 64, 3), format="jpeg", min_quality=99)


@pytest.mark.parametrize("options", [{"lossless": True}, {"quality": 100}])
@pytest.mark.parametrize("format", [None, "webp", "auto"])
def test_lossless_keeps_the_data_under_alpha_0(options, format):
    image = make_hidden_data()
    result = imgquant.compress(encode_image(image, compress_level=0), format=format, **options)
    assert result.exact
    assert np.array_equal(Image.open(io.BytesIO(result.data)).convert("RGBA"), image)


def test_result_without_the_hidden_colors_is_not_exact():
    result = imgquant.compress(encode_image(make_hidden_data()))
    assert np.isinf(result.psnr)
    assert not result.exact


def test_resized_result_is_not_exact():
    assert not imgquant.compress(encode_image(np.zeros((8, 8), np.uint8)), resize=4).exact


@pytest.mark.parametrize("format", [None, "auto"])
def test_lossless_keeps_16_bits(format):
    image = np.uint16(make_noise(30, 40, 3)) * 200
    result = imgquant.compress(imagecodecs.png_encode(image, level=0), lossless=True, format=format)
    assert result.exact
    assert np.array_equal(imagecodecs.png_decode(result.data), image)


@pytest.mark.parametrize("format", ["jpeg", "gif"])
def test_lossless_refuses_a_format_that_would_lose_values(format):
    with pytest.raises(imgquant.TargetError, match="lossless=True"):
        imgquant.compress(encode_image(make_photo()), lossless=True, format=format)


def test_16_bit_color_is_not_reduced_in_place():
    image = np.uint16(make_noise(30, 40, 3)) % 100
    source = load_image(imagecodecs.png_encode(image, level=0))
    result = compress_image(source, resolve_compress_options(), "png", in_place=True)
    assert np.array_equal(imagecodecs.png_decode(result.data), image)
