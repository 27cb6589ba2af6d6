"""Files that the tests of the codecs and the loader construct."""

import io
import zlib

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from imgquant.codecs.exif import ARTIST, COPYRIGHT, ORIENTATION
from imgquant.codecs.png.chunks import IMAGE_HEADER, XMP_KEYWORD, Chunk, join_chunks
from imgquant.codecs.profiles import build_code_point_profile
from tests.helpers import encode_image, make_photo, make_shadow

PILLOW_FORMATS = ["PNG", "JPEG", "GIF", "WEBP", "AVIF", "TIFF", "BMP", "PPM"]
DISPLAY_P3_PROFILE = build_code_point_profile(12, 13)
SRGB_RED_IN_DISPLAY_P3 = np.uint8([[[234, 51, 35]]])
FRAME_DURATIONS_MS = [40, 70, 1000]

CAMERA_MAKE_TAG = 0x010F
EXIF_IFD = 0x8769
GPS_IFD = 0x8825
USER_COMMENT_TAG = 0x9286
SERIAL_NUMBER_TAG = 0xA431
PRIVATE_COMMENT = "51.5N".encode("utf-16-le")
PRIVATE_VALUES = [b"SERIAL77", b"Harbour Lane", PRIVATE_COMMENT, b"Harbour Cam"]
IPTC_DATASETS = b"".join(  # Two authors, a city and a copyright.
    bytes([0x1C, 2, number, 0, len(value)]) + value
    for number, value in [(80, b"Ann"), (80, b"Bo"), (90, b"Harbour"), (116, "© Studio".encode())]
)
XMP_TEMPLATE = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description xmlns:p="http://ns.adobe.com/photoshop/1.0/" xmlns:r="http://ns.adobe.com/xap/1.0/rights/" '
    'xmlns:tiff="http://ns.adobe.com/tiff/1.0/" p:Headline="4 Harbour Lane" r:WebStatement="CC BY &amp; more" {}/>'
    "</rdf:RDF></x:xmpmeta>"
)


def make_png(width, bit_depth, color_type, scanlines, **extra_chunks):
    header = IMAGE_HEADER.pack(width, len(scanlines), bit_depth, color_type, 0, 0, 0)
    bodies = {"IHDR": header, **extra_chunks, "IDAT": zlib.compress(b"".join(scanlines)), "IEND": b""}
    return join_chunks(Chunk(kind.encode(), body) for kind, body in bodies.items())


def make_orientation_exif(orientation):
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    return exif


def add_gps_position(exif):
    exif.get_ifd(GPS_IFD).update({1: "N", 2: (51.0, 30.0, 0.0)})


def encode_with_private_metadata(format, **options):
    """Encode a photo with an author, a copyright, a license, a GPS position and every one of PRIVATE_VALUES."""
    exif = Image.Exif()
    exif[ARTIST] = "Studio"
    exif[COPYRIGHT] = "© Studio".encode()
    exif[CAMERA_MAKE_TAG] = "Harbour Cam"
    exif.get_ifd(EXIF_IFD).update({SERIAL_NUMBER_TAG: "SERIAL77", USER_COMMENT_TAG: b"UNICODE\0" + PRIVATE_COMMENT})
    add_gps_position(exif)
    xmp = XMP_TEMPLATE.format("")
    png_info = PngImagePlugin.PngInfo()
    png_info.add_itxt(XMP_KEYWORD, xmp)
    png_info.add_text("Comment", "Harbour Lane")
    if format == "HEIF":
        pytest.importorskip("pillow_heif").register_heif_opener()
    metadata = {"exif": exif.tobytes(), "xmp": xmp.encode(), "pnginfo": png_info, "comment": "Harbour Lane"}
    return encode_image(make_photo((64, 64)), format, **metadata, **options)


def encode_moving_shadow(format, mode):
    frames = [Image.fromarray(np.roll(make_shadow(), 7 * index, axis=1)).convert(mode) for index in range(3)]
    return encode_image(frames[0], format, save_all=True, append_images=frames[1:], duration=FRAME_DURATIONS_MS)


def open_with_pillow(data):
    return Image.open(io.BytesIO(data))
