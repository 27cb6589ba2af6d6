import io

import pytest
from PIL import Image

import imgquant
from tests.helpers import PHOTO, encode_image, make_photo


@pytest.mark.parametrize("quality", [40, 65, 80])
def test_quality_is_reached_with_a_small_margin(quality):
    result = imgquant.quantize(PHOTO, quality=quality)
    assert quality <= imgquant.compare(PHOTO, result.to_bytes()).quality < 100 - 0.9 * (100 - quality)


@pytest.mark.parametrize("format", ["png", "gif", "webp"])
@pytest.mark.parametrize("max_size", [12_000, 50_000])
def test_max_size_is_nearly_used_and_never_exceeded(format, max_size):
    result = imgquant.quantize(PHOTO, max_size=max_size, format=format)
    assert 0.85 * max_size < len(result.to_bytes()) <= max_size


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"quality": 99.9}, r"quality=99.9 is above the highest achievable score, \d"),
        ({"max_size": 20}, r"max_size=20 is below the smallest achievable size, \d+ bytes"),
        ({"quality": 60, "max_size": "1KB"}, r"quality=60 takes \d+ bytes; raise max_size=1000"),
    ],
)
def test_unreachable_target_names_the_best_value(options, message):
    with pytest.raises(imgquant.TargetError, match=message):
        imgquant.quantize(make_photo(), **options)


def test_reduced_image_is_not_reduced_again():
    reduced = imgquant.quantize(make_photo(), quality=60).to_bytes()
    assert imgquant.quantize(reduced, quality=70).to_bytes() == reduced


def test_quality_tag_does_not_excuse_a_missed_quality():
    reduced = imgquant.quantize(make_photo(), quality=60).to_bytes()
    with pytest.raises(imgquant.TargetError, match="highest achievable score"):
        imgquant.quantize(reduced, 2, quality=70)


def test_size_search_never_returns_a_blank_image():
    with pytest.raises(imgquant.TargetError, match="smallest achievable size"):
        imgquant.quantize(PHOTO, max_size=500, dither="none")


@pytest.mark.parametrize("format", ["jpeg", "webp", "avif"])
def test_lossy_input_reaches_a_quality_in_its_own_format(format):
    original = encode_image(make_photo((400, 300)), format, quality=95)
    result = imgquant.compress(original, quality=70)
    assert Image.open(io.BytesIO(result.data)).format == format.upper()
    assert len(result.data) < 0.7 * len(original)
    assert 70 <= imgquant.compare(original, result.data).quality < 74


@pytest.mark.parametrize("format", ["jpeg", "webp", "avif"])
def test_lossy_input_fits_a_size(format):
    original = encode_image(make_photo((400, 300)), format, quality=95)
    assert 5000 < len(imgquant.compress(original, max_size=6000).data) <= 6000
