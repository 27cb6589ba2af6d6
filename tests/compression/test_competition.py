"""The choice among formats and codings."""

import numpy as np
import pytest

import imgquant
from imgquant.compression.screening import TILE_SIZE, sample_tiles
from imgquant.io.loader import load_image
from tests.helpers import encode_animation, encode_image, make_logo, make_moving_square, make_photo, make_shadow


def test_auto_gives_a_photo_a_lossy_format_at_the_default_score():
    original = encode_image(make_photo((600, 400)))
    result = imgquant.compress(original, format="auto")
    assert result.colors is None
    assert 80 <= imgquant.compare(original, result.data).quality < 83
    assert result.quality == pytest.approx(imgquant.compare(original, result.data).quality)


def test_auto_gives_a_logo_a_palette():
    result = imgquant.compress(encode_image(make_logo()), format="auto")
    assert result.format in ("png", "webp")
    assert result.colors is not None


@pytest.mark.parametrize("make_image", [make_logo, make_photo, make_shadow])
def test_auto_is_no_larger_than_any_one_format(make_image):
    image = make_image()
    sizes = [len(imgquant.compress(image, format=format, quality=70).data) for format in ("png", "webp", "avif")]
    assert len(imgquant.compress(image, format="auto", quality=70).data) <= 1.03 * min(sizes)


def test_auto_keeps_an_input_that_is_already_smaller():
    original = encode_image(make_photo(), "AVIF", quality=20)
    assert imgquant.compress(original, format="auto", quality=90).kept


def test_auto_keeps_an_animation_animated():
    result = imgquant.compress(encode_animation(make_moving_square()), format="auto")
    assert load_image(result.data).frame_count == 6


def test_auto_with_k_writes_a_palette():
    assert imgquant.compress(make_photo(), 8, format="auto").colors == 8


def test_auto_with_a_size_gives_the_best_score_within_it():
    result = imgquant.compress(make_photo(), format="auto", max_size=5000)
    assert len(result.data) <= 5000
    assert result.quality > imgquant.compress(make_photo(), format="png", max_size=5000).quality


def test_webp_is_lossy_for_a_photo():
    assert load_image(imgquant.compress(make_photo(), format="webp", quality=70).data).is_lossy


def test_webp_falls_back_to_lossless_where_nothing_else_reaches_the_score():
    result = imgquant.compress(make_photo(), format="webp", quality=99)
    assert np.isinf(result.psnr)


def test_lossy_webp_under_a_quality_is_no_larger_than_by_default_and_is_stable():
    original = encode_image(make_shadow(), "WEBP", quality=95)
    result = imgquant.compress(original, quality=80)
    assert len(result.data) <= len(original)
    assert imgquant.compress(result.data, quality=80).data == result.data
    assert imgquant.compress(result.data).data == result.data


def test_mosaic_takes_tiles_from_the_whole_image():
    rows, columns = np.indices((1024, 1024), np.uint16) // TILE_SIZE
    mosaic = sample_tiles(load_image(np.uint8(np.dstack([rows, columns, rows])))).get_first_pixels()
    assert len(np.unique(mosaic & 255)) == 16
    assert len(np.unique(mosaic >> 8 & 255)) == 16
