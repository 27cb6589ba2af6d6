"""Locate the metadata items and the loop count in the boxes of a HEIF file."""

import io
import struct
from collections.abc import Iterator
from typing import NamedTuple

BOX_HEADER_SIZE = 8  # The size and the type.
EXTENDED_SIZE_MARKER = 1  # The size follows the type, in 64 bits.
VERSION_AND_FLAGS_SIZE = 4  # The first fields of a full box.
TRACK_CONTAINER_KINDS = (b"moov", b"trak", b"edts")
METADATA_ITEM_KINDS = (b"Exif", b"mime", b"uri ")
EDIT_LIST_REPEATS = 0x01
CONSTRUCTION_METHOD_MASK = 0x0F
CONSTRUCTION_METHOD_IDAT = 1  # Offsets are relative to the idat box.


class FileBox(NamedTuple):
    """A box's type, and the offsets of its content in the file."""

    kind: bytes
    start: int
    stop: int


def iterate_boxes(data: bytes, offset: int, end: int) -> Iterator[FileBox]:
    """Yield the consecutive boxes from `offset` to `end`."""
    while offset + BOX_HEADER_SIZE <= end:
        size = int.from_bytes(data[offset : offset + 4])
        start = offset + BOX_HEADER_SIZE
        kind = data[offset + 4 : start]
        if size == EXTENDED_SIZE_MARKER:
            size = int.from_bytes(data[start : start + 8])
            start += 8
        offset = min(offset + size, end) if size >= BOX_HEADER_SIZE else end  # A size of 0 extends to the end.
        yield FileBox(kind, start, offset)


def find_boxes(data: bytes, kind: bytes, offset: int = 0, end: int | None = None) -> Iterator[FileBox]:
    """Yield the boxes of type `kind` at the top level and in the tracks of a sequence."""
    for box in iterate_boxes(data, offset, len(data) if end is None else end):
        if box.kind == kind:
            yield box
        elif box.kind in TRACK_CONTAINER_KINDS:
            yield from find_boxes(data, kind, box.start, box.stop)


def read_loop_count(data: bytes) -> int:
    """Return how many times a sequence plays, from its edit list and its track's duration; 0 is unlimited."""
    edit_list = next(find_boxes(data, b"elst"), None)
    if edit_list is None:
        return 0
    if not data[edit_list.start + 3] & EDIT_LIST_REPEATS:
        return 1
    track_header = next(find_boxes(data, b"tkhd"), None)
    if track_header is None:
        return 0
    segment_duration = int.from_bytes(_read_duration_field(data, edit_list, offset_v0=8, offset_v1=8))
    track_duration = _read_duration_field(data, track_header, offset_v0=20, offset_v1=28)
    is_indefinite = all(byte == 0xFF for byte in track_duration)
    if segment_duration == 0 or is_indefinite:
        return 0
    return (int.from_bytes(track_duration) + segment_duration - 1) // segment_duration


def _read_duration_field(data: bytes, box: FileBox, offset_v0: int, offset_v1: int) -> bytes:
    """Return a field that has 32 bits in version 0 of a box, and 64 bits in version 1."""
    version = data[box.start]
    if version == 0:
        return data[box.start + offset_v0 : box.start + offset_v0 + 4]
    return data[box.start + offset_v1 : box.start + offset_v1 + 8]


def iterate_metadata_items(data: bytes) -> Iterator[tuple[bytes, list[slice]]]:
    """Yield the type of each metadata item, and its extents in the file."""
    for meta in find_boxes(data, b"meta"):
        children = {box.kind: box for box in iterate_boxes(data, meta.start + VERSION_AND_FLAGS_SIZE, meta.stop)}
        if b"iinf" not in children or b"iloc" not in children:
            continue
        locations = children[b"iloc"]
        idat_offset = children[b"idat"].start if b"idat" in children else 0
        extents_by_item = _parse_item_locations(data[locations.start : locations.stop], idat_offset)
        for item_id, kind in _iterate_item_infos(data, children[b"iinf"]):
            if kind in METADATA_ITEM_KINDS:
                yield kind, extents_by_item.get(item_id, [])


def _iterate_item_infos(data: bytes, item_infos: FileBox) -> Iterator[tuple[int, bytes]]:
    """Yield the identifier and the type of each item in an iinf box."""
    entry_count_size = 2 if data[item_infos.start] == 0 else 4
    for entry in iterate_boxes(data, item_infos.start + VERSION_AND_FLAGS_SIZE + entry_count_size, item_infos.stop):
        layout = ">I2x4s" if data[entry.start] > 2 else ">H2x4s"  # Identifiers have 32 bits from version 3.
        item_id, kind = struct.unpack_from(layout, data, entry.start + VERSION_AND_FLAGS_SIZE)
        yield item_id, kind


def _parse_item_locations(content: bytes, idat_offset: int) -> dict[int, list[slice]]:
    """Return the extents in the file of each item in an iloc box, by identifier."""
    version = content[0]
    offset_size, length_size = divmod(content[4], 16)  # Each size in bytes takes four bits.
    base_offset_size, index_size = divmod(content[5], 16)
    identifier_size = 4 if version == 2 else 2
    method_size = 2
    if version == 0:  # It has neither construction methods nor extent indices.
        method_size = 0
        index_size = 0
    stream = io.BytesIO(content[6:])
    extents_by_item = {}
    item_count = _read_integer(stream, identifier_size)
    for _ in range(item_count):
        item_id = _read_integer(stream, identifier_size)
        construction_method = _read_integer(stream, method_size) & CONSTRUCTION_METHOD_MASK
        _read_integer(stream, 2)  # The data reference index.
        base_offset = _read_integer(stream, base_offset_size)
        if construction_method == CONSTRUCTION_METHOD_IDAT:
            base_offset += idat_offset
        extents = []
        extent_count = _read_integer(stream, 2)
        for _ in range(extent_count):
            _read_integer(stream, index_size)
            start = base_offset + _read_integer(stream, offset_size)
            extents.append(slice(start, start + _read_integer(stream, length_size)))
        extents_by_item[item_id] = extents
    return extents_by_item


def _read_integer(stream: io.BytesIO, size: int) -> int:
    field = stream.read(size)
    if len(field) < size:
        raise ValueError("the iloc box is truncated")
    return int.from_bytes(field)
