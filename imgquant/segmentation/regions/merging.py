"""Agglomerative merging of superpixels on their region adjacency graph."""

from typing import NamedTuple

import numpy as np

from imgquant._kernels import agglomerate as agglomerate_kernel
from imgquant.arrays import Array
from imgquant.color import LAB
from imgquant.core.effort import FAST_EFFORT
from imgquant.features.histogram import Histogram
from imgquant.palette.fit_problem import build_fit_problem
from imgquant.palette.fitting import fit_palette
from imgquant.palette.matcher import PaletteMatcher
from imgquant.segmentation.regions.edge_cues import compute_edge_cues, convert_to_lab_planes

# Each cue's weight, and its slope with respect to the log region size. benchmarks/tune_regions.py fits them.
CUE_WEIGHTS = np.array(
    [
        [0.72, -0.22],  # Log of the harmonic mean of the areas
        [0.37, 0.32],  # Log of the combined area
        [-0.56, 0.06],  # Shared fraction of the shorter perimeter
        [-0.02, 0.15],  # Relative boundary length
        [1.16, -0.04],  # Distance between color histograms
        [0.81, -0.05],  # Distance between texture histograms
        [-0.01, -0.25],  # Difference in mean lightness
        [0.16, -0.02],  # Difference in mean chroma
        [0.06, 0.17],  # Texture edge, fine scale
        [0.48, 0.16],  # Texture edge, coarse scale
        [0.83, -0.03],  # Gradient magnitude
        [0.39, -0.18],  # Gradient magnitude relative to its surround
        [0.13, 0.14],  # Lightness step, fine scale
        [0.29, -0.32],  # Chroma step, fine scale
        [0.27, 0.47],  # Total step, fine scale
        [-0.23, 0.08],  # Lightness step, coarse scale
        [0.51, 0.04],  # Chroma step, coarse scale
        [-0.08, 0.15],  # Total step, coarse scale
    ]
)
MAX_MERGE_COST = 2.7  # With region_count="auto", merging stops at the first boundary that costs more.
MAX_UNSAMPLED_PIXELS = 40_000  # The color histogram of a larger image takes one pixel in four.


class RegionGraph(NamedTuple):
    """A region adjacency graph, in the layout of the agglomerate kernel."""

    regions: Array  # (n, 101) float32, for labels from 0: area, perimeter, Lab sums, color and texture histograms
    edges: Array  # (m, 2) int32: the labels on both sides of each boundary
    boundaries: Array  # (m, 1 + maps) float32: the length, then each edge map's sum along the boundary


class MergeTree(NamedTuple):
    """The sequence of merges that joins all adjacent regions."""

    label_count: int  # Including label 0.
    merges: Array  # (merges, 2) int32: the target label and the source label
    costs: Array  # (merges,)


def build_region_graph(pixels: Array, labels: Array) -> RegionGraph:
    """Build the graph of the regions `labels` of packed `pixels`. Label 0 is transparent and has no edges."""
    label_count = int(labels.max()) + 1
    lab = convert_to_lab_planes(pixels)
    edge_maps, texture_classes = compute_edge_cues(lab)
    first_positions, second_positions = _find_boundary_pixels(labels)
    label_pairs = np.sort([labels[first_positions], labels[second_positions]], axis=0).astype(np.intp)

    flat_labels = labels.ravel().astype(np.intp)
    region_columns = [
        np.bincount(flat_labels, minlength=label_count),
        np.bincount(label_pairs.ravel(), minlength=label_count),
        *(np.bincount(flat_labels, plane.ravel(), label_count) for plane in lab),
        _compute_histograms(flat_labels, label_count, _classify_colors(pixels), agglomerate_kernel.COLOR_BIN_COUNT),
        _compute_histograms(flat_labels, label_count, texture_classes, agglomerate_kernel.TEXTURE_BIN_COUNT),
    ]
    regions = np.column_stack(region_columns).astype(np.float32)

    edge_keys, edge_indices = np.unique(label_pairs[0] * label_count + label_pairs[1], return_inverse=True)
    edges = np.column_stack(np.divmod(edge_keys, label_count)).astype(np.int32)
    boundary_columns = [np.bincount(edge_indices, minlength=len(edges))]
    first_indices = _convert_to_half_size_indices(first_positions, edge_maps[0].shape[1])
    second_indices = _convert_to_half_size_indices(second_positions, edge_maps[0].shape[1])
    for edge_map in edge_maps:
        strengths = (edge_map.take(first_indices) + edge_map.take(second_indices)) / 2
        boundary_columns.append(np.bincount(edge_indices, strengths, len(edges)))
    boundaries = np.column_stack(boundary_columns).astype(np.float32)
    is_visible = edges[:, 0] > 0
    return RegionGraph(regions, edges[is_visible], boundaries[is_visible])


