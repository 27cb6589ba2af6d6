"""Removal of objects by area and position, in N dimensions."""

from dataclasses import dataclass

import numpy as np
lazy from scipy import ndimage

from imgquant.arrays import Array


@dataclass(frozen=True, slots=True)
class Objects:
    """The objects of one image. Use `labels > 0` as the object class, so that class and object areas agree.

    Attributes
    ----------
    labels : ndarray of int32
        Objects numbered from 1 in the C order of their first pixels; 0 for background and nodata.
    area_filtered_count, edge_filtered_count : int
        The number of objects removed for their area, and of the others for touching an edge.
    """

    labels: Array
    area_filtered_count: int = 0
    edge_filtered_count: int = 0

    @property
    def count(self) -> int:
        """The number of objects."""
        return int(self.labels.max())


def filter_objects(
    labels: Array,
    min_area: float = 0,
    max_area: float | None = None,
    *,
    exclude_edge: bool = False,
    valid: Array | None = None,
) -> Objects:
    """Remove objects by area and position, and renumber the others.

    Parameters
    ----------
    labels : ndarray of int, with any number of axes
        Positive object labels, and 0 for the background.
    min_area, max_area : float, optional
        Inclusive limits on an object's pixel count.
    exclude_edge : bool, default False
        Whether to remove the objects that touch the border of the image or a pixel without data.
    valid : ndarray of bool, optional
        False where there is no data.

    Returns
    -------
    Objects
    """
    foreground = labels[labels > 0]
    areas = np.bincount(foreground, minlength=1)
    is_kept = (areas > 0) & (areas >= min_area) & (areas <= (np.inf if max_area is None else max_area))
    in_range_count = int(is_kept.sum())
    if exclude_edge:
        is_kept[labels[find_edge_pixels(np.ones(labels.shape, bool) if valid is None else valid)]] = False
    kept = np.flatnonzero(is_kept)
    first_indices = np.full(len(areas), len(foreground))
    np.minimum.at(first_indices, foreground, np.arange(len(foreground)))
    mapping = np.zeros(len(areas), np.int32)
    mapping[kept[np.argsort(first_indices[kept])]] = np.arange(1, len(kept) + 1)
    return Objects(mapping.take(labels), int(np.count_nonzero(areas)) - in_range_count, in_range_count - len(kept))


def find_edge_pixels(valid: Array) -> Array:
    """Return True on the border of a page or volume, and beside a pixel without data, also diagonally."""
    if not valid.all():
        return ~ndimage.minimum_filter(valid, 3, mode="constant", cval=False)
    is_edge = np.ones(valid.shape, bool)
    is_edge[(slice(1, -1),) * valid.ndim] = False
    return is_edge
