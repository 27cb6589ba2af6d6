"""Tests of imgquant.batch.copying."""

import io

import pytest
from PIL import ExifTags, Image

from imgquant.batch.copying import filter_copied_file
from tests.helpers import encode_image, make_photo


def encode_located_image(format):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (51.0, 30.0, 0.0)
    return encode_image(make_photo(), format, exif=exif)


@pytest.mark.parametrize("name", ["photo.jpg", "photo", "photo.dat"])
def test_jpeg_loses_its_location_under_any_name(name):
    data, _ = filter_copied_file(name, encode_located_image("JPEG"))
    assert not Image.open(io.BytesIO(data)).getexif().get_ifd(ExifTags.IFD.GPSInfo)


def test_dropped_payload_has_a_note():
    _, notes = filter_copied_file("photo.jpg", encode_image(make_photo(), "JPEG") + b"PK\x03\x04" + bytes(range(200)))
    assert len(notes) == 1


@pytest.mark.parametrize(
    ("name", "data"), [("notes.txt", b"text"), ("photo.dng", encode_located_image("TIFF"))], ids=["text", "raw"]
)
def test_other_file_is_unchanged(name, data):
    assert filter_copied_file(name, data) == (data, [])
