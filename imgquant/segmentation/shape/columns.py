"""Measure the shapes of 2D and 3D objects. As in ImageJ, a pixel is a filled cell and not a point."""

import math

import numpy as np

from imgquant.arrays import Array
from imgquant.segmentation.outlines.tracing import trace_rings
from imgquant.segmentation.shape.hulls import measure_planar_hulls, measure_solid_hulls
from imgquant.segmentation.shape.perimeter import estimate_perimeters
from imgquant.segmentation.shape.runs import Runs


def measure_shapes(labels: Array, runs: Runs, pixel_axes: Array) -> dict[str, Array]:
    """Measure all objects at once.

    Parameters
    ----------
    labels : ndarray of int, of shape (height, width) or (depth, height, width)
        Consecutive labels from 1 to n, which is at least 1, and 0 elsewhere.
    runs : Runs
        The runs of `labels`.
    pixel_axes : (n, ndim, ndim) ndarray of float64
        For each object, a matrix whose columns are the physical steps along the axes of `labels`.

    Returns
    -------
    dict of (n,) ndarray
        In 2D only, "perimeter", which includes holes, and "circularity", 4 pi area / perimeter**2 and at most 1. Then
        "solidity", the fraction of the convex hull that is filled; "major_axis" and "minor_axis", the longest and
        shortest diameters of the ellipse or ellipsoid with the same second moments; and "feret_diameter", the
        greatest distance between two points. Lengths are in the unit of `pixel_axes`.
    """
    if labels.ndim == 2:
        rings = trace_rings(labels)
        perimeters = estimate_perimeters(rings, pixel_axes)
        hulls = measure_planar_hulls(rings, pixel_axes)
    else:
        perimeters = None
        hulls = measure_solid_hulls(runs, pixel_axes)
    return derive_shape_columns(runs.pixel_counts, runs.compute_covariances(), hulls, perimeters, pixel_axes)


def derive_shape_columns(
    pixel_counts: Array, covariances: Array, hulls: Array, perimeters: Array | None, pixel_axes: Array
) -> dict[str, Array]:
    """Return the result of `measure_shapes` from each object's moments, hull and, in 2D, perimeter."""
    columns = {}
    if perimeters is not None:
        areas = pixel_counts * np.abs(np.linalg.det(pixel_axes))
        columns = {"perimeter": perimeters, "circularity": np.minimum(4 * math.pi * areas / perimeters**2, 1)}
    hull_sizes, feret_diameters = hulls.T
    ndim = covariances.shape[1]
    variances = np.linalg.eigvalsh(pixel_axes @ covariances @ pixel_axes.mT)
    diameters = 2 * np.sqrt((ndim + 2) * variances)  # A unit ball has the variance 1 / (ndim + 2) on each axis.
    return columns | {
        "solidity": np.minimum(pixel_counts / hull_sizes, 1),
        "major_axis": diameters[:, -1],
        "minor_axis": diameters[:, 0],
        "feret_diameter": feret_diameters,
    }
