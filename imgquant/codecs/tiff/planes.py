"""Read a window of a TIFF's planes, decoding only the tiles or strips that it touches."""

import io
import math
from collections.abc import Sequence
from itertools import product
from typing import IO, Any, NamedTuple

import numpy as np

from imgquant.arrays import Array
from imgquant.errors import InputError
from imgquant.parallel import thread_imap
from imgquant.tiling import ceil_divide

MAX_IN_FLIGHT_BYTES = 16 << 20  # Bounds the memory of the segments that are decoded concurrently.
MIN_THREADED_SEGMENT_BYTES = 64 << 10  # Below this size, a thread pool costs more than it saves.
TRUNCATION_MESSAGE = "the file is truncated or damaged, so a part of its pages is missing; copy or export it again"


class Plane(NamedTuple):
    """One stored image, which has one or more bands."""

    keyframe: Any  # The `tifffile.TiffPage` that has its layout and its decoder.
    offsets: Sequence[int]  # Of its segments, which are tiles or strips.
    byte_counts: Sequence[int]


class _LocalFile(io.BufferedReader):
    """A file without a descriptor. tifffile then opens none of the other files that OME metadata name."""

    def fileno(self) -> int:
        raise io.UnsupportedOperation("fileno")


def open_source(source: str | bytes) -> IO[bytes]:
    """Open a local path or a file's content."""
    return io.BytesIO(source) if isinstance(source, bytes) else _LocalFile(io.FileIO(source))


def get_block_shape(keyframe: Any) -> tuple[int, int]:
    """Return the height and width of the smallest part of a plane that can be read."""
    if keyframe.is_final:
        return 1, 1
    if keyframe.is_tiled:
        return keyframe.tilelength, keyframe.tilewidth
    return min(keyframe.rowsperstrip, keyframe.imagelength), keyframe.imagewidth


def get_block_bytes(keyframe: Any) -> int:
    """Return the decoded size of the smallest part of a plane that can be read."""
    return math.prod(get_block_shape(keyframe)) * keyframe.shaped[-1] * keyframe.dtype.itemsize


def read_planes(source: str | bytes, planes: Sequence[Plane], rows: slice, columns: slice) -> Array:
    """Read a window of planes of one shape and type as a (height, width, bands) array. The slices must be in bounds."""
    keyframe = planes[0].keyframe
    shape = (rows.stop - rows.start, columns.stop - columns.start, len(planes) * keyframe.samplesperpixel)
    samples = np.empty(shape, keyframe.dtype)
    with open_source(source) as file:
        for plane, output in zip(planes, np.split(samples, len(planes), axis=2), strict=True):
            read_plane = _read_raw_rows if plane.keyframe.is_final else _decode_segments
            read_plane(file, plane, rows, columns, output)
    return samples


def _read_range(file: IO[bytes], offset: int, byte_count: int) -> bytes:
    file.seek(offset)
    data = file.read(byte_count)
    if len(data) < byte_count:
        raise InputError(TRUNCATION_MESSAGE)
    return data


def _read_raw_rows(file: IO[bytes], plane: Plane, rows: slice, columns: slice, output: Array) -> None:
    """Fill `output` from a plane that is stored as one uncompressed array."""
    separate_count, _, height, width, contiguous_count = plane.keyframe.shaped
    dtype = plane.keyframe.dtype.newbyteorder(plane.keyframe.parent.byteorder)
    pixel_bytes = contiguous_count * dtype.itemsize
    for band, band_output in enumerate(np.split(output, separate_count, axis=2)):
        for row, row_output in enumerate(band_output, rows.start):
            offset = plane.offsets[0] + ((band * height + row) * width + columns.start) * pixel_bytes
            data = _read_range(file, offset, row_output.nbytes)
            row_output[:] = np.frombuffer(data, dtype).reshape(row_output.shape)


def _decode_segments(file: IO[bytes], plane: Plane, rows: slice, columns: slice, output: Array) -> None:
    """Fill `output` from the tiles or strips that intersect the window."""
    keyframe = plane.keyframe
    decode = keyframe.decode

    def decode_segment(segment: tuple[int, bytes]) -> None:
        index, data = segment
        values, position, shape = decode(
            data or None, index, jpegtables=keyframe.jpegtables, jpegheader=keyframe.jpegheader
        )
        band, _, top, left, _ = position
        source_rows, target_rows = _intersect_spans(top, shape[1], rows)
        source_columns, target_columns = _intersect_spans(left, shape[2], columns)
        target = output[target_rows, target_columns, band : band + shape[3]]
        target[:] = keyframe.nodata if values is None else values[0, source_rows, source_columns]

    segments = (
        (index, _read_range(file, plane.offsets[index], plane.byte_counts[index]))
        for index in _list_segment_indices(keyframe, rows, columns)
    )
    block_bytes = get_block_bytes(keyframe)
    max_in_flight = 1 if block_bytes < MIN_THREADED_SEGMENT_BYTES else max(MAX_IN_FLIGHT_BYTES // block_bytes, 1)
    for _ in thread_imap(decode_segment, segments, max_in_flight):
        pass


def _list_segment_indices(keyframe: Any, rows: slice, columns: slice) -> list[int]:
    separate_count, _, height, width, _ = keyframe.shaped
    block_height, block_width = get_block_shape(keyframe)
    row_count = ceil_divide(height, block_height)
    column_count = ceil_divide(width, block_width)
    positions = product(
        range(separate_count),
        range(rows.start // block_height, ceil_divide(rows.stop, block_height)),
        range(columns.start // block_width, ceil_divide(columns.stop, block_width)),
    )
    return [(band * row_count + row) * column_count + column for band, row, column in positions]


def _intersect_spans(start: int, length: int, window: slice) -> tuple[slice, slice]:
    """Return the overlap of a segment and a window along one axis, relative to the segment and to the window."""
    low = max(start, window.start)
    high = min(start + length, window.stop)
    return slice(low - start, high - start), slice(low - window.start, high - window.start)
