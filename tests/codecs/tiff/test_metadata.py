"""Tests of imgquant.codecs.tiff.metadata."""

import io
import struct

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageSequence

from imgquant.codecs.metadata_filter import strip_metadata
from imgquant.io.loader import load_image
from tests.codecs.helpers import GPS_IFD, PRIVATE_VALUES, XMP_TEMPLATE, encode_with_private_metadata, open_with_pillow
from tests.helpers import load_rgba, make_photo

GPS_LATITUDE = struct.pack("<4I", 51, 1, 30, 1)


def test_gps_and_exif_directories_are_erased():
    data = encode_with_private_metadata("TIFF")
    output = strip_metadata(data)
    assert GPS_LATITUDE in data
    assert GPS_LATITUDE not in output
    assert PRIVATE_VALUES[0] not in output
    assert np.array_equal(load_rgba(output), load_rgba(data))


def test_no_page_links_a_gps_directory():
    data = encode_with_private_metadata("TIFF", save_all=True, append_images=[Image.fromarray(make_photo((64, 64)))])
    pages = ImageSequence.Iterator(open_with_pillow(strip_metadata(data)))
    assert [GPS_IFD in page.tag_v2 for page in pages] == [False, False]


def test_unreferenced_copy_of_a_position_is_erased():
    data = encode_with_private_metadata("TIFF", save_all=True, append_images=[Image.fromarray(make_photo((64, 64)))])
    assert data.count(GPS_LATITUDE) == 2
    assert GPS_LATITUDE not in strip_metadata(data)


@pytest.mark.parametrize("bigtiff", [False, True])
@pytest.mark.parametrize("byteorder", ["<", ">"])
def test_xmp_is_filtered_in_every_directory(bigtiff, byteorder):
    xmp = XMP_TEMPLATE.format("").encode()
    file = io.BytesIO()
    with tifffile.TiffWriter(file, bigtiff=bigtiff, byteorder=byteorder) as writer:
        writer.write(make_photo(), subifds=1, extratags=[(700, "B", len(xmp), xmp, False)])
        writer.write(make_photo()[::2, ::2], subfiletype=1, extratags=[(700, "B", len(xmp), xmp, False)])
    output = strip_metadata(file.getvalue())
    assert b"Harbour Lane" not in output
    assert load_image(output).metadata.license == "CC BY & more"
    assert np.array_equal(tifffile.imread(io.BytesIO(output)), make_photo())
