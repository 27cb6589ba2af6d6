"""Only allowed metadata pass from input to output, and the displayed orientation does not change."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

import imgquant
from imgquant.codecs.exif import COPYRIGHT, EXIF_PREFIX, ORIENTATION
from imgquant.codecs.metadata_filter import strip_metadata
from imgquant.codecs.png.chunks import XMP_KEYWORD, Chunk, join_chunks, split_chunks
from imgquant.io.loader import load_image
from tests.codecs.helpers import (
    GPS_IFD,
    PRIVATE_VALUES,
    XMP_TEMPLATE,
    add_gps_position,
    encode_with_private_metadata,
    make_orientation_exif,
    open_with_pillow,
)
from tests.helpers import encode_image, load_rgba, make_photo

GPS_XMP = "<exif:GPSLatitude>51,30N</exif:GPSLatitude>"


def make_geotagged_exif():
    exif = make_orientation_exif(6)
    exif[COPYRIGHT] = "© Harbour Studio".encode()
    add_gps_position(exif)
    return exif


def make_xmp_png_info(xmp, is_compressed=False):
    png_info = PngImagePlugin.PngInfo()
    png_info.add_itxt(XMP_KEYWORD, xmp, zip=is_compressed)
    return png_info


def encode_with_ignored_orientation(block):
    exif = make_orientation_exif(6)
    if block == "webp_exif":
        return encode_image(make_photo(), "WEBP", exif=exif, lossless=True)
    if block == "png_xmp":
        return encode_image(make_photo(), pnginfo=make_xmp_png_info(XMP_TEMPLATE.format('tiff:Orientation="6"')))
    *chunks, end_chunk = split_chunks(encode_image(make_photo()))
    return join_chunks([*chunks, Chunk(b"eXIf", exif.tobytes().removeprefix(EXIF_PREFIX)), end_chunk])


@pytest.mark.parametrize("format", ["PNG", "WEBP", "JPEG", "AVIF", "HEIF", "MPO"])
@pytest.mark.parametrize("options", [{"quality": 100}, {"quality": 30}, {"k": 4}, {"k": 4, "format": "gif"}])
def test_only_allowed_metadata_pass(format, options):
    save_options = {}
    if format == "MPO":
        save_options = {"save_all": True, "append_images": [Image.fromarray(make_photo((64, 64)))]}
    original = encode_with_private_metadata(format, **save_options)
    expected_license = "CC BY & more" if b"CC BY" in original else ""
    assert all(value in original for value in PRIVATE_VALUES)
    assert load_image(original).metadata.license == expected_license

    result = imgquant.compress(original, **options)

    assert not any(value in result.data for value in PRIVATE_VALUES)
    assert GPS_IFD not in open_with_pillow(result.data).getexif()
    metadata = load_image(result.data).metadata
    assert metadata.author == "Studio"
    assert metadata.copyright == "© Studio"
    assert metadata.license == expected_license
    if options == {"quality": 100} and result.kept:
        assert np.array_equal(load_rgba(result.data), load_rgba(original))
        assert strip_metadata(result.data) == result.data


@pytest.mark.parametrize("block", ["webp_exif", "png_xmp", "png_exif_after_pixels"])
def test_orientation_that_browsers_ignore_is_copied_and_not_applied(block):
    original = encode_with_ignored_orientation(block)
    output = imgquant.compress(original, 8).data
    assert load_rgba(output).shape == (160, 240, 4)
    assert open_with_pillow(output).getexif()[ORIENTATION] == 6
    assert load_image(output).metadata.unapplied_orientation == load_image(original).metadata.unapplied_orientation


@pytest.mark.parametrize("format", ["png", "gif", "webp"])
def test_quantizing_keeps_resolution_and_copyright_and_drops_the_gps_position(format):
    original = encode_image(make_photo(), "JPEG", exif=make_geotagged_exif(), dpi=(300, 150))
    output = imgquant.quantize(original, 8).to_bytes(format)
    metadata = load_image(output).metadata
    assert metadata.copyright == "© Harbour Studio"
    assert GPS_IFD not in open_with_pillow(output).getexif()
    if format != "gif":  # GIF stores no resolution.
        assert metadata.dpi == pytest.approx((150, 300), abs=0.1)


@pytest.mark.parametrize(
    ("format", "save_options"),
    [
        ("png", {"exif": make_geotagged_exif()}),
        ("webp", {"exif": make_geotagged_exif()}),
        ("png", {"pnginfo": make_xmp_png_info(GPS_XMP, is_compressed=True)}),
        ("gif", {"comment": GPS_XMP}),
    ],
)
def test_kept_file_loses_only_its_gps_position(format, save_options):
    input_path = f"a.{format}"
    Path(input_path).write_bytes(encode_image(make_photo(), format, **save_options))
    [result] = imgquant.compress_files(input_path, "out", quality=100, k=2).run()
    output_image = Image.open(result.output)
    assert result.status == "kept"
    assert np.array_equal(load_rgba(result.output), load_rgba(input_path))
    assert GPS_IFD not in output_image.getexif()
    assert "GPS" not in str(output_image.info)
    assert load_image(result.output).metadata.copyright == load_image(input_path).metadata.copyright
