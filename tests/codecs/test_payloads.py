"""Tests of imgquant.codecs.payloads, and of each codec's detection of payloads."""

import io
import zipfile
from pathlib import Path

import pytest
from PIL import Image

import imgquant
from imgquant.codecs import gif_blocks
from imgquant.codecs.jpeg.segments import APP0, XMP_PREFIX, Segment, join_segments, split_segments
from imgquant.codecs.metadata_filter import find_payloads, has_location, strip_metadata
from imgquant.codecs.png import chunks as png
from imgquant.codecs.webp import chunks as webp
from imgquant.compression.lossless import optimize_losslessly
from imgquant.core.effort import DEFAULT_EFFORT
from imgquant.io.loader import load_image
from tests.codecs.helpers import XMP_TEMPLATE, encode_with_private_metadata
from tests.helpers import encode_image, make_photo

SECRET = b"the only copy of this data"
VIDEO = b"\0\0\0\x10ftypmp42\0\0\0\0\0\0\0\x1a\xa9xyz\0\x0e\x15\xc7+51.50-000.12/" + SECRET
FORMATS = ["JPEG", "PNG", "GIF", "WEBP", "AVIF", "HEIF"]


def make_zip():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("data.txt", SECRET)
    return file.getvalue()


def add_segment(number, body, data=None):
    segments, trailer = split_segments(data or encode_with_private_metadata("JPEG"))
    return join_segments([Segment(APP0 + number, body), *segments]) + trailer


def add_png_chunk(kind, body):
    *chunks, end_chunk = png.split_chunks(encode_with_private_metadata("PNG"))
    return png.join_chunks([*chunks, png.Chunk(kind, body), end_chunk])


def add_webp_chunk(kind, body):
    return webp.join_chunks([*webp.split_chunks(encode_with_private_metadata("WEBP")), webp.Chunk(kind, body)])


def add_gif_extension(name, body):
    extension = b"!\xff\x0b" + name + gif_blocks.encode_sub_blocks(body)
    return encode_with_private_metadata("GIF")[:-1] + extension + gif_blocks.TRAILER


def add_avif_box(kind, body):
    return encode_with_private_metadata("AVIF") + (8 + len(body)).to_bytes(4) + kind + body


def make_multi_picture():
    return encode_with_private_metadata("MPO", save_all=True, append_images=[Image.fromarray(make_photo((32, 32)))])


def make_gain_map_file():
    data = make_multi_picture()
    _, second_image = split_segments(data)
    xmp = XMP_TEMPLATE.format('xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:Version="1.0"')
    return data.removesuffix(second_image) + add_segment(1, XMP_PREFIX + xmp.encode(), second_image)


def optimize(data, keep_embedded):
    return optimize_losslessly(load_image(data), DEFAULT_EFFORT, recompress=True, keep_embedded=keep_embedded)[:2]


def check_payload_handling(data, description):
    assert load_image(data).extra_content == description
    kept_data, _ = optimize(data, keep_embedded=True)
    assert SECRET in kept_data
    output, notes = optimize(data, keep_embedded=False)
    assert SECRET not in output
    assert not has_location(output)
    assert load_image(output).extra_content == ""
    assert f"the output omits {description} that the input holds" in notes


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    ("trailer", "description"),
    [(make_zip(), "a ZIP archive"), (VIDEO, "a video"), (SECRET, "unrecognised data after the image")],
    ids=["zip", "video", "unknown"],
)
def test_appended_data_keeps_the_file_whole_or_is_dropped_with_a_note(format, trailer, description):
    data = encode_with_private_metadata(format) + trailer
    check_payload_handling(data, description)
    assert optimize(data, keep_embedded=True)[0] == data


@pytest.mark.parametrize(
    ("add_block", "identifier", "body", "description"),
    [
        (add_segment, 1, b"FLIR\0" + SECRET, "thermal data"),
        (add_segment, 3, SECRET, "an unrecognised APP3 segment"),
        (add_segment, 1, b"http://ns.adobe.com/xmp/extension/\0 GDepth:Data=" + SECRET, "a depth map"),
        (add_png_chunk, b"prIv", SECRET, "an unrecognised prIv chunk"),
        (add_webp_chunk, b"PRIV", SECRET, "an unrecognised PRIV chunk"),
        (add_gif_extension, b"PRIVATE1.00", SECRET, "an unrecognised PRIVATE1.00 extension"),
        (add_avif_box, b"mpvd", VIDEO, "a video"),
    ],
)
def test_unknown_block_is_kept_or_dropped_with_a_note(add_block, identifier, body, description):
    check_payload_handling(add_block(identifier, body), description)


@pytest.mark.parametrize(
    ("add_block", "identifier", "body"),
    [
        (add_segment, 12, b"Ducky\0" + SECRET),
        (add_segment, 13, b"Photoshop 3.0\0" + SECRET),
        (add_segment, 11, b"JP\0\1jumdc2pa" + SECRET),
        (add_png_chunk, b"caBX", SECRET),
        (add_webp_chunk, b"C2PA", SECRET),
        (add_gif_extension, b"XMP DataXMP", SECRET),
        (add_avif_box, b"free", SECRET),
    ],
)
def test_known_metadata_is_removed_in_place(add_block, identifier, body):
    assert SECRET not in strip_metadata(add_block(identifier, body), keep_embedded=True)


@pytest.mark.parametrize("format", FORMATS)
def test_padding_is_not_a_payload(format):
    assert find_payloads(encode_with_private_metadata(format) + bytes(100)) == []


def test_png_chunk_is_kept_without_the_location():
    assert not has_location(strip_metadata(add_png_chunk(b"prIv", SECRET), keep_embedded=True))


def test_indexed_second_image_is_a_payload():
    assert load_image(make_multi_picture()).extra_content == "a second image"


def test_indexed_thumbnail_is_removable():
    data = make_multi_picture()
    first_entry = data.index(b"\0\0\3\0", data.index(b"MPF\0") + 40)  # The little-endian type of a primary image.
    second_entry = first_entry + 16
    assert find_payloads(data[:second_entry] + b"\2\0\1\0" + data[second_entry + 4 :]) == []


@pytest.mark.parametrize("keep_embedded", [True, False])
def test_gain_map_stays_with_a_kept_image_and_the_location_goes(keep_embedded):
    output, _ = optimize(make_gain_map_file(), keep_embedded)
    assert load_image(output).extra_content == "a gain map"
    assert not has_location(output)


@pytest.mark.parametrize(("trailer", "has_coordinates"), [(VIDEO, True), (SECRET, False)])
def test_file_is_untouched_in_place_and_a_note_names_its_location(trailer, has_coordinates):
    data = encode_image(make_photo(), "JPEG", quality=98) + trailer
    Path("a.jpg").write_bytes(data)
    [result] = imgquant.compress_files("a.jpg", in_place=True, quality=60).run()
    assert Path("a.jpg").read_bytes() == data
    assert any("location" in note for note in result.notes) == has_coordinates


def test_ordinary_files_of_the_corpus_have_no_payloads(corpus):
    paths = [path for pattern in ("graphics/**/*.png", "photos/*", "animations/*") for path in corpus.glob(pattern)]
    assert paths
    assert [path.name for path in paths if find_payloads(path.read_bytes())] == []
