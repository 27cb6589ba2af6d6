"""Tests of imgquant.io.metadata."""

from imgquant.io.loader import load_image
from tests.codecs.helpers import make_orientation_exif
from tests.helpers import encode_image, make_photo


def test_resolution_is_transposed_with_the_image():
    data = encode_image(make_photo(), "TIFF", dpi=(100, 200), exif=make_orientation_exif(6))
    assert load_image(data).metadata.dpi == (200, 100)


def test_missing_resolution_gets_no_default():
    assert load_image(encode_image(make_photo(), "JPEG", exif=make_orientation_exif(6))).metadata.dpi is None
