"""Filter the metadata of an AVIF or HEIC file in place, because items are located by absolute offsets."""

import io

from imgquant.codecs.exif import EXIF_PREFIX, filter_exif
from imgquant.codecs.heif.boxes import find_boxes, iterate_metadata_items
from imgquant.codecs.heif.payloads import IMAGE_BOX_KINDS, split_top_level_boxes
from imgquant.codecs.xmp import filter_xmp

EMPTY_EXIF = b"MM\0*\0\0\0\x08" + bytes(6)  # A TIFF header, and a directory with no entries.
EMPTY_XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"/>'
EXIF_OFFSET_FIELD_SIZE = 4  # An EXIF item starts with the offset of its TIFF header.


def strip_heif_metadata(data: bytes, keep_embedded: bool) -> bytes:
    """Return the images with only the allowed metadata. Auxiliary images stay, with or without `keep_embedded`."""
    output = bytearray(data)
    for kind, extents in iterate_metadata_items(data):
        payload = b"".join(data[extent] for extent in extents)
        replacement = io.BytesIO(_filter_item(kind, payload).ljust(len(payload), b"\0"))
        for extent in extents:
            output[extent] = replacement.read(len(data[extent]))
    for box in find_boxes(data, b"udta"):
        output[box.start : box.stop] = bytes(box.stop - box.start)
    boxes, image_end = split_top_level_boxes(data)
    box_offset = 0
    for box in boxes:
        if box.kind not in IMAGE_BOX_KINDS:
            output[box_offset + 4 : box_offset + 8] = b"free"  # The type follows the 32-bit size.
            output[box.start : box.stop] = bytes(box.stop - box.start)
        box_offset = box.stop
    return bytes(output[:image_end])


def _filter_item(kind: bytes, payload: bytes) -> bytes:
    """Return the allowed content of an item, or a valid empty block if there is none or it does not fit."""
    if kind == b"Exif":
        return _filter_exif_item(payload)
    if kind == b"mime":
        xmp = filter_xmp(payload, keep_gain_map=True)
        if not 0 < len(xmp) <= len(payload):
            xmp = EMPTY_XMP
        return xmp.ljust(len(payload))
    return b""


def _filter_exif_item(payload: bytes) -> bytes:
    prefix_size = int.from_bytes(payload[:EXIF_OFFSET_FIELD_SIZE])
    tiff_start = EXIF_OFFSET_FIELD_SIZE + prefix_size
    # A prefix longer than the standard one could hold metadata, so it is dropped.
    header = payload[:tiff_start] if prefix_size <= len(EXIF_PREFIX) else bytes(EXIF_OFFSET_FIELD_SIZE)
    exif = filter_exif(payload[tiff_start:])
    if not 0 < len(exif) <= len(payload) - len(header):
        exif = EMPTY_EXIF
    return header + exif
