"""Weighted samples in the kernels' memory layout, and distance computations on them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from imgquant._kernels import assign as kernel
from imgquant.arrays import BLOCK_SIZE, Array, allocate_planes
from imgquant.parallel import thread_map
from imgquant.tiling import split_range

# A chunk takes about half a millisecond, several times the cost of starting a thread.
MAX_CHUNK_BLOCKS = 2048
MIN_CHUNK_BLOCKS = 16
FULL_CHUNK_DIMENSIONS = 4  # With more dimensions, chunks have proportionally fewer blocks.

COPY_CHUNK_SAMPLES = 4096  # Copying a transposed array in chunks keeps its rows in the cache.


class Samples(NamedTuple):
    """Weighted vectors, padded to a multiple of `BLOCK_SIZE` with zero-weight copies of the last.

    Attributes
    ----------
    planes : ndarray of shape (d, padded_size), float32 or float64
        The coordinates, with one row for each dimension.
    weights : ndarray of shape (padded_size,)
        Non-negative weights, of the same dtype.
    size : int
        The number of samples before padding.
    """

    planes: Array
    weights: Array
    size: int

    @classmethod
    def from_planes(cls, planes: Array, weights: Array | float = 1.0) -> Samples:
        """Copy (d, n) coordinates, where n > 0, and one weight or (n,) weights into padded arrays."""
        dimensions, size = planes.shape
        padded_planes = allocate_planes(dimensions, size, planes.dtype)
        for chunk in split_range(size, COPY_CHUNK_SAMPLES):
            padded_planes[:, chunk] = planes[:, chunk]
        padded_planes[:, size:] = planes[:, -1:]
        padded_weights = np.zeros(padded_planes.shape[1], planes.dtype)
        padded_weights[:size] = weights
        return cls(padded_planes, padded_weights, size)

    def get_rows(self, indices: Array | Sequence[int] | slice = slice(None)) -> Array:
        """Return the samples at `indices`, or all of them, as an (n, d) float64 array."""
        return self.planes[:, : self.size][:, indices].T.astype(np.float64)


class NearestCentroidSearch:
    """Exact nearest-centroid assignment of fixed points, with output buffers that each call reuses.

    Parameters
    ----------
    planes : ndarray of shape (d, padded_size), float32 or float64
        The points. `padded_size` is a multiple of `BLOCK_SIZE`.

    Attributes
    ----------
    labels : ndarray of shape (padded_size,), int32
        The index of each point's nearest centroid, and the lowest on a tie.
    squared_distances : ndarray of shape (padded_size,)
        The squared distance to that centroid, in the dtype of `planes`.
    """

    def __init__(self, planes: Array) -> None:
        padded_size = planes.shape[1]
        assert padded_size % BLOCK_SIZE == 0
        self.planes = planes
        self.labels = np.empty(padded_size, np.int32)
        self.squared_distances = np.empty(padded_size, planes.dtype)

    def assign(self, centroids: Array) -> Self:
        """Assign every point to the nearest of the (k, d) `centroids`, on threads, and return `self`."""
        centroid_planes = np.array(centroids.T, self.planes.dtype, order="C")

        def assign_chunk(blocks: slice) -> None:
            kernel.assign_labels(
                self.planes, centroid_planes, blocks.start, blocks.stop, self.labels, self.squared_distances
            )

        thread_map(assign_chunk, split_blocks(self.planes))
        return self


def split_blocks(planes: Array) -> list[slice]:
    """Split the blocks of (d, padded_size) `planes` into ranges that can be assigned concurrently."""
    dimensions, padded_size = planes.shape
    chunk_blocks = MAX_CHUNK_BLOCKS * FULL_CHUNK_DIMENSIONS // max(dimensions, FULL_CHUNK_DIMENSIONS)
    return split_range(padded_size // BLOCK_SIZE, max(chunk_blocks, MIN_CHUNK_BLOCKS))


def compute_squared_distances(rows: Array, other_rows: Array) -> Array:
    """Return the (n, m) squared Euclidean distances between (n, d) and (m, d) points, in the dtype of `rows`."""
    distances = np.empty((len(rows), len(other_rows)), rows.dtype)
    other_planes = np.array(other_rows.T, rows.dtype, order="C")
    kernel.compute_distance_matrix(np.array(rows, order="C"), other_planes, distances)
    return distances
