"""`--check` fails on a saving of 1% or more, on private metadata and on a violated option."""

from pathlib import Path

import pytest
from PIL import ExifTags, Image, PngImagePlugin

import imgquant
from imgquant.text import format_size
from tests.helpers import encode_image, make_noise, make_photo


def write_dense_png(**save_options):
    """Write a PNG whose pixels cannot be stored in fewer bytes, and which is over 100 times its metadata."""
    Path("a.png").write_bytes(encode_image(make_noise(160, 160, 3), **save_options))


def check_file(**options):
    [result] = imgquant.compress_files("a.png", check=True, **options).run()
    return result


def test_summary_says_what_in_place_saves():
    Path("a.png").write_bytes(encode_image(make_photo()))
    batch = imgquant.compress_files("a.png", check=True)
    [checked] = batch.run()
    [written] = imgquant.compress_files("a.png", in_place=True).run()
    saving = format_size(written.input_bytes - written.output_bytes)
    assert f"saving {saving}" in checked.error
    assert f"{saving} of {format_size(written.input_bytes)} could be saved" in batch.summary()


def test_saving_under_one_percent_passes():
    text = PngImagePlugin.PngInfo()
    text.add_text("Software", "an image editor")
    write_dense_png(pnginfo=text)
    result = check_file(lossless=True)
    assert result.status == "kept"
    assert result.saveable_bytes > 0


@pytest.mark.parametrize(
    ("tag", "value", "expected_message"),
    [
        (ExifTags.IFD.GPSInfo, {ExifTags.GPS.GPSLatitudeRef: "N", ExifTags.GPS.GPSLatitude: (48, 51, 30)}, "location"),
        (ExifTags.Base.BodySerialNumber, "12345", "private"),
    ],
)
def test_private_metadata_fail_whatever_the_saving(tag, value, expected_message):
    exif = Image.Exif()
    exif[tag] = value
    write_dense_png(exif=exif)
    assert expected_message in check_file(lossless=True).error


def test_violated_option_fails_although_the_file_would_grow():
    Path("a.png").write_bytes(encode_image(make_noise(4, 4, 3)))
    assert "to meet the options" in check_file(resize=64).error
