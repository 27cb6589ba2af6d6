import numpy as np
import pytest
from PIL import Image, ImageDraw

import imgquant
from imgquant.compression import candidates
from tests.helpers import encode_image, load_rgba, make_photo, make_shadow


def draw_red_text(background):
    image = Image.new("RGB", (320, 128), background)
    for row in range(0, 120, 14):
        ImageDraw.Draw(image).text((4, row), "The quick brown fox jumps over the lazy dog 0123456789", fill="red")
    return image


@pytest.mark.parametrize("format", ["jpeg", "avif"])
def test_red_on_blue_reaches_the_default_quality(format):
    image = draw_red_text("blue")
    assert imgquant.compare(image, imgquant.compress(image, format=format).data).quality >= 80


def test_size_target_keeps_red_text_red():
    image = np.asarray(draw_red_text("black"))
    original = encode_image(image, "JPEG", quality=100, subsampling=0)
    result = imgquant.compress(original, max_size=len(original) // 2)
    is_red = image[..., 0] > 200
    assert load_rgba(result.data)[is_red, 0].mean() > 0.9 * image[is_red, 0].mean()


@pytest.mark.parametrize("format", ["jpeg", "avif"])
@pytest.mark.parametrize("quality", [40, 50, 60, 70])
def test_white_background_stays_white(format, quality):
    image = np.full((160, 256, 3), 255, np.uint8)
    image[16:96, 16:136] = make_photo((120, 80))
    assert (load_rgba(imgquant.compress(image, format=format, quality=quality).data)[128:, 192:] == 255).all()


def test_avif_keeps_alpha_exact():
    image = np.dstack([make_photo((96, 96)), np.uint8(np.hypot(*np.mgrid[-48:48, -48:48]) < 35) * 255])
    assert np.array_equal(load_rgba(imgquant.compress(image, format="avif", quality=60).data)[..., 3], image[..., 3])


@pytest.mark.parametrize("format", ["jpeg", "avif"])
def test_rate_control_encodes_the_whole_image_at_most_three_times(format, monkeypatch):
    encode_lossy = candidates.encode_lossy
    widths = []

    def record_width(image, *arguments):
        widths.append(image.width)
        return encode_lossy(image, *arguments)

    monkeypatch.setattr(candidates, "encode_lossy", record_width)
    imgquant.compress(make_photo((600, 400)), format=format, quality=75, effort="fast")
    assert 1 <= widths.count(600) <= 3


def test_transparent_heic_is_kept_because_its_encoder_would_change_alpha():
    pytest.importorskip("pillow_heif").register_heif_opener()
    assert imgquant.compress(encode_image(make_shadow(), "HEIF", quality=95), quality=60).kept


def test_first_reduction_has_no_note():
    assert imgquant.compress(make_photo(), format="jpeg", quality=60).notes == []
