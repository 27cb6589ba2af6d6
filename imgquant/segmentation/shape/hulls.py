"""The convex hulls of objects: their size in pixels or voxels, and their physical diameter."""

from itertools import product

import numpy as np
lazy import scipy.spatial
lazy import scipy.spatial.distance

from imgquant._kernels import object_statistics as kernel
from imgquant.arrays import Array
from imgquant.segmentation.outlines.tracing import Rings
from imgquant.segmentation.shape.runs import Runs

MAX_DISTANCE_ROWS = 256  # Bounds the matrix of distances between hull vertices.


def measure_planar_hulls(rings: Rings, pixel_axes: Array) -> Array:
    """Return the (n, 2) area and diameter of each 2D object's hull. Qhull takes 0.2 ms for each, which is too slow."""
    object_indices = rings.labels.repeat(rings.vertex_counts) - 1
    x, y = rings.vertices.T
    points = np.ascontiguousarray(rings.vertices[np.lexsort((x, y, object_indices)), ::-1], np.int64)
    point_counts = np.bincount(object_indices)
    results = np.empty((len(point_counts), 2))
    kernel.measure_hulls(points, point_counts, pixel_axes, np.empty((2 * point_counts.max(), 2), np.int64), results)
    return results


def measure_solid_hulls(runs: Runs, pixel_axes: Array) -> Array:
    """Return the (n, 2) volume and diameter of each 3D object's hull."""
    starts = np.split(runs.starts, runs.first_indices[1:])
    ends = np.split(runs.ends, runs.first_indices[1:])
    return np.array(list(map(_measure_solid_hull, starts, ends, pixel_axes, strict=True)))


def _measure_solid_hull(starts: Array, ends: Array, pixel_axes: Array) -> tuple[float, float]:
    """Measure the hull of the outer corners of the first and last voxel of each run."""
    points = np.concatenate([starts, np.add(ends, (0, 0, 1))]) - starts[0]
    corners = np.concatenate([np.add(points, offset) for offset in product((0, 1), (0, 1), (0,))])
    hull = scipy.spatial.ConvexHull(corners)
    return hull.volume, _compute_max_distance(hull.points[hull.vertices] @ pixel_axes.T)


def _compute_max_distance(points: Array) -> float:
    return max(
        float(scipy.spatial.distance.cdist(points[start : start + MAX_DISTANCE_ROWS], points).max())
        for start in range(0, len(points), MAX_DISTANCE_ROWS)
    )
