"""Convert a label map to polygons that follow pixel edges and are valid by the OGC Simple Features rules."""

from typing import NamedTuple

import numpy as np
lazy import skimage.measure

from imgquant._kernels import contours as kernel
from imgquant.arrays import Array

# A ring is the (n, 2) integer (x, y) corners, without a repeat of the first. A polygon is its exterior ring, which has
# a positive signed area, and then its holes, which have a negative one.
type Polygon = list[Array]


class Rings(NamedTuple):
    """The rings of a label map in flat arrays. The first ring of a component is its exterior."""

    vertices: Array  # (m, 2): x, y
    vertex_counts: Array  # (rings,)
    labels: Array  # (rings,)
    components: Array  # (rings,): the 4-connected part of a label that the ring bounds


def trace_outlines(labels: Array, origin: tuple[int, int] = (0, 0)) -> dict[int, list[Polygon]]:
    """Trace every nonzero label.

    Parameters
    ----------
    labels : ndarray of int or bool, of shape (height, width)
        A label map, or the mask of one object.
    origin : tuple of int, default (0, 0)
        The (x, y) position of the first pixel, for a map that is cropped from a larger one.

    Returns
    -------
    dict
        In ascending order of label, a polygon for each of the label's 4-connected parts.
    """
    rings = trace_rings(labels)
    vertices = rings.vertices + np.array(origin, np.int32)
    outlines: dict[int, list[Polygon]] = {}
    polygons: dict[int, Polygon] = {}
    start = 0
    ring_table = np.column_stack([rings.labels, rings.components, rings.vertex_counts])
    for label, component, vertex_count in ring_table.tolist():
        if component not in polygons:
            polygons[component] = []
            outlines.setdefault(label, []).append(polygons[component])
        polygons[component].append(vertices[start : start + vertex_count])
        start += vertex_count
    return dict(sorted(outlines.items()))


def trace_rings(labels: Array) -> Rings:
    """Return the rings of every nonzero label of a (height, width) label map or mask."""
    components = np.ascontiguousarray(skimage.measure.label(labels, connectivity=1), np.int32)
    vertices, ring_table = _trace_components(components)
    ring_components, stops = ring_table.T
    x, y = vertices[stops - 1].T  # A ring ends at the top left corner of the pixel at which it starts.
    return Rings(vertices, np.diff(stops, prepend=0), labels[y, x].astype(np.int64), ring_components)


def _trace_components(components: Array) -> tuple[Array, Array]:
    """Run the kernel once to count the vertices and rings, and again to store them."""
    is_visited = np.zeros(components.shape, np.uint8)
    counts = kernel.trace_rings(components, is_visited, np.empty((0, 2), np.int32), np.empty((0, 2), np.intp))
    vertices = np.empty((counts[0], 2), np.int32)
    rings = np.empty((counts[1], 2), np.intp)
    is_visited.fill(0)
    kernel.trace_rings(components, is_visited, vertices, rings)
    return vertices, rings
