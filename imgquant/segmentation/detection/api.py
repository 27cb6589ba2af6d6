"""The interface of object detection. Other packages import from this module only.

`detect_objects` does everything for one image. For a study or for tiles, call `estimate_model` once, `adapt_model` on
each image, and `find_objects` on each image or tile. `split_mask` and `filter_objects` serve masks from other sources.

An image has the shape (*spatial_shape,) or (*spatial_shape, band_count). Every band is used, so alpha belongs in
`valid`, which is False where there is no data. `spacing` is the pixel size on each spatial axis, in any unit; its
length is the number of spatial axes, 2 by default.
"""

from collections.abc import Sequence

import numpy as np

from imgquant.arrays import Array
from imgquant.segmentation.detection.candidates import generate_candidates, select_candidates
from imgquant.segmentation.detection.estimation import adapt_to_raster, fit_raster
from imgquant.segmentation.detection.filtering import Objects, filter_objects, find_edge_pixels
from imgquant.segmentation.detection.model import ObjectModel, ObjectOverrides, Polarity
from imgquant.segmentation.detection.signal import (
    Raster,
    Signal,
    compute_alignment,
    compute_support_radius,
    correct_background,
    normalize_contrast,
    normalize_spacing,
    prepare_raster,
)
from imgquant.segmentation.detection.splitting import compute_nominal_area, split_touching_objects

__all__ = [
    "ObjectModel",
    "ObjectOverrides",
    "Objects",
    "Polarity",
    "adapt_model",
    "compute_halo",
    "compute_mask",
    "compute_nominal_area",
    "compute_tile_alignment",
    "detect_objects",
    "estimate_model",
    "filter_objects",
    "find_edge_pixels",
    "find_objects",
    "split_mask",
]

type Spacing = Sequence[float] | None


def estimate_model(
    image: Array, overrides: ObjectOverrides | None = None, *, valid: Array | None = None, spacing: Spacing = None
) -> ObjectModel:
    """Estimate every parameter of object detection that `overrides` does not set.

    Parameters
    ----------
    image, valid, spacing
        See the module. For a raster that does not fit in memory, pass a representative window.
    overrides : ObjectOverrides, optional
        Values that replace estimates.

    Returns
    -------
    ObjectModel
        Its `contrast` and `separation` are 0 if nothing in the image exceeds the noise.
    """
    return fit_raster(prepare_raster(image, valid, spacing), overrides or ObjectOverrides())[0]


def adapt_model(
    model: ObjectModel, image: Array, *, valid: Array | None = None, spacing: Spacing = None
) -> ObjectModel:
    """Estimate again what varies between the images of a study: the offset, the focus and the separation.

    The other fields stay, so the same brightness gives the same class in every image.

    Parameters
    ----------
    model : ObjectModel
        The study's model.
    image, valid, spacing
        See the module.

    Returns
    -------
    ObjectModel
    """
    return adapt_to_raster(model, prepare_raster(image, valid, spacing))


def compute_mask(image: Array, model: ObjectModel, *, valid: Array | None = None, spacing: Spacing = None) -> Array:
    """Classify each pixel as object or background, without splitting, scoring or filtering.

    Parameters
    ----------
    image, valid, spacing
        See the module.
    model : ObjectModel
        From `estimate_model` or `adapt_model`.

    Returns
    -------
    ndarray of bool, of shape spatial_shape
    """
    raster = prepare_raster(image, valid, spacing)
    signal = _compute_signal(raster, model)
    return np.zeros(raster.valid.shape, bool) if signal is None else signal.values > model.threshold


def split_mask(mask: Array, diameter: float | None = None, *, spacing: Spacing = None) -> Array:
    """Label the objects of a mask by shape alone, cutting it at necks and filling each object's holes.

    Parameters
    ----------
    mask : ndarray of bool, of shape spatial_shape
        The foreground.
    diameter : float, optional
        The diameter of a typical object, in pixels of the last axis. By default it is estimated from `mask`.
    spacing : sequence of float, optional
        See the module.

    Returns
    -------
    ndarray of int32
        Positive labels, which `filter_objects` makes consecutive, and 0 for the background.
    """
    if diameter is None:
        diameter = estimate_model(mask, ObjectOverrides(polarity="bright"), spacing=spacing).diameter
    return split_touching_objects(mask, ~mask, diameter, normalize_spacing(spacing))


def find_objects(
    image: Array, model: ObjectModel, *, valid: Array | None = None, spacing: Spacing = None, exclude_edge: bool = False
) -> Objects:
    """Apply a model to an image or a tile: classify, split and filter. No statistic of the whole image is used.

    Parameters
    ----------
    image, valid, spacing
        See the module.
    model : ObjectModel
        From `estimate_model` or `adapt_model`.
    exclude_edge : bool, default False
        Whether to remove the objects that touch the border of the image or a pixel without data.

    Returns
    -------
    Objects
    """
    raster = prepare_raster(image, valid, spacing)
    return _extract_objects(_compute_signal(raster, model), raster, model, exclude_edge)


def detect_objects(
    image: Array,
    overrides: ObjectOverrides | None = None,
    *,
    valid: Array | None = None,
    spacing: Spacing = None,
    exclude_edge: bool = False,
) -> tuple[ObjectModel, Objects]:
    """Return the results of `estimate_model` and `find_objects` for one image, filtering the image only once.

    Parameters
    ----------
    image, overrides, valid, spacing, exclude_edge
        As in those functions.

    Returns
    -------
    model : ObjectModel
    objects : Objects
    """
    raster = prepare_raster(image, valid, spacing)
    model, signal = fit_raster(raster, overrides or ObjectOverrides())
    return model, _extract_objects(signal, raster, model, exclude_edge)


def compute_tile_alignment(model: ObjectModel, spacing: Spacing = None) -> tuple[int, ...]:
    """Return for each spatial axis the number of pixels of which a tile's origin must be a multiple."""
    return tuple(compute_alignment(model, normalize_spacing(spacing)).tolist())


def compute_halo(model: ObjectModel, spacing: Spacing = None) -> tuple[int, ...]:
    """Return for each spatial axis the padding with which `compute_mask` gives a tile the whole image's values.

    It is a multiple of `compute_tile_alignment`. `find_objects` also needs each cluster of touching objects to lie
    inside the unpadded tile.
    """
    return tuple(compute_support_radius(model, normalize_spacing(spacing)).tolist())


def _compute_signal(raster: Raster, model: ObjectModel) -> Signal | None:
    return normalize_contrast(correct_background(raster, model), raster, model) if model.contrast else None


def _extract_objects(signal: Signal | None, raster: Raster, model: ObjectModel, exclude_edge: bool) -> Objects:
    if signal is None:
        return Objects(np.zeros(raster.valid.shape, np.int32))
    labels = select_candidates(generate_candidates(signal, raster, model))
    return filter_objects(labels, model.min_area, model.max_area, exclude_edge=exclude_edge, valid=raster.valid)