def compute_merge_tree(graph: RegionGraph, cue_weights: Array = CUE_WEIGHTS) -> MergeTree:
    """Merge the two regions with the cheapest boundary until no boundary remains."""
    label_count = len(graph.regions)
    visible_area = float(graph.regions[1:, 0].sum())
    edge_costs = np.empty(len(graph.edges))
    neighbor_edges = np.full(label_count, -1, np.int32)
    merges = np.empty((label_count, 2), np.int32)
    costs = np.empty(label_count)
    merge_count = agglomerate_kernel.merge_regions(
        cue_weights,
        visible_area,
        graph.regions.copy(),
        graph.edges.copy(),
        graph.boundaries.copy(),
        edge_costs,
        neighbor_edges,
        merges,
        costs,
    )
    return MergeTree(label_count, merges[:merge_count], costs[:merge_count])


def cut_merge_tree(tree: MergeTree, region_count: int | str, max_cost: float = MAX_MERGE_COST) -> Array:
    """Map each label to its region after merging down to `region_count`, or up to `max_cost` if that is "auto"."""
    if region_count == "auto":
        merge_count = int(np.append(tree.costs > max_cost, True).argmax())
    else:
        merge_count = max(tree.label_count - 1 - int(region_count), 0)
    region_labels = list(range(tree.label_count))
    # In reverse order, each target already maps to its final region.
    for target, source in reversed(tree.merges[:merge_count].tolist()):
        region_labels[source] = region_labels[target]
    return np.array(region_labels, np.uint16)


def _classify_colors(pixels: Array) -> Array:
    """Return each pixel's bin in the color histograms, from a palette that is fitted to the image."""
    step = 2 if pixels.size > MAX_UNSAMPLED_PIXELS else 1
    histogram = Histogram.from_pixels(pixels, step).drop_alpha()
    problem = build_fit_problem(histogram, LAB, "least_squares")
    palette = fit_palette(problem, agglomerate_kernel.COLOR_BIN_COUNT, FAST_EFFORT).colors
    color_classes = np.zeros(pixels.shape, np.uint8)
    if len(palette):
        PaletteMatcher(palette, LAB).map_pixels(pixels, color_classes)
    return color_classes


def _compute_histograms(flat_labels: Array, label_count: int, bin_indices: Array, bin_count: int) -> Array:
    """Return the (label_count, bin_count) histograms of `bin_indices` within each label."""
    counts = np.bincount(flat_labels * bin_count + bin_indices.ravel(), minlength=label_count * bin_count)
    return counts.reshape(label_count, bin_count)


def _find_boundary_pixels(labels: Array) -> tuple[tuple[Array, Array], tuple[Array, Array]]:
    """Return the (rows, columns) of the first and of the second pixel of each 4-adjacent pair with unequal labels."""
    upper_rows, upper_columns = np.nonzero(labels[1:] != labels[:-1])
    left_rows, left_columns = np.nonzero(labels[:, 1:] != labels[:, :-1])
    first_positions = np.append(upper_rows, left_rows), np.append(upper_columns, left_columns)
    second_positions = np.append(upper_rows + 1, left_rows), np.append(upper_columns, left_columns + 1)
    return first_positions, second_positions


def _convert_to_half_size_indices(positions: tuple[Array, Array], map_width: int) -> Array:
    """Convert full-size (rows, columns) to flat indices into a half-size map."""
    rows, columns = positions
    return rows // 2 * map_width + columns // 2
