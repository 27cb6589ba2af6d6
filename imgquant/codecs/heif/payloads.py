"""Find the content of an AVIF or HEIC file other than its images and its removable metadata."""

import re

from imgquant.codecs.heif.boxes import FileBox, find_boxes, iterate_boxes, iterate_metadata_items
from imgquant.codecs.payloads import (
    DEPTH_MAP,
    GAIN_MAP_PATTERN,
    VIDEO,
    Payload,
    build_gain_map_payload,
    build_unknown_payload,
    find_trailer_payloads,
    is_padding,
)

IMAGE_BOX_KINDS = (b"ftyp", b"etyp", b"meta", b"mini", b"moov", b"mdat")
UNUSED_BOX_KINDS = (b"free", b"skip", b"udta")
METADATA_UUIDS = (
    bytes.fromhex("d8fec3d61b0e483c92975828877ec481"),  # C2PA.
    bytes.fromhex("be7acfcb97a942e89c71999491e3afac"),  # XMP.
    bytes.fromhex("85c0b687820f11e08111f4ce462b6a48"),  # Canon's maker note.
)
MOTION_PHOTO_BOX_KIND = b"mpvd"
AUXILIARY_TYPE_PATTERN = rb"auxC\0{4}([^\0]+)"  # The URN in the property of an auxiliary image.
ALPHA_TYPE_PATTERN = rb"auxiliary:alpha|auxid:1"
DEPTH_TYPE_PATTERN = rb"depth|auxid:2"
GAIN_MAP_ITEM_PATTERN = rb"(?s)infe\x02.{7}tmap"  # The derived image of ISO 21496-1.


def split_top_level_boxes(data: bytes) -> tuple[list[FileBox], int]:
    """Return the boxes up to the last one of the image, and the offset of the data that follow it."""
    boxes: list[FileBox] = []
    for box in iterate_boxes(data, 0, len(data)):
        if boxes and box.kind == b"ftyp":  # An appended file starts here.
            break
        boxes.append(box)
    while boxes and boxes[-1].kind not in IMAGE_BOX_KINDS:
        boxes.pop()
    return boxes, boxes[-1].stop if boxes else len(data)


def is_metadata_box(data: bytes, box: FileBox) -> bool:
    """Return whether a top-level box is free space or removable metadata."""
    return box.kind in UNUSED_BOX_KINDS or (box.kind == b"uuid" and data.startswith(METADATA_UUIDS, box.start))


def find_heif_payloads(data: bytes) -> list[Payload]:
    """Return the auxiliary images other than alpha, the unknown items and boxes, and any appended data."""
    boxes, image_end = split_top_level_boxes(data)
    payloads = _find_auxiliary_payloads(data)
    for kind, extents in iterate_metadata_items(data):
        content = b"".join(data[extent] for extent in extents)
        if kind == b"mime" and not is_padding(content) and not re.search(rb"xmpmeta|rdf:RDF", content):
            payloads.append(build_unknown_payload(kind, "item"))
    for box in boxes:
        if box.kind not in IMAGE_BOX_KINDS and not is_metadata_box(data, box):
            payloads.append(VIDEO if box.kind == MOTION_PHOTO_BOX_KIND else build_unknown_payload(box.kind, "box"))
    trailer_start = image_end
    for box in iterate_boxes(data, image_end, len(data)):
        if not is_metadata_box(data, box):
            break
        trailer_start = box.stop
    return payloads + find_trailer_payloads(data[trailer_start:])


def _find_auxiliary_payloads(data: bytes) -> list[Payload]:
    payloads = []
    for meta in find_boxes(data, b"meta"):
        content = data[meta.start : meta.stop]
        if re.search(GAIN_MAP_ITEM_PATTERN, content):
            payloads.append(build_gain_map_payload(data))
        for auxiliary_type in re.findall(AUXILIARY_TYPE_PATTERN, content):
            if re.search(GAIN_MAP_PATTERN, auxiliary_type):
                payloads.append(build_gain_map_payload(data))
            elif re.search(DEPTH_TYPE_PATTERN, auxiliary_type):
                payloads.append(DEPTH_MAP)
            elif not re.search(ALPHA_TYPE_PATTERN, auxiliary_type):
                payloads.append(Payload("an auxiliary image"))
    return payloads
