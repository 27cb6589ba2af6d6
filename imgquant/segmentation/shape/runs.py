"""The run-length encoding of a 2D or 3D object map, and the positions and moments that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from imgquant.arrays import Array


@dataclass(frozen=True, eq=False)
class Runs:
    """The runs of n objects along the last axis, grouped by object. Coordinates are in the order of the array's axes.

    Attributes
    ----------
    starts : (m, ndim) ndarray of int
        The first pixel of each run.
    lengths : (m,) ndarray of int
        The number of pixels in each run.
    first_indices : (n,) ndarray of int
        The index of each object's first run.
    """

    starts: Array
    lengths: Array
    first_indices: Array

    @cached_property
    def pixel_counts(self) -> Array:
        """The (n,) numbers of pixels."""
        return np.add.reduceat(self.lengths, self.first_indices)

    @cached_property
    def ends(self) -> Array:
        """The (m, ndim) last pixel of each run."""
        ends = self.starts.copy()
        ends[:, -1] += self.lengths - 1
        return ends

    @cached_property
    def centers(self) -> Array:
        """The (n, ndim) means of the pixel indices."""
        return self._average_by_object((self.starts + self.ends) / 2)

    def compute_bounds(self) -> tuple[Array, Array]:
        """Return the (n, ndim) minimum and maximum pixel indices."""
        return np.minimum.reduceat(self.starts, self.first_indices), np.maximum.reduceat(self.ends, self.first_indices)

    def compute_covariances(self) -> Array:
        """Return the (n, ndim, ndim) covariances of the points of each object, whose pixels are filled unit cells."""
        ndim = self.starts.shape[1]
        run_counts = np.diff(self.first_indices, append=len(self.lengths))
        offsets = (self.starts + self.ends) / 2 - self.centers.repeat(run_counts, axis=0)
        extents = self.ends - self.starts + 1
        covariances = np.stack([self._average_by_object(offsets * offsets[:, [axis]]) for axis in range(ndim)], axis=1)
        run_variances = self._average_by_object(np.square(extents) / 12)  # Those of uniform distributions.
        return covariances + run_variances[:, None] * np.eye(ndim)

    def _average_by_object(self, values: Array) -> Array:
        """Return the (n, d) means over each object's pixels of the (m, d) `values` of the runs."""
        return np.add.reduceat(values * self.lengths[:, None], self.first_indices) / self.pixel_counts[:, None]


def encode_runs(labels: Array, origin: Sequence[int] | int = 0) -> Runs:
    """Return the runs of the positive `labels`, in ascending order of label. `origin` is added to the coordinates."""
    is_start = np.ones(labels.shape, bool)
    np.not_equal(labels[..., 1:], labels[..., :-1], out=is_start[..., 1:])
    start_indices = np.flatnonzero(is_start)
    run_labels = labels.take(start_indices)
    order = np.flatnonzero(run_labels)
    order = order[np.argsort(run_labels[order], kind="stable")]
    return Runs(
        starts=np.column_stack(np.unravel_index(start_indices[order], labels.shape)) + origin,
        lengths=np.diff(start_indices, append=labels.size)[order],
        first_indices=np.flatnonzero(np.diff(run_labels[order], prepend=0)),
    )
