"""A label map that is held in a temporary file."""

import math
import os
import tempfile
import threading
import weakref
from collections.abc import Iterator
from compression import zstd
from contextlib import contextmanager

import numpy as np
from numpy.typing import DTypeLike

from imgquant.arrays import Array, Box
from imgquant.errors import OutputError, describe_cause
from imgquant.segmentation.tiled.grid import BLOCK_SIDE, TileGrid, get_box_shape, locate_box

COMPRESSION_LEVEL = 1


class LabelStore:
    """A label map in compressed blocks, which is written by the tiles of `grid` and read by any box.

    A pixel that has not been written is 0. The file has no name, so it cannot outlive the process.
    """

    def __init__(self, grid: TileGrid, dtype: DTypeLike) -> None:
        block_height, block_width = (math.gcd(side, BLOCK_SIDE) for side in grid.tile_shape)
        self._blocks = TileGrid(grid.shape, (block_height, block_width))
        self._dtype = np.dtype(dtype)
        self._byte_ranges = np.zeros((math.prod(self._blocks.tile_counts), 2), np.int64)  # Offset and size.
        self._lock = threading.Lock()
        with translate_storage_errors():
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def write(self, box: Box, labels: Array) -> None:
        """Store the `labels` of the tile at `box`."""
        for index, block_box in self._blocks.iterate_overlaps(box):
            block = np.ascontiguousarray(labels[locate_box(block_box, box)], self._dtype)
            if block.any():
                self._byte_ranges[index] = self._append_data(zstd.compress(block.tobytes(), COMPRESSION_LEVEL))

    def read(self, box: Box) -> Array:
        """Return the labels in `box`."""
        labels = np.zeros(get_box_shape(box), self._dtype)
        for index, overlap in self._blocks.iterate_overlaps(box):
            offset, size = self._byte_ranges[index].tolist()
            if not size:
                continue
            with self._lock:
                self._file.seek(offset)
                data = self._file.read(size)
            block_box = self._blocks.get_box(index)
            block = np.frombuffer(zstd.decompress(data), self._dtype).reshape(get_box_shape(block_box))
            labels[locate_box(overlap, box)] = block[locate_box(overlap, block_box)]
        return labels

    def _append_data(self, data: bytes) -> tuple[int, int]:
        """Return the offset and the size at which `data` was written."""
        with translate_storage_errors(), self._lock:
            offset = self._file.seek(0, os.SEEK_END)
            self._file.write(data)
            self._file.flush()
        return offset, len(data)


@contextmanager
def translate_storage_errors() -> Iterator[None]:
    """Convert the failure to write a temporary file to OutputError."""
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"cannot write a temporary file: {describe_cause(error)}; free disk space, or set TMPDIR"
        ) from error
