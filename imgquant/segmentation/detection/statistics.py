"""Shape and signal statistics of labeled regions, in N dimensions."""

from typing import NamedTuple

import numpy as np

from imgquant._kernels import detection as kernel
from imgquant.arrays import Array
from imgquant.segmentation.detection.filters import add_border, compute_strides

SUM_COUNT = 8  # The sums that the kernel accumulates for each label.
PIXEL_VARIANCE = 1 / 12  # Of a coordinate that is uniform over one pixel.


class RegionStatistics(NamedTuple):
    """Statistics of each label, including 0. A boundary pixel is adjacent to another label or to the background.

    Attributes
    ----------
    area : ndarray
        The pixel count.
    axis_variances : ndarray of shape (label_count, ndim)
        The ascending eigenvalues of the covariance of the pixel coordinates.
    height, gradient : ndarray
        The means of the signal and of its gradient magnitude.
    boundary_height, boundary_gradient : ndarray
        The same means over the boundary.
    boundary_gradient_deviation : ndarray
        The standard deviation of the gradient magnitude over the boundary.
    contact_fraction : ndarray
        The fraction of the boundary that is adjacent to another region.
    clipped_fraction : ndarray
        The fraction of the outline that lies on the border of the image or of the valid pixels.
    """

    area: Array
    axis_variances: Array
    height: Array
    gradient: Array
    boundary_height: Array
    boundary_gradient: Array
    boundary_gradient_deviation: Array
    contact_fraction: Array
    clipped_fraction: Array


def measure_regions(labels: Array, signal: Array, valid: Array, spacing: Array) -> RegionStatistics:
    """Measure the regions of a label image.

    Parameters
    ----------
    labels : ndarray of int32
        Positive labels, and 0 for the background.
    signal : ndarray of float32, of the same shape
    valid : ndarray of bool, of the same shape
    spacing : ndarray of shape (labels.ndim,)

    Returns
    -------
    RegionStatistics
        All means are 0 for label 0.
    """
    label_count = int(labels.max()) + 1
    padded = add_border(labels if valid.all() else np.where(valid, labels, -1), -1)
    sums = np.zeros((label_count, SUM_COUNT))
    moments = np.zeros((label_count, labels.ndim + 1, labels.ndim + 1))
    heights = np.pad(signal, 1, mode="edge").ravel()
    position = np.empty(labels.ndim + 1)
    kernel.accumulate_statistics(
        padded.ravel(), heights, compute_strides(padded.shape), spacing, position, sums, moments
    )

    height, gradient, boundary_count, *boundary_sums, clipped_count = sums.T
    area = moments[:, -1, -1]
    divisor = np.maximum(area, 1)
    centers = moments[:, -1, :-1] / divisor[:, None]
    covariances = moments[:, :-1, :-1] / divisor[:, None, None] - centers[:, :, None] * centers[:, None]
    boundary_count = np.maximum(boundary_count, 1)
    boundary_height, boundary_gradient, squared_gradient, contact_fraction = boundary_sums / boundary_count
    return RegionStatistics(
        area=area,
        axis_variances=np.linalg.eigvalsh(covariances, UPLO="L") + PIXEL_VARIANCE,
        height=height / divisor,
        gradient=gradient / divisor,
        boundary_height=boundary_height,
        boundary_gradient=boundary_gradient,
        boundary_gradient_deviation=np.sqrt(np.maximum(squared_gradient - boundary_gradient**2, 0)),
        contact_fraction=contact_fraction,
        clipped_fraction=clipped_count / (boundary_count + clipped_count),
    )
