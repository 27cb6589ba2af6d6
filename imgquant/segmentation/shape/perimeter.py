"""Estimate the length of the boundary that a mask samples.

A digitized line or smooth curve is a staircase in which every corner adjoins a step of one pixel, and the midpoints of
its edges lie close to the curve. A corner between two longer edges is a true corner. The polygon through those
midpoints and true corners is measured after it is mapped to physical coordinates, so pixels may have any shape.
Where a single pixel protrudes, the curve only just covers its center, so the polygon passes through that center.
"""

import numpy as np

from imgquant.arrays import Array
from imgquant.segmentation.outlines.tracing import Rings

# A small disc can have corners between edges of 2 and 2 or 3 pixels, so these limits are above that.
MIN_CORNER_EDGE = 2
MIN_CORNER_EDGE_SUM = 6
RECTANGLE_CORNERS = 4


def estimate_perimeters(rings: Rings, pixel_axes: Array) -> Array:
    """Return the length of each object's rings, holes included. The (n, 2, 2) `pixel_axes` map (row, column) steps."""
    object_indices = rings.labels.repeat(rings.vertex_counts) - 1
    previous_indices, next_indices = _find_adjacent_vertices(rings.vertex_counts)
    pixel_edges = (rings.vertices[next_indices] - rings.vertices)[:, ::-1]  # Each starts at the vertex of its index.
    pixel_lengths = np.abs(pixel_edges).sum(axis=1)
    previous_pixels = pixel_lengths[previous_indices]
    half_edges = np.einsum("nij,nj->ni", pixel_axes[object_indices], pixel_edges) / 2
    half_lengths = np.hypot(*half_edges.T)
    chord_lengths = np.hypot(*(half_edges[previous_indices] + half_edges).T)

    is_corner = np.minimum(previous_pixels, pixel_lengths) >= MIN_CORNER_EDGE
    is_corner &= previous_pixels + pixel_lengths >= MIN_CORNER_EDGE_SUM
    lengths = np.where(is_corner, half_lengths[previous_indices] + half_lengths, chord_lengths)

    is_tip = (previous_pixels == 1) & (pixel_lengths == 1) & (pixel_lengths[next_indices] == 1)
    is_tip &= (pixel_edges[previous_indices] != pixel_edges[next_indices]).any(axis=1)
    is_tip &= (rings.vertex_counts > RECTANGLE_CORNERS).repeat(rings.vertex_counts)
    tip_detours = chord_lengths + chord_lengths[next_indices] - 2 * half_lengths
    return np.bincount(object_indices, lengths - tip_detours * is_tip)


def _find_adjacent_vertices(vertex_counts: Array) -> tuple[Array, Array]:
    """Return the index of the previous and of the next vertex in its ring, for each vertex of consecutive rings."""
    stops = np.cumsum(vertex_counts)
    starts = stops - vertex_counts
    previous_indices = np.arange(stops[-1]) - 1
    previous_indices[starts] = stops - 1
    next_indices = np.arange(stops[-1]) + 1
    next_indices[stops - 1] = starts
    return previous_indices, next_indices
