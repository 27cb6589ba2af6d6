"""Separation of touching objects by a marker watershed.

It serves `regions`, and classes in palette JSON 1 and 2, whose objects must not change.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import ndimage
lazy from skimage.measure import label as label_components
lazy from skimage.morphology import local_maxima, reconstruction
lazy from skimage.segmentation import watershed

from imgquant.arrays import Array, Box
from imgquant.segmentation.objects import keep_classes

# Radii are multiples of the median object radius.
MIN_AREA_FRACTION = 0.08  # Components and holes under this fraction of the typical area are noise.
H_MAXIMA_FRACTION = 0.08  # The prominence that a marker needs, as a fraction of the radius.
GLOW_THRESHOLD = 0.4  # Pixels under this fraction of the local maximum are out-of-focus glow.
GLOW_RADIUS = 0.5
VALLEY_THRESHOLD = 0.98  # Pixels under this fraction of the local mean are valleys between objects.
VALLEY_RADIUS = 0.4
CORE_DISTANCE_WEIGHT = 1.5  # The weight of the distance to a valley, relative to that to the background.

# In pixels.
MAX_NOISE_AREA = 4
SMALL_OBJECT_MIN_AREA = 8  # Under this minimum area, the objects are too small to lose their corners.
MAX_INTENSITY_SIGMA = 3
MIN_ELEVATION_SIGMA = 0.8
MIN_PROMINENCE = 0.3


def split_class_objects(labels: Array, object_classes: Sequence[int], intensity: Array | None) -> Array:
    """Apply `split_touching_objects` to each of `object_classes`, and label the objects from 1 in raster order.

    Parameters
    ----------
    labels : (height, width) ndarray
        The class labels.
    object_classes : sequence of int
        The labels that are foreground.
    intensity : (height, width) ndarray or None
        The image, if its objects are brighter than the background.

    Returns
    -------
    (height, width) ndarray of int
        The object labels, with 0 for the background.
    """
    foreground = keep_classes(labels, object_classes)
    is_background = (foreground == 0) & (labels > 0)
    objects = np.zeros(labels.shape, np.int32)
    for label in object_classes:
        mask = foreground == label
        class_objects = split_touching_objects(mask, intensity)
        # Hole filling may extend an object over the background, but not over another class or missing data.
        is_object = (class_objects > 0) & (mask | is_background)
        objects = np.where(is_object, class_objects + objects.max(), objects)
    return label_components(objects)


def split_touching_objects(mask: Array, intensity: Array | None) -> Array:
    """Label the objects in `mask` by a watershed on the distance transform, discarding very small ones.

    With `intensity`, the glow around bright objects is excluded, and dark valleys also separate objects.
    """
    smoothed = ndimage.uniform_filter(mask.astype(np.float32), 3) > 0.5
    if not smoothed.any():
        return ndimage.label(mask)[0]
    component_areas = np.bincount(ndimage.label(smoothed)[0].ravel())[1:]
    min_area = MIN_AREA_FRACTION * _estimate_typical_area(component_areas)
    if min_area < SMALL_OBJECT_MIN_AREA:
        smoothed |= mask & ndimage.binary_dilation(smoothed)
    mask = _remove_small_objects_and_holes(smoothed, min_area)
    radius = float(np.median([distances.max() for _, distances in _iterate_distance_maps(mask, mask)]))
    cores = mask
    if intensity is not None and not mask.all():
        mask, cores = _refine_by_intensity(mask, intensity, radius, min_area)

    objects = np.zeros(mask.shape, np.int32)
    object_count = 0
    distance_maps = zip(_iterate_distance_maps(mask, mask), _iterate_distance_maps(mask, cores), strict=True)
    for (box, distances), (_, core_distances) in distance_maps:
        basins, basin_count = _split_component(distances, core_distances, radius)
        inside = distances > 0
        objects[box][inside] = object_count + basins[inside]
        object_count += basin_count
    return objects


def _refine_by_intensity(mask: Array, intensity: Array, radius: float, min_area: float) -> tuple[Array, Array]:
    """Return `mask` without glow, and the part of that which excludes valleys."""
    background = np.nanmedian(intensity[::3, ::3][~mask[::3, ::3]])
    signal = np.nan_to_num(intensity.astype(np.float64) - background).astype(np.float32)
    signal = ndimage.gaussian_filter(signal, min(radius / 7, MAX_INTENSITY_SIGMA))
    local_maximum = ndimage.maximum_filter(signal, 2 * round(GLOW_RADIUS * radius) + 1)
    mask = _remove_small_objects_and_holes(mask & (signal > GLOW_THRESHOLD * local_maximum), min_area)
    local_mean = ndimage.gaussian_filter(signal, VALLEY_RADIUS * radius)
    cores = _remove_small_objects_and_holes(mask & (signal > VALLEY_THRESHOLD * local_mean), min_area)
    return mask, cores & mask


def _split_component(distances: Array, core_distances: Array, radius: float) -> tuple[Array, int]:
    """Return the watershed basins of one component, labeled from 1, and their count."""
    inside = distances > 0
    elevation = (distances + CORE_DISTANCE_WEIGHT * core_distances) / (1 + CORE_DISTANCE_WEIGHT)
    elevation = ndimage.gaussian_filter(elevation, max(radius / 10, MIN_ELEVATION_SIGMA), mode="constant")
    prominence = max(H_MAXIMA_FRACTION * max(radius, distances.max() / 2), MIN_PROMINENCE)
    maxima = local_maxima(reconstruction(elevation - prominence, elevation)) & inside
    markers, marker_count = ndimage.label(maxima, np.ones((3, 3)))
    if marker_count <= 1:
        return inside.astype(np.int32), 1
    return watershed(-elevation, markers, mask=inside), marker_count


def _iterate_distance_maps(mask: Array, subset: Array) -> Iterator[tuple[Box, Array]]:
    """Yield the bounding box of each component of `mask`, and the distance transform of its part in `subset`."""
    components, _ = ndimage.label(mask)
    for label, box in enumerate(ndimage.find_objects(components), 1):
        padded = np.pad((components[box] == label) & subset[box], 1)
        yield box, ndimage.distance_transform_edt(padded)[1:-1, 1:-1]


def _estimate_typical_area(areas: Array) -> float:
    """Return the median area weighted by diameter, which is robust to many specks and to one large clump."""
    areas = np.sort(areas)
    weights = np.where(areas > MAX_NOISE_AREA, np.sqrt(areas), 0) + 1e-9  # The epsilon keeps the total positive.
    cumulative_weights = np.cumsum(weights)
    return float(areas[np.searchsorted(cumulative_weights, cumulative_weights[-1] / 2)])


def _remove_small_objects_and_holes(mask: Array, min_area: float) -> Array:
    return ~_remove_small_objects(~_remove_small_objects(mask, min_area), min_area)


def _remove_small_objects(mask: Array, min_area: float) -> Array:
    components, _ = ndimage.label(mask)
    is_large = np.bincount(components.ravel()) >= min_area
    return mask & is_large.take(components)
