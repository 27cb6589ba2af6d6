"""Parse and serialize the marker segments of a JPEG file (ITU-T T.81, annex B)."""

import re
import struct
from collections.abc import Iterable
from typing import NamedTuple

END_OF_IMAGE = 0xD9
START_OF_SCAN = 0xDA
APP0 = 0xE0  # JFIF.
APP1 = 0xE1  # EXIF and XMP.
APP2 = 0xE2  # ICC profiles and the multi-picture index.
APP13 = 0xED  # Photoshop resources, including IPTC.
APP14 = 0xEE  # Adobe's color transform.
APP15 = 0xEF
COMMENT = 0xFE

IMAGE_SIGNATURE = b"\xff\xd8\xff"
XMP_PREFIX = b"http://ns.adobe.com/xap/1.0/\0"
MULTI_PICTURE_PREFIX = b"MPF\0"
LENGTH_FIELD_SIZE = 2  # A segment's length includes this field.
# Excludes byte stuffing, fill bytes, and the markers that have no segment: TEM, RST0 to RST7, and SOI.
MARKER_PATTERN = re.compile(rb"\xff[^\0\xff\x01\xd0-\xd8]")


class Segment(NamedTuple):
    """A marker segment without its length."""

    marker: int
    body: bytes
    scan_data: bytes = b""  # The entropy-coded data that follow a scan header.

    @property
    def is_metadata(self) -> bool:
        """Whether this is an application segment or a comment."""
        return APP0 <= self.marker <= APP15 or self.marker == COMMENT


def split_segments(data: bytes) -> tuple[list[Segment], bytes]:
    """Return the segments of the first image, and the bytes after its end. Raise ValueError if it is truncated."""
    segments: list[Segment] = []
    match = MARKER_PATTERN.search(data, 2)
    while match:
        marker = match[0][1]
        length_start = match.end()
        if marker == END_OF_IMAGE:
            return segments, data[length_start:]
        body_start = length_start + LENGTH_FIELD_SIZE
        body_end = max(length_start + int.from_bytes(data[length_start:body_start]), body_start)
        match = MARKER_PATTERN.search(data, body_end)
        scan_data = data[body_end : match.start()] if match and marker == START_OF_SCAN else b""
        segments.append(Segment(marker, data[body_start:body_end], scan_data))
    raise ValueError("the file is truncated")


def join_segments(segments: Iterable[Segment]) -> bytes:
    """Return the image that consists of `segments`, between the SOI and EOI markers."""
    parts = [b"\xff\xd8"]
    for marker, body, scan_data in segments:
        parts += [struct.pack(">BBH", 0xFF, marker, LENGTH_FIELD_SIZE + len(body)), body, scan_data]
    parts.append(b"\xff\xd9")
    return b"".join(parts)
