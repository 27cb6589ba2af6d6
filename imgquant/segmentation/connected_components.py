"""Operations on the 4-connected components of a uint16 label map."""

import numpy as np

from imgquant._kernels import components as components_kernel
from imgquant.arrays import Array
from imgquant.errors import TargetError
from imgquant.parallel import thread_map
from imgquant.tiling import split_range, split_rows

MAX_LABEL = 0xFFFF
KEEP_LARGEST = -1  # A `min_size` that keeps only the largest component of each label.
KERNEL_FEATURE_COUNT = 3
RUN_COUNT_STRIP_PIXELS = 1 << 20
UPSAMPLING_STRIP_ROWS = 32


def merge_small_components(labels: Array, label_features: Array, min_size: int, *, relabel: bool = False) -> None:
    """Merge each small component, in place, into the adjacent component with the nearest features.

    Parameters
    ----------
    labels : (height, width) ndarray of uint16
        The label map. Label 0 takes no part in merging.
    label_features : (n, d) ndarray
        A feature vector for each of the labels 0 to n - 1.
    min_size : int
        The pixel count of the smallest component to keep, or `KEEP_LARGEST`.
    relabel : bool
        Whether to give each remaining component a separate label, from 1 in raster order.

    Raises
    ------
    TargetError
        If relabeling needs more than `MAX_LABEL` labels.
    """
    assert labels.max() < len(label_features)
    assert labels.size < 2**31  # The kernel counts pixels in int32.
    if label_features.shape[1] != KERNEL_FEATURE_COUNT:
        label_features = _project_to_principal_axes(label_features)
    features = np.ascontiguousarray(label_features, np.float32)
    min_sizes = np.full(len(features), min(min_size, labels.size), np.int32)
    run_table = np.empty((_count_runs(labels), components_kernel.RUN_FIELD_COUNT), np.int32)
    row_offsets = np.empty(len(labels) + 1, np.int32)
    component_count = components_kernel.merge_components(features, relabel, min_sizes, run_table, row_offsets, labels)
    if component_count > MAX_LABEL:
        raise TargetError(
            f"the image has {component_count:,} connected regions, but a label map holds {MAX_LABEL:,}; use -k"
        )


def upsample_labels(pixels: Array, coarse_pixels: Array, coarse_labels: Array, factor: int) -> Array:
    """Upsample `coarse_labels` by `factor` to the shape of `pixels`, with boundaries that follow its edges."""
    labels = np.empty(pixels.shape, np.uint16)

    def upsample_strip(rows: slice) -> None:
        components_kernel.upsample_labels(pixels, coarse_pixels, coarse_labels, factor, rows.start, rows.stop, labels)

    thread_map(upsample_strip, split_range(len(coarse_labels), UPSAMPLING_STRIP_ROWS))
    return labels


def _project_to_principal_axes(label_features: Array) -> Array:
    """Project (n, d) features onto the three principal axes of labels 1 to n - 1, padding with zeros if d < 3."""
    centered = np.nan_to_num(label_features - label_features[1:].mean(axis=0))
    projected = centered @ np.linalg.svd(centered[1:]).Vh.T
    return np.pad(projected, [(0, 0), (0, KERNEL_FEATURE_COUNT - 1)])[:, :KERNEL_FEATURE_COUNT]


def _count_runs(labels: Array) -> int:
    """Count the horizontal runs of equal labels."""
    run_count = len(labels)
    for rows in split_rows(labels.shape, RUN_COUNT_STRIP_PIXELS):
        run_count += int(np.count_nonzero(labels[rows, 1:] != labels[rows, :-1]))
    return run_count
