"""Tests of imgquant.codecs.heif.heic."""

import sys

import pillow_heif
import pytest
from PIL import Image

import imgquant
from imgquant.io.loader import load_image
from tests.helpers import make_photo


@pytest.fixture
def heic_path():
    pillow_heif.from_pillow(Image.fromarray(make_photo((64, 64)))).save("a.heic", quality=95)
    return "a.heic"


def test_heic_is_decoded(heic_path):
    assert imgquant.compare(make_photo((64, 64)), heic_path).psnr > 28


def test_error_names_the_missing_extra(heic_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(imgquant.InputError, match=r"pip install .*\[heic\]"):
        load_image(heic_path)


def test_heic_without_exif_is_reencoded(heic_path):
    assert load_image(imgquant.compress(heic_path, resize=32).data).width == 32
