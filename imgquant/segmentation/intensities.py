"""Statistics of the stored values within each object."""

from typing import NamedTuple

import numpy as np

from imgquant._kernels import object_statistics as kernel
from imgquant.arrays import Array
from imgquant.segmentation.measurements import convert_for_kernel, split_value_rows


class Intensities(NamedTuple):
    """Statistics of shape (objects, bands). They are NaN where an object has a NaN in a band."""

    means: Array
    sums: Array
    deviations: Array  # Population standard deviations.
    maxima: Array


def measure_intensities(object_labels: Array, object_count: int, values: Array) -> Intensities:
    """Measure objects 1 to `object_count`, each of which has pixels, over (*object_labels.shape, bands) `values`."""
    label_rows = object_labels.reshape(-1, object_labels.shape[-1])
    value_rows = values.reshape(*label_rows.shape, -1)
    statistics = np.zeros((object_count, values.shape[-1], kernel.FIELD_COUNT))
    for rows in split_value_rows(value_rows):
        labels = np.ascontiguousarray(label_rows[rows], np.int32)
        kernel.accumulate_intensities(convert_for_kernel(value_rows[rows]), labels, statistics)
    counts = statistics[..., kernel.COUNT]
    sums = statistics[..., kernel.SUM]
    with np.errstate(invalid="ignore", over="ignore"):  # A band that is not clustered may have infinite values.
        shifted_means = statistics[..., kernel.SHIFTED_SUM] / counts
        variances = statistics[..., kernel.SHIFTED_SQUARE_SUM] / counts - np.square(shifted_means)
    maxima = np.where(np.isnan(sums), np.nan, statistics[..., kernel.MAXIMUM])
    return Intensities(sums / counts, sums, np.sqrt(np.maximum(variances, 0)), maxima)
