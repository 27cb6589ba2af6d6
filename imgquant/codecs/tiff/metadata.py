"""Remove the metadata that can hold a location from a TIFF, without moving any data, because offsets are absolute."""

import struct
from typing import Any, NamedTuple

import tifffile

lazy from imgquant.codecs.iptc import filter_iptc
lazy from imgquant.codecs.xmp import filter_xmp

SUB_IFDS_TAG = 330
XMP_TAG = 700
IPTC_TAG = 33723
PHOTOSHOP_TAG = 34377
PRIVATE_DIRECTORY_TAGS = (34665, 34853, 40965)  # EXIF, GPS and interoperability.
IPTC_TAGS = (IPTC_TAG, PHOTOSHOP_TAG)
BIGTIFF_VERSION = 43
COORDINATE_FORMAT = "6I"  # Degrees, minutes and seconds, as three rationals.


class _Entry(NamedTuple):
    """A directory entry, and the extents in the file of itself and of its value."""

    tag: int
    value_format: str  # For `struct`, without the byte order.
    extent: slice
    value_extent: slice


def read_iptc(tiff: Any) -> bytes | None:
    """Return the IPTC block of the first page of a `tifffile.TiffFile`, whatever type its tag declares, or None."""
    for code in IPTC_TAGS:
        tag = tiff.pages.first.tags.get(code)
        if tag is not None:
            tiff.filehandle.seek(tag.valueoffset)
            return tiff.filehandle.read(tag.valuebytecount)
    return None


def strip_tiff_metadata(data: bytes, keep_embedded: bool) -> bytes:
    """Return a file of the same length without EXIF and GPS directories, and with only the allowed XMP and IPTC.

    Other tags stay, because they define the samples: a georeference, a calibration or the axes of a stack. Nothing is
    removed that `keep_embedded` would keep.
    """
    return _DirectoryEditor(data).filter_all_directories()


class _DirectoryEditor:
    """Edits a copy of a classic TIFF or BigTIFF file."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._output = bytearray(data)
        self._byte_order = "<" if data.startswith(b"II") else ">"
        is_bigtiff = struct.unpack_from(f"{self._byte_order}H", data, 2)[0] == BIGTIFF_VERSION
        self._offset = struct.Struct(self._byte_order + ("Q" if is_bigtiff else "I"))
        self._entry_count = struct.Struct(self._byte_order + ("Q" if is_bigtiff else "H"))
        self._entry = struct.Struct(self._byte_order + ("HHQQ" if is_bigtiff else "HHII"))
        self._visited_offsets = {0}  # Guards against cycles. The offset 0 ends a chain.
        self._coordinates: set[bytes] = set()

    def filter_all_directories(self) -> bytes:
        """Filter every image directory, and return the file."""
        pending_offsets = list(self._offset.unpack_from(self._data, self._offset.size))
        while pending_offsets:
            offset = pending_offsets.pop()
            if self._visit_directory(offset):
                pending_offsets += self._filter_directory(offset)
        output = bytes(self._output)
        for coordinate in self._coordinates:  # Pillow leaves an unreferenced copy after each page but the first.
            output = output.replace(coordinate, bytes(len(coordinate)))
        return output

    def _visit_directory(self, offset: int) -> bool:
        """Record a visit, and return whether it is the first to a directory inside the file."""
        is_new = offset not in self._visited_offsets and offset < len(self._data)
        self._visited_offsets.add(offset)
        return is_new

    def _filter_directory(self, offset: int) -> list[int]:
        """Rewrite an image directory without its removed entries, and return the offsets of those that it links."""
        entries = self._read_entries(offset)
        link_start = offset + self._entry_count.size + len(entries) * self._entry.size
        link = self._data[link_start : link_start + self._offset.size]
        linked_offsets = list(self._offset.unpack(link))
        kept_entries = []
        for entry in entries:
            if entry.tag == SUB_IFDS_TAG:
                linked_offsets += self._read_offsets(entry)
            if self._filter_entry(entry):
                kept_entries.append(self._output[entry.extent])
        directory = b"".join([self._entry_count.pack(len(kept_entries)), *kept_entries, link])
        self._overwrite_extent(slice(offset, link_start + len(link)), directory)
        return linked_offsets

    def _filter_entry(self, entry: _Entry) -> bool:
        """Erase the private content of an entry, and return whether the entry stays."""
        if entry.tag in PRIVATE_DIRECTORY_TAGS:
            self._erase_directories(self._read_offsets(entry))
            return False
        if entry.tag not in (XMP_TAG, *IPTC_TAGS):
            return True
        value = self._data[entry.value_extent]
        filtered = filter_xmp(value) if entry.tag == XMP_TAG else filter_iptc(value)
        is_kept = 0 < len(filtered) <= len(value)
        self._overwrite_extent(
            entry.value_extent, filtered if is_kept else b"", b" " if entry.tag == XMP_TAG else b"\0"
        )
        return is_kept

    def _erase_directories(self, pending_offsets: list[int]) -> None:
        """Zero the entries and values of private directories, and of those that they link."""
        while pending_offsets:
            offset = pending_offsets.pop()
            if not self._visit_directory(offset):
                continue
            for entry in self._read_entries(offset):
                if entry.tag in PRIVATE_DIRECTORY_TAGS:
                    pending_offsets += self._read_offsets(entry)
                value = self._data[entry.value_extent]
                # Without a numerator above 1, the same bytes could occur in a mask's pixels.
                if entry.value_format == COORDINATE_FORMAT and max(value, default=0) > 1:
                    self._coordinates.add(value)
                self._overwrite_extent(entry.value_extent, b"")
                self._overwrite_extent(entry.extent, b"")

    def _read_entries(self, offset: int) -> list[_Entry]:
        [entry_count] = self._entry_count.unpack_from(self._data, offset)
        first_offset = offset + self._entry_count.size
        return [self._read_entry(first_offset + index * self._entry.size) for index in range(entry_count)]

    def _read_entry(self, offset: int) -> _Entry:
        tag, data_type, count, value_offset = self._entry.unpack_from(self._data, offset)
        item_format = tifffile.TIFF.DATA_FORMATS.get(data_type, "1B")  # Such as "2I", for a rational.
        value_size = count * struct.calcsize(self._byte_order + item_format)
        end = offset + self._entry.size
        if value_size <= self._offset.size:  # A short value is stored in place of its offset.
            value_offset = end - self._offset.size
        value_format = f"{count * int(item_format[0])}{item_format[1]}"
        return _Entry(tag, value_format, slice(offset, end), slice(value_offset, value_offset + value_size))

    def _read_offsets(self, entry: _Entry) -> list[int]:
        values = struct.unpack(self._byte_order + entry.value_format, self._data[entry.value_extent])
        return [value for value in values if isinstance(value, int) and value > 0]

    def _overwrite_extent(self, extent: slice, content: bytes, padding: bytes = b"\0") -> None:
        self._output[extent] = content.ljust(len(self._output[extent]), padding)
