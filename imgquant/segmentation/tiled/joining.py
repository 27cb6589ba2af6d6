"""Objects that are labeled tile by tile, and joined where they cross the boundaries of the tiles.

The part of an object in one tile is a fragment. A tile is labeled with at least one pixel of its neighbors, so two
fragments belong to one object if the later tile gives its fragment's label to a pixel of the earlier fragment.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
lazy from scipy import sparse

from imgquant.arrays import Array, Box
from imgquant.palette.class_parameters import ObjectRules
from imgquant.segmentation.tiled.grid import TileGrid, locate_box
from imgquant.segmentation.tiled.progress import track_tiles
from imgquant.segmentation.tiled.store import LabelStore
lazy from imgquant.segmentation.detection.api import find_edge_pixels

# Returns a window that exceeds a tile's box by at least one pixel, its unfiltered object labels and its valid mask.
type TileLabeler = Callable[[Box], tuple[Box, Array, Array]]


class Extents(NamedTuple):
    """The sizes and positions of fragments or of objects, as (n,) arrays. The bounds are inclusive."""

    pixel_counts: Array
    first_indices: Array  # Of the first pixel, in row-major order.
    min_rows: Array
    max_rows: Array
    min_columns: Array
    max_columns: Array
    is_on_edge: Array  # Whether it touches the border of the raster or a pixel without data.

    def compute_sides(self) -> Array:
        """Return the longer side of each bounding box."""
        sides: Array = np.maximum(self.max_rows - self.min_rows, self.max_columns - self.min_columns) + 1
        return sides

    def select_rows(self, index: Array) -> Extents:
        """Return the elements at `index`."""
        return Extents(*(column[index] for column in self))

    def merge_groups(self, groups: Array, group_count: int) -> Extents:
        """Return the union of the elements of each group."""
        largest = np.iinfo(np.int64).max
        minimum = np.minimum, largest
        maximum = np.maximum, 0
        reductions = (np.add, 0), minimum, minimum, maximum, minimum, maximum, (np.logical_or, False)
        columns = []
        for column, (operation, identity) in zip(self, reductions, strict=True):
            columns.append(np.full(group_count, identity))
            operation.at(columns[-1], groups, column)
        return Extents(*columns)


class JoinedObjects(NamedTuple):
    """The objects of a raster, numbered from 1 in the order of their first pixels.

    Attributes
    ----------
    fragments : LabelStore
        The fragment of each pixel, from 1.
    fragment_objects : ndarray of uint16 or uint32
        The object of each fragment from 0, or 0 if that object was filtered out.
    extents : Extents
        A row for each object.
    filtered_count : int
        The number of objects that the rules removed.
    """

    fragments: LabelStore
    fragment_objects: Array
    extents: Extents
    filtered_count: int

    @property
    def object_count(self) -> int:
        """The number of objects."""
        return len(self.extents.pixel_counts)

    def compute_box(self, indices: int | Array) -> Box:
        """Return the bounding box of the objects with the 0-based `indices`."""
        extents = self.extents
        return (
            slice(int(extents.min_rows[indices].min()), int(extents.max_rows[indices].max()) + 1),
            slice(int(extents.min_columns[indices].min()), int(extents.max_columns[indices].max()) + 1),
        )

    def read_labels(self, box: Box) -> Array:
        """Return the object labels in `box`."""
        return self.fragment_objects[self.fragments.read(box)]


def join_objects(grid: TileGrid, label_tile: TileLabeler, rules: ObjectRules) -> JoinedObjects:
    """Label each tile of `grid`, join the fragments, and apply the area limits and `exclude_edge` of `rules`."""
    fragments = LabelStore(grid, np.uint32)
    tile_extents = []
    tile_links = []
    fragment_count = 0
    filtered_count = 0
    for box in track_tiles("detecting", grid.list_boxes()):
        border_box = grid.expand_box(box, 1)
        window, labels, valid = label_tile(box)
        labels = labels[locate_box(border_box, window)]
        core = locate_box(box, border_box)
        is_edge = find_edge_pixels(valid[locate_box(border_box, window)])
        extents = _measure_fragments(labels[core], is_edge[core], int(labels.max()), box, grid.shape[1])

        # Whole objects are filtered at once, so that those which are removed use no memory.
        is_kept = _apply_rules(extents, rules)
        is_kept[_list_border_labels(labels)] = True
        is_present = extents.pixel_counts > 0
        filtered_count += int(np.count_nonzero(is_present & ~is_kept))
        is_kept &= is_present
        numbers = ((fragment_count + np.cumsum(is_kept)) * is_kept).astype(np.uint32)
        fragment_count += int(np.count_nonzero(is_kept))

        tile_extents.append(extents.select_rows(is_kept))
        tile_links.append(_find_links(fragments.read(border_box), labels, numbers))
        fragments.write(box, numbers[labels[core]])

    extents = Extents(*map(np.concatenate, zip(*tile_extents, strict=True)))
    objects = _merge_fragments(fragments, extents, np.hstack(tile_links), rules)
    return objects._replace(filtered_count=objects.filtered_count + filtered_count)


def _measure_fragments(labels: Array, is_edge: Array, max_label: int, box: Box, width: int) -> Extents:
    """Return the extents of labels 0 to `max_label` of the tile at `box`. Label 0 gets no pixels."""
    differs = np.ones((labels.shape[0], labels.shape[1] + 1), bool)
    np.not_equal(labels[:, 1:], labels[:, :-1], out=differs[:, 1:-1])
    is_object = labels > 0
    rows, first_columns = np.nonzero(differs[:, :-1] & is_object)
    last_columns = np.nonzero(differs[:, 1:] & is_object)[1]
    run_labels = labels[rows, first_columns]
    rows += box[0].start
    first_columns += box[1].start
    last_columns += box[1].start
    lengths = last_columns - first_columns + 1
    runs = Extents(
        lengths, rows * width + first_columns, rows, rows, first_columns, last_columns, np.zeros(len(rows), bool)
    )
    extents = runs.merge_groups(run_labels, max_label + 1)
    extents.is_on_edge[labels[is_edge]] = True
    return extents


def _apply_rules(extents: Extents, rules: ObjectRules) -> Array:
    """Return whether each element passes the filters."""
    is_kept: Array = extents.pixel_counts >= (rules.min_area or 0)
    if rules.max_area is not None:
        is_kept &= extents.pixel_counts <= rules.max_area
    if rules.exclude_edge:
        is_kept &= ~extents.is_on_edge
    return is_kept


def _list_border_labels(labels: Array) -> Array:
    """Return the labels on the outermost pixels of a tile and on those around it, which may have other fragments."""
    return np.concatenate([side.ravel() for side in (labels[:2], labels[-2:], labels[:, :2], labels[:, -2:])])


def _find_links(earlier_fragments: Array, labels: Array, label_fragments: Array) -> Array:
    """Return the (2, n) distinct pairs of an earlier and a new fragment that have a pixel in common."""
    is_earlier = earlier_fragments > 0
    links = np.stack([earlier_fragments[is_earlier], label_fragments[labels[is_earlier]]])
    return np.unique(links[:, links[1] > 0], axis=1)


def _merge_fragments(fragments: LabelStore, extents: Extents, links: Array, rules: ObjectRules) -> JoinedObjects:
    """Return the connected components of `links` that pass `rules`, as objects."""
    fragment_count = len(extents.pixel_counts)
    graph = sparse.coo_array((np.ones(links.shape[1], bool), links.astype(np.int64) - 1), (fragment_count,) * 2)
    group_count, groups = sparse.csgraph.connected_components(graph, directed=False)
    extents = extents.merge_groups(groups, group_count)
    kept_groups = np.flatnonzero(_apply_rules(extents, rules))
    kept_groups = kept_groups[np.argsort(extents.first_indices[kept_groups])]
    group_objects = np.zeros(group_count, np.promote_types(np.min_scalar_type(len(kept_groups)), np.uint16))
    group_objects[kept_groups] = np.arange(1, len(kept_groups) + 1)
    fragment_objects = np.insert(group_objects[groups], 0, 0)
    return JoinedObjects(fragments, fragment_objects, extents.select_rows(kept_groups), group_count - len(kept_groups))
