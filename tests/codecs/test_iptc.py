"""Tests of imgquant.codecs.iptc."""

import pytest
from PIL import IptcImagePlugin, PngImagePlugin

import imgquant
from imgquant.codecs.jpeg.segments import APP13, Segment, join_segments, split_segments
from imgquant.codecs.metadata_filter import strip_metadata
from imgquant.io.loader import load_image
from tests.codecs.helpers import IPTC_DATASETS, open_with_pillow
from tests.helpers import encode_image, make_photo


def encode_with_iptc(format):
    if format == "TIFF":
        return encode_image(make_photo(), "TIFF", tiffinfo={33723: IPTC_DATASETS})
    if format == "PNG":
        png_info = PngImagePlugin.PngInfo()
        png_info.add_text("Raw profile type iptc", f"\niptc\n{len(IPTC_DATASETS)}\n{IPTC_DATASETS.hex()}\n")
        return encode_image(make_photo(), pnginfo=png_info)
    resource = b"8BIM\4\4\0\0" + len(IPTC_DATASETS).to_bytes(4) + IPTC_DATASETS
    segments, _ = split_segments(encode_image(make_photo(), "JPEG", quality=98))
    return join_segments([Segment(APP13, b"Photoshop 3.0\0" + resource), *segments])


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
def test_credits_survive_filtering_and_the_city_does_not(format):
    output = strip_metadata(encode_with_iptc(format))
    metadata = load_image(output).metadata
    assert (metadata.author, metadata.copyright) == ("Ann; Bo", "© Studio")
    assert b"Harbour" not in output
    assert b"Harbour".hex().encode() not in output


def test_filtered_resource_is_read_by_pillow():
    output = strip_metadata(encode_with_iptc("JPEG"))
    assert IptcImagePlugin.getiptcinfo(open_with_pillow(output))[2, 116] == "© Studio".encode()


@pytest.mark.parametrize("options", [{"quality": 60}, {"k": 8}])
def test_copyright_survives_reencoding(options):
    assert load_image(imgquant.compress(encode_with_iptc("JPEG"), **options).data).metadata.copyright == "© Studio"
