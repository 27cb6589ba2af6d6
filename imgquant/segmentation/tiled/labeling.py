"""The classes and the objects of a raster, from the in-memory functions applied to one tile and its halo at a time."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
lazy from skimage.measure import label as label_components

from imgquant.arrays import Array, Box
from imgquant.core.image import Image
from imgquant.palette.class_parameters import ObjectRules
from imgquant.segmentation.class_model import ClassModel
from imgquant.segmentation.objects import keep_classes, label_objects, split_classes
from imgquant.segmentation.options import SegmentOptions
from imgquant.segmentation.tiled.grid import TileGrid, locate_box, select_grid
from imgquant.segmentation.tiled.joining import JoinedObjects, join_objects
from imgquant.segmentation.tiled.progress import track_tiles
from imgquant.segmentation.tiled.raster import TiledRaster
from imgquant.segmentation.tiled.store import LabelStore
from imgquant.segmentation.tiled.windows import crop_image
lazy from imgquant.segmentation.detection import api as detection
lazy from imgquant.segmentation.detector import Detection, apply_detector, iterate_detections, label_detected_classes

CLUSTER_DIAMETERS = 4  # A tile is split with a margin of this many diameters, which holds a cluster of objects.

type LabelReader = Callable[[Box], Array]


class TiledObjects(NamedTuple):
    """The objects of a raster.

    Attributes
    ----------
    joined : JoinedObjects
        Their labels and extents.
    estimates : dict
        As in `PageObjects`.
    notes : sequence of str
        Diagnostics about the splitting.
    """

    joined: JoinedObjects
    estimates: frozendict[str, float] = frozendict()
    notes: Sequence[str] = ()


class TiledClasses(NamedTuple):
    """The classes of a raster. If the detector defines them, they come with its objects and its typical window's."""

    read_labels: LabelReader
    objects: TiledObjects | None = None
    window_detection: Detection | None = None


def predict_classes(image: Image, model: ClassModel) -> TiledClasses:
    """Store the result of `model.predict` for each tile."""
    grid = select_grid(image, model.halo)
    store = LabelStore(grid, np.uint16)
    for box in track_tiles("classifying", grid.list_boxes() if model.class_count else []):
        window = grid.expand_box(box, model.halo)
        store.write(box, model.predict(image.read_window(0, *window))[locate_box(box, window)])
    return TiledClasses(store.read)


def detect_classes(raster: TiledRaster, model: ClassModel, options: SegmentOptions) -> TiledClasses:
    """Adapt the detector of `model` to the typical window, and apply it to each tile."""
    [window_detection] = iterate_detections(raster.typical_window, model, options)
    detector = window_detection.detector
    rules = options.merge_object_rules(model.object_rules)._replace(min_area=detector.min_area)
    margin = _compute_margin(detector.diameter)
    halo = max(detection.compute_halo(detector)) + margin if detector.contrast else 1
    alignment = max(detection.compute_tile_alignment(detector)) if detector.contrast else 1
    grid = select_grid(raster.image, halo)
    valid_store = LabelStore(grid, np.bool)

    def label_tile(box: Box) -> tuple[Box, Array, Array]:
        window = grid.expand_box(box, halo, alignment)
        labels, valid = apply_detector(crop_image(raster.image, window), model, detector, split=rules.split)
        valid_store.write(box, valid[locate_box(box, window)])
        return window, labels, valid

    joined = join_objects(grid, label_tile, rules)

    def read_labels(box: Box) -> Array:
        return label_detected_classes(joined.read_labels(box), model, valid_store.read(box))

    objects = TiledObjects(joined, window_detection.objects.estimates, _diagnose_margin(joined, grid, margin))
    return TiledClasses(read_labels, objects, window_detection)


def label_class_objects(
    raster: TiledRaster, read_labels: LabelReader, object_classes: tuple[int, ...], rules: ObjectRules
) -> TiledObjects:
    """Return the result of `label_objects`, with the diameter for splitting estimated from the typical window."""
    estimates: frozendict[str, float] = frozendict()
    if rules.split:
        estimates = label_objects(read_labels(raster.survey.window), object_classes, rules).estimates
    diameter = estimates.get("diameter", rules.diameter) if rules.split else None
    margin = None if diameter is None else _compute_margin(diameter)
    grid = select_grid(raster.image, margin or 1)

    def label_tile(box: Box) -> tuple[Box, Array, Array]:
        window = grid.expand_box(box, margin or 1)
        labels = read_labels(window)
        foreground = keep_classes(labels, object_classes)
        if diameter is None:
            return window, label_components(foreground), labels > 0
        return window, split_classes(foreground, object_classes, diameter), labels > 0

    rules = rules._replace(min_area=estimates.get("min_area", rules.min_area))
    joined = join_objects(grid, label_tile, rules)
    return TiledObjects(joined, estimates, [] if margin is None else _diagnose_margin(joined, grid, margin))


def _diagnose_margin(objects: JoinedObjects, grid: TileGrid, margin: int) -> list[str]:
    """Return a note if some objects cross tiles and are so wide that one of those may have held only a part."""
    extents = objects.extents
    first_tiles = grid.locate_pixels(extents.min_rows, extents.min_columns)
    last_tiles = grid.locate_pixels(extents.max_rows, extents.max_columns)
    wide_count = np.count_nonzero((first_tiles != last_tiles) & (extents.compute_sides() > margin))
    if not wide_count:
        return []
    return [
        f"objects wider than the overlap of the tiles, {margin} pixels, may differ from those of the whole "
        f"image (count={wide_count:,}); raise --diameter if they are typical"
    ]


def _compute_margin(diameter: float) -> int:
    return math.ceil(CLUSTER_DIAMETERS * diameter)
