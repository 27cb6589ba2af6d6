"""Write and filter the application segments of a JPEG."""

from imgquant.codecs.exif import EXIF_PREFIX, build_exif, filter_exif
from imgquant.codecs.iptc import filter_iptc
from imgquant.codecs.jpeg.payloads import find_segment_payloads
from imgquant.codecs.jpeg.segments import (
    APP1,
    APP2,
    APP13,
    IMAGE_SIGNATURE,
    MULTI_PICTURE_PREFIX,
    XMP_PREFIX,
    Segment,
    join_segments,
    split_segments,
)
from imgquant.codecs.payloads import GAIN_MAP_DESCRIPTION, is_padding
from imgquant.core.image import Metadata
lazy from imgquant.codecs.xmp import build_xmp, filter_xmp

JFIF_PREFIX = b"JFIF\0"
JFIF_THUMBNAIL_OFFSET = 12  # Of the thumbnail's width and height, which its pixels follow.
ICC_PROFILE_PREFIX = b"ICC_PROFILE\0"
COLOR_PREFIXES = (ICC_PROFILE_PREFIX, b"Adobe")
PHOTOSHOP_PREFIX = b"Photoshop 3.0\0"
GAIN_MAP_PREFIX = b"urn:iso:std:iso:ts:21496"
MAX_PAYLOAD_BYTES = 65_000  # A segment's length has 16 bits.
MAX_IMAGE_GAP_BYTES = 1 << 16  # How far after one image of a multi-picture file the next is searched for.


def build_metadata_segments(metadata: Metadata) -> list[Segment]:
    """Return the EXIF and XMP segments, omitting any that is empty or too long, and those of the color profile."""
    blocks = {EXIF_PREFIX: build_exif(metadata), XMP_PREFIX: build_xmp(metadata)}
    segments = [Segment(APP1, prefix + block) for prefix, block in blocks.items() if 0 < len(block) < MAX_PAYLOAD_BYTES]
    icc_profile = metadata.icc_profile or b""
    parts = [icc_profile[start : start + MAX_PAYLOAD_BYTES] for start in range(0, len(icc_profile), MAX_PAYLOAD_BYTES)]
    for part_number, part in enumerate(parts, start=1):
        segments.append(Segment(APP2, ICC_PROFILE_PREFIX + bytes([part_number, len(parts)]) + part))
    return segments


def read_photoshop_resources(segments: list[Segment]) -> bytes:
    """Return the Photoshop image resources, which may continue over several segments."""
    return b"".join(segment.body.removeprefix(PHOTOSHOP_PREFIX) for segment in segments if _is_photoshop(segment))


def _is_photoshop(segment: Segment) -> bool:
    return segment.marker == APP13 and segment.body.startswith(PHOTOSHOP_PREFIX)


def strip_jpeg_metadata(data: bytes, keep_embedded: bool) -> bytes:
    """Return the file with only the allowed metadata. Browsers display a gain map, so it needs no `keep_embedded`."""
    segments, trailer = split_segments(data)
    if any(payload.description == GAIN_MAP_DESCRIPTION for payload in find_segment_payloads(data, segments, trailer)):
        return _strip_multi_picture(data)
    output_segments = []
    for segment in segments:
        if not segment.is_metadata:
            output_segments.append(segment)
            continue
        body = _filter_body(segment.body, is_multi_picture=False)
        if body:
            output_segments.append(segment._replace(body=body))
    return join_segments(output_segments)


def _strip_multi_picture(data: bytes) -> bytes:
    """Filter each image of a multi-picture file without moving any, because the index holds their offsets."""
    segments, trailer = split_segments(data)
    output_segments = [_blank_segment(segment) for segment in segments]
    image = join_segments(segment for segment in output_segments if segment.body or not segment.is_metadata)
    gap_size = trailer.find(IMAGE_SIGNATURE, 0, MAX_IMAGE_GAP_BYTES)
    if gap_size < 0 or not is_padding(trailer[:gap_size]):
        return image
    next_image_offset = len(data) - len(trailer) + gap_size
    return image.ljust(next_image_offset, b"\0") + _strip_multi_picture(trailer[gap_size:])


def _blank_segment(segment: Segment) -> Segment:
    """Return a segment of the same length, with padding in place of the metadata that are not allowed."""
    if not segment.is_metadata:
        return segment
    body = _filter_body(segment.body, is_multi_picture=True)
    padding = b" " if body.startswith(XMP_PREFIX) else b"\0"
    if len(body) > len(segment.body):
        body = b""
    return segment._replace(body=body.ljust(len(segment.body), padding))


def _filter_body(body: bytes, is_multi_picture: bool) -> bytes:
    """Return the allowed content of a metadata segment; empty if it has none."""
    if body.startswith(JFIF_PREFIX):
        return body[:JFIF_THUMBNAIL_OFFSET] + b"\0\0"
    if body.startswith(EXIF_PREFIX):
        exif = filter_exif(body)
        return EXIF_PREFIX + exif if exif else b""
    if body.startswith(XMP_PREFIX):
        xmp = filter_xmp(body.removeprefix(XMP_PREFIX), keep_gain_map=is_multi_picture)
        return XMP_PREFIX + xmp if xmp else b""
    if body.startswith(PHOTOSHOP_PREFIX):
        iptc = filter_iptc(body)
        return PHOTOSHOP_PREFIX + iptc if iptc else b""
    if is_multi_picture and body.startswith((MULTI_PICTURE_PREFIX, GAIN_MAP_PREFIX)):
        return body
    return body if body.startswith(COLOR_PREFIXES) else b""
