"""Find the content of a JPEG file other than its first image and its removable metadata."""

import re
from contextlib import suppress

lazy import PIL.Image

from imgquant.codecs.jpeg.segments import (
    APP0,
    COMMENT,
    IMAGE_SIGNATURE,
    MULTI_PICTURE_PREFIX,
    Segment,
    split_segments,
)
from imgquant.codecs.payloads import (
    DEPTH_MAP,
    GAIN_MAP_PATTERN,
    PADDING_BYTES,
    SECOND_IMAGE,
    Payload,
    build_gain_map_payload,
    build_unknown_payload,
    find_trailer_payloads,
    is_padding,
)

XMP_PREFIXES = (b"http://ns.adobe.com/x", b"XMP\0")  # Standard and extended packets, and a common misspelling.
# The application segments that hold only descriptions, previews, color information or an index.
METADATA_PREFIXES = (
    *XMP_PREFIXES,
    *(b"JFIF\0", b"JFXX\0", b"AVI1", b"Exif\0", b"Meta\0", b"FPXR\0", b"ICC_PROFILE\0", b"AROT\0"),
    *(b"Photoshop ", b"Adobe", b"Ducky", b"[picture info]", b"urn:iso:std:iso:ts:21496", MULTI_PICTURE_PREFIX),
)
JUMBF_PREFIX = b"JP"  # These segments hold either a C2PA manifest or the extension layers of JPEG XT.
THERMAL_PREFIX = b"FLIR\0"
# Google's cameras store these in XMP properties, as base64.
PAYLOADS_BY_XMP_PROPERTY = frozendict(
    {b"GDepth:Data": DEPTH_MAP, b"GImage:Data": SECOND_IMAGE, b"GAudio:Data": Payload("an audio recording")}
)

MULTI_PICTURE_ENTRIES_TAG = 0xB002
MULTI_PICTURE_ENTRY_SIZE = 16
MULTI_PICTURE_CLASS_MASK = 0xFF0000  # Of an entry's attribute, which is its first 32 bits.
MULTI_PICTURE_CLASS_THUMBNAIL = 0x010000

SAMSUNG_TRAILER_SUFFIX = b"SEFT"
MAX_SAMSUNG_METADATA_BYTES = 1024  # A trailer up to this size holds only the capture time and camera settings.


def find_jpeg_payloads(data: bytes) -> list[Payload]:
    """Return the payloads in the application segments of a file and after its first image."""
    return find_segment_payloads(data, *split_segments(data))


def find_segment_payloads(data: bytes, segments: list[Segment], trailer: bytes) -> list[Payload]:
    """Return the payloads of the file `data`, which consists of `segments` and `trailer`."""
    application_segments = [segment for segment in segments if segment.is_metadata and segment.marker != COMMENT]
    has_manifest = any(body.startswith(JUMBF_PREFIX) and b"c2pa" in body for _, body, _ in application_segments)
    removable_prefixes = (*METADATA_PREFIXES, JUMBF_PREFIX) if has_manifest else METADATA_PREFIXES
    payloads = []
    for marker, body, _ in application_segments:
        if body.startswith(XMP_PREFIXES):
            payloads += [payload for name, payload in PAYLOADS_BY_XMP_PROPERTY.items() if name in body]
        elif body.startswith(THERMAL_PREFIX):
            payloads.append(Payload("thermal data"))
        elif not body.startswith(removable_prefixes) and not is_padding(body):
            payloads.append(build_unknown_payload(b"APP%d" % (marker - APP0), "segment"))
    return payloads + _find_appended_payloads(data, _read_thumbnail_flags(segments), trailer)


def _find_appended_payloads(data: bytes, thumbnail_flags: list[bool], trailer: bytes) -> list[Payload]:
    """Return the secondary images that the multi-picture index lists, except thumbnails, and whatever follows them."""
    payloads = []
    for is_thumbnail in thumbnail_flags:
        image_start = trailer.find(IMAGE_SIGNATURE)
        if image_start < 0 or not is_padding(trailer[:image_start]):
            break
        try:
            segments, trailer = split_segments(trailer[image_start:])
        except ValueError:  # A truncated secondary image is reported with the rest of the trailer.
            break
        if any(segment.is_metadata and re.search(GAIN_MAP_PATTERN, segment.body) for segment in segments):
            payloads.append(build_gain_map_payload(data))
        elif not is_thumbnail:
            payloads.append(SECOND_IMAGE)
    return payloads if _is_removable_trailer(trailer) else payloads + find_trailer_payloads(trailer)


def _is_removable_trailer(trailer: bytes) -> bool:
    """Return whether the trailer is only repeated end markers, or Samsung's capture metadata."""
    if not trailer.strip(PADDING_BYTES + b"\xd9"):
        return True
    return trailer.endswith(SAMSUNG_TRAILER_SUFFIX) and len(trailer) <= MAX_SAMSUNG_METADATA_BYTES


def _read_thumbnail_flags(segments: list[Segment]) -> list[bool]:
    """Return, for each secondary image in the multi-picture index, whether it is a thumbnail of the first."""
    for segment in segments:
        if not segment.is_metadata or not segment.body.startswith(MULTI_PICTURE_PREFIX):
            continue
        structure = segment.body.removeprefix(MULTI_PICTURE_PREFIX)
        directory = PIL.Image.Exif()
        with suppress(Exception):  # With a damaged index, the secondary images count as an unknown trailer.
            directory.load(structure)
            entries = directory[MULTI_PICTURE_ENTRIES_TAG]
            attributes = [
                int.from_bytes(entries[offset : offset + 4], "little" if structure.startswith(b"II") else "big")
                for offset in range(MULTI_PICTURE_ENTRY_SIZE, len(entries), MULTI_PICTURE_ENTRY_SIZE)
            ]
            return [attribute & MULTI_PICTURE_CLASS_MASK == MULTI_PICTURE_CLASS_THUMBNAIL for attribute in attributes]
    return []
