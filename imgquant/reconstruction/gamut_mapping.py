"""Map an image into the gamut of a fixed palette, so that dithering preserves hues and keeps grays neutral.

Dithering can reproduce the convex hull of the palette in linear light. The mapping scales the image's luminance range
into the palette's, then moves each color toward the palette's black-to-white axis until it is inside the hull.
"""

import itertools
from typing import NamedTuple

import numpy as np

from imgquant._kernels import gamut as kernel
from imgquant.arrays import Array
from imgquant.clustering.samples import compute_squared_distances
from imgquant.color import LUMINANCE_WEIGHTS, MIN_VISIBLE, OKLAB, OPAQUE, ColorSpace
from imgquant.features.histogram import ALL, Histogram
from imgquant.palette.matcher import PaletteMatcher

CHROMA_WEIGHT = 0.85  # High enough that black and white are nearer to any gray than a saturated color is.
# Luminance Y, R - Y and B - Y in linear light. The knee is above every input, so no cube root is taken.
LINEAR_SPACE = ColorSpace(
    np.vstack([LUMINANCE_WEIGHTS, CHROMA_WEIGHT * (np.eye(3)[::2] - LUMINANCE_WEIGHTS)]), np.eye(3), toe=(9, 1, 0)
)
LIGHTNESS_OFFSET = 0.5  # The first coordinate of LINEAR_SPACE and OKLAB runs from -0.5 at black to 0.5 at white.
BLACK_AND_WHITE = np.array([OPAQUE, 0xFFFFFFFF], np.uint32)

LUMINANCE_QUANTILES = (0.005, 0.995)  # The image's luminance range, without outliers.
# If the palette's white reaches this fraction of the image's highest luminance, highlights are clipped and not scaled.
HIGHLIGHT_CLIP_RATIO = 0.85
MIN_LUMINANCE_RANGE = 1e-6  # This and the next prevent division by zero for a palette of one lightness.
MIN_LIGHTNESS_RANGE = 1e-3

MAX_HULL_VERTICES = 20  # Every triple of vertices is tested as a facet, which takes cubic time.
HULL_THICKNESS = 1e-4  # The radius of an octahedron that gives volume to the hull of coplanar colors.
HULL_TOLERANCE = 1e-9
NORMAL_DECIMALS = 7  # Facets whose normals agree to this many decimals are merged.

# Oklab distances within which a solid color is drawn with a single entry.
SAME_COLOR_DISTANCE = 0.02  # Always.
SIMILAR_COLOR_DISTANCE = 0.2  # If every solid color has a different entry within this distance.
SOLID_CHROMA_WEIGHT = 2  # The weight of chroma in the latter distance.


class GamutMapping(NamedTuple):
    """A mapping of `LINEAR_SPACE` into the convex hull of a palette.

    Attributes
    ----------
    gain, luminance_offset : float
        The affine map from the image's luminance range into the palette's. `gain` also scales chroma.
    facets : (m, 4) float32 array
        The outward unit normal of each facet of the hull, and the facet's offset along it.
    neutral_axis : (6,) float32 array
        The palette's black, and the vector from there to its white.
    solid_colors : (n,) uint32 array
        The sorted packed colors that are drawn with a single entry.
    solid_indices : (n,) int array
        The entry for each of `solid_colors`.
    """

    gain: float
    luminance_offset: float
    facets: Array
    neutral_axis: Array
    solid_colors: Array = np.empty(0, np.uint32)
    solid_indices: Array = np.empty(0, np.intp)

    def map_planes(self, planes: Array) -> None:
        """Map the (3 or 4, n) `planes` of `LINEAR_SPACE` into the hull, in place."""
        planes[:3] *= self.gain
        planes[0] += self.luminance_offset
        kernel.clip_to_hull(self.facets, self.neutral_axis, planes)


def build_gamut_mapping(matcher: PaletteMatcher, histogram: Histogram, solid_colors: Array) -> GamutMapping | None:
    """Build the mapping of an image into the gamut of a palette.

    Parameters
    ----------
    matcher : PaletteMatcher
        The palette.
    histogram : Histogram
        The colors of the image.
    solid_colors : (n,) uint32 array
        The packed colors of the image's flat areas, which are not dithered if a suitable entry exists.

    Returns
    -------
    GamutMapping or None
        None if the palette has no opaque entry, or has a partly transparent one, whose color depends on the backdrop.
    """
    opaque_indices = np.flatnonzero(~matcher.is_translucent)
    has_partial_alpha = (matcher.colors[matcher.is_translucent] >= MIN_VISIBLE).any()
    if len(opaque_indices) == 0 or has_partial_alpha:
        return None
    colors = matcher.colors[opaque_indices]
    vertices = LINEAR_SPACE.to_vectors(colors).astype(np.float64)
    endpoint_indices = _find_black_and_white(colors)
    endpoints = vertices[endpoint_indices]
    black, white = endpoints[np.argsort(endpoints[:, 0])]

    gain, luminance_offset = _fit_luminance_range(histogram, black[0], white[0])
    facets = _compute_hull_facets(vertices, center=(black + white) / 2)
    neutral_axis = np.concatenate([black, white - black], dtype=np.float32)
    gamut = GamutMapping(gain, luminance_offset, facets, neutral_axis)

    solid_colors = np.unique(solid_colors[solid_colors >= OPAQUE])
    if len(solid_colors) == 0:
        return gamut
    matches, is_matched = _match_solid_colors(gamut, solid_colors, colors, endpoint_indices)
    return gamut._replace(solid_colors=solid_colors[is_matched], solid_indices=opaque_indices[matches[is_matched]])


