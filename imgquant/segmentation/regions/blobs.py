"""Detection of images that show many compact objects on a background, such as coins or cells."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import ndimage
lazy from skimage.measure import regionprops

from imgquant.arrays import Array
from imgquant.features.knee import estimate_knee
from imgquant.segmentation.connected_components import MAX_LABEL
from imgquant.segmentation.watershed import split_touching_objects

MIN_CONTRAST = 8  # In Lab units.
MIN_BLOB_COUNT = 6
MIN_BLOB_AREA = 20  # In pixels.
MAX_COMPONENTS_PER_BLOB = 3
MAX_EXTRA_COMPONENTS = 60
MAX_COMPONENT_FRACTION = 0.3  # Of the foreground area.
MAX_ROUGHNESS = 0.1  # A mask is texture if smoothing changes this fraction of its area.
MIN_ELLIPSE_FILL = 0.92  # A blob's area over that of the ellipse with the same second moments.
MAX_ECCENTRICITY = 0.93
MIN_ELLIPTICAL_FRACTION = 0.8  # Of the foreground area.
MAX_BLOBS_PER_COMPONENT = 2


def detect_blobs(lab: Array) -> Array | None:
    """Label the background of (3, height, width) Lab as 1 and its blobs from 2, or return None if it has none."""
    for signal, is_intensity in _iterate_foreground_signals(lab):
        knee = estimate_knee(signal[::3, ::3].ravel())
        if knee is None or knee.contrast < MIN_CONTRAST:
            continue
        mask = signal > knee.midpoint
        if not _has_many_similar_components(mask):
            continue
        filled = ndimage.binary_fill_holes(mask)
        smoothed = ndimage.uniform_filter(filled.astype(np.float32), 5) > 0.5
        if np.count_nonzero(smoothed != filled) > MAX_ROUGHNESS * np.count_nonzero(mask):
            continue
        blobs = split_touching_objects(filled, signal if is_intensity else None)
        if _are_elliptical(blobs, mask):
            return blobs.astype(np.uint16) + 1
    return None


def _iterate_foreground_signals(lab: Array) -> Iterator[tuple[Array, bool]]:
    """Yield the white top-hat, the black top-hat and the chroma contrast, each with whether it is an intensity."""
    window_size = max(min(lab.shape[1:]) // 4, 3)
    lightness = ndimage.uniform_filter(lab[0], 3)
    for signed_lightness in (lightness, -lightness):
        yield signed_lightness - ndimage.grey_opening(signed_lightness, window_size), True
    a_offsets, b_offsets = (plane - np.median(plane[::4, ::4]) for plane in lab[1:])
    yield np.hypot(a_offsets, b_offsets), False


def _has_many_similar_components(mask: Array) -> bool:
    """Return whether `mask` has enough components, dominated neither by noise nor by one large component."""
    components, component_count = ndimage.label(mask)
    if component_count < MIN_BLOB_COUNT:
        return False
    areas = np.bincount(components.ravel())[1:]
    blob_count = np.count_nonzero(areas >= MIN_BLOB_AREA)
    if component_count > MAX_COMPONENTS_PER_BLOB * blob_count + MAX_EXTRA_COMPONENTS:
        return False
    return bool(areas.max() <= MAX_COMPONENT_FRACTION * areas.sum())


def _are_elliptical(blobs: Array, mask: Array) -> bool:
    """Return whether most of `mask` lies in nearly elliptical `blobs`, few of which resulted from splitting."""
    regions = regionprops(blobs)
    elliptical_areas = [
        region.area
        for region in regions
        if region.area > MIN_ELLIPSE_FILL * math.pi / 4 * region.axis_major_length * region.axis_minor_length
        and region.eccentricity < MAX_ECCENTRICITY
    ]
    _, component_count = ndimage.label(blobs)
    return (
        len(elliptical_areas) >= MIN_BLOB_COUNT
        and sum(elliptical_areas) > MIN_ELLIPTICAL_FRACTION * mask.sum()
        and len(regions) < min(MAX_BLOBS_PER_COMPONENT * component_count, MAX_LABEL)
    )