def _find_black_and_white(colors: Array) -> Array:
    """Return the indices of the packed `colors` that are nearest to black and to white in Oklab."""
    return compute_squared_distances(OKLAB.to_vectors(BLACK_AND_WHITE), OKLAB.to_vectors(colors)).argmin(axis=1)


def _measure_luminance_range(histogram: Histogram) -> Array:
    """Return the `LUMINANCE_QUANTILES` of the visible pixels."""
    visible = histogram.drop_transparent()
    luminances = LINEAR_SPACE.to_vectors(visible.colors)[:, 0]
    order = np.argsort(luminances, kind="stable")
    cumulative_counts = np.cumsum(visible.counts[ALL, order], dtype=np.float64)
    positions = np.searchsorted(cumulative_counts, cumulative_counts[-1] * np.array(LUMINANCE_QUANTILES))
    return luminances[order[positions]]


def _fit_luminance_range(histogram: Histogram, black: np.float64, white: np.float64) -> tuple[float, float]:
    """Return the gain and the offset that compress the image's luminance into the range from `black` to `white`."""
    darkest, lightest = _measure_luminance_range(histogram)
    source_black = min(darkest, black)
    scales_highlights = HIGHLIGHT_CLIP_RATIO * (lightest + LIGHTNESS_OFFSET) > white + LIGHTNESS_OFFSET
    source_white = lightest if scales_highlights else white
    gain = float((white - black) / max(source_white - source_black, MIN_LUMINANCE_RANGE))
    return gain, float(black - gain * source_black)


def _compute_hull_facets(points: Array, center: Array) -> Array:
    """Return the (m, 4) half-spaces that bound the convex hull of the (n, 3) `points`, which contains `center`."""
    octahedron = center + HULL_THICKNESS * np.vstack([np.eye(3), -np.eye(3)])
    points = np.vstack([points, octahedron])
    vertices = points
    if len(points) > MAX_HULL_VERTICES:
        vertices = np.vstack([_select_extreme_points(points), octahedron])
    normals = _find_facet_normals(vertices)
    offsets = (normals @ points.T).max(axis=1)
    return np.column_stack([normals, offsets]).astype(np.float32)


def _select_extreme_points(points: Array) -> Array:
    """Return up to `MAX_HULL_VERTICES` points: those that are the farthest in the most directions of a 5x5x5 grid."""
    directions = np.array(list(itertools.product((-2, -1, 0, 1, 2), repeat=3)), float)
    votes = np.bincount((points @ directions.T).argmax(axis=0), minlength=len(points))
    vertex_count = min(MAX_HULL_VERTICES, np.count_nonzero(votes))
    return points[np.argsort(-votes, kind="stable")[:vertex_count]]


def _find_facet_normals(vertices: Array) -> Array:
    """Return the outward unit normals of the planes through three `vertices` that have no vertex outside them."""
    triples = np.array(list(itertools.combinations(range(len(vertices)), 3)))
    first, second, third = vertices[triples.T]
    normals = np.cross(second - first, third - first)
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)  # Collinear triples stay zero.
    normals = np.vstack([normals, -normals])
    plane_offsets = (normals * np.vstack([first, first])).sum(axis=1)
    is_supporting = (normals @ vertices.T).max(axis=1) <= plane_offsets + HULL_TOLERANCE
    is_facet = is_supporting & normals.any(axis=1)
    return np.unique(normals[is_facet].round(NORMAL_DECIMALS), axis=0)


def _match_solid_colors(
    gamut: GamutMapping, solid_colors: Array, colors: Array, endpoint_indices: Array
) -> tuple[Array, Array]:
    """Return the best index into `colors` for each solid color, and whether that entry alone is to represent it."""
    planes = LINEAR_SPACE.to_planes(solid_colors, 3)
    gamut.map_planes(planes)
    mapped_vectors = OKLAB.to_vectors(LINEAR_SPACE.to_pixels(planes[:, : len(solid_colors)].T))
    source_vectors = OKLAB.to_vectors(solid_colors)
    entry_vectors = OKLAB.to_vectors(colors)

    mapped_distances = compute_squared_distances(mapped_vectors, entry_vectors)
    source_distances = compute_squared_distances(source_vectors, entry_vectors)
    distances = np.sqrt(np.minimum(mapped_distances, source_distances))
    has_same_color = distances.min(axis=1) < SAME_COLOR_DISTANCE
    relative_distances = _compute_relative_distances(source_vectors, mapped_vectors, entry_vectors, endpoint_indices)
    matches = np.where(has_same_color, distances.argmin(axis=1), relative_distances.argmin(axis=1))

    are_distinct = len(solid_colors) > 1 and len(set(matches.tolist())) == len(solid_colors)
    if are_distinct and relative_distances.min(axis=1).max() < SIMILAR_COLOR_DISTANCE:
        return matches, np.ones(len(solid_colors), bool)
    return matches, has_same_color


def _compute_relative_distances(
    source_vectors: Array, mapped_vectors: Array, entry_vectors: Array, endpoint_indices: Array
) -> Array:
    """Return Oklab distances from solid colors to entries, with the palette's lightness range stretched to [0, 1].

    Four grays then match the four greens of a Game Boy in order.
    """
    black, white = entry_vectors[endpoint_indices, 0]
    entry_lightness = (entry_vectors[:, 0] - black) / max(white - black, MIN_LIGHTNESS_RANGE)
    solid_lightness = source_vectors[:, 0] + LIGHTNESS_OFFSET
    entries = np.column_stack([entry_lightness, SOLID_CHROMA_WEIGHT * entry_vectors[:, 1:]])
    solids = np.column_stack([solid_lightness, SOLID_CHROMA_WEIGHT * mapped_vectors[:, 1:]])
    return np.sqrt(compute_squared_distances(solids, entries))
