"""Detection of pixel art, at its native resolution or enlarged by an integer factor.

Pixel art has few colors, no anti-aliasing and detail at the scale of one pixel. A photo that was reduced to a
palette has these too, so an image must also be enlarged, as small as a sprite, tiled, or without tonal continuity.
"""

import numpy as np

from imgquant.arrays import Array
from imgquant.color import ALPHA_SHIFT, MIN_VISIBLE, unpack_rgba
from imgquant.core.image import MAX_COLORS

COLOR_SAMPLE_COUNT = 4096  # A sample of this size rejects most photos before any pass over the whole image.
MAX_ALPHA_LEVELS = 4  # Transparent, opaque and two flat shadows. An anti-aliased outline has more.
MIN_GRID_LINES = 3  # On each axis. Fewer lines, as in a rectangle or a flag, share a spacing by chance.
MAX_NATIVE_PIXELS = 2048 * 2048  # The size of a large sprite atlas.
MAX_SPRITE_SIDE = 64
MIN_EDGE_DENSITY = 0.1  # Edges per pair of adjacent visible pixels. Logos and charts have fewer.
MAX_SILHOUETTE_EDGE_DENSITY = 1.5  # For one color on a transparent background. A checkerboard has 2.
MIN_BLEND_COSINE = 0.95  # Two consecutive steps that are this parallel in color space form a blend.
MAX_BLEND_FRACTION = 0.1  # Blends per edge. Anti-aliased graphics have 0.13 to 0.3, and text has more.
MAX_TINY_PIXELS = 24 * 24
MAX_TINY_BLEND_FRACTION = 0.25  # Shading takes up more of a tiny sprite.
MAX_SPRITE_COLORS = 48  # A reduced photo or icon of the same size has more.
TILE_SIZE = 8  # Divides the usual tile sizes.
MIN_TILE_CORNERS = 4  # A tile with fewer is flat or holds a straight edge, which repeats in any graphic.
MIN_REPEATED_TILE_FRACTION = 0.25
MIN_CONTRAST_RATIO = 0.85  # See `_compute_contrast_ratio`. Photos of 16 colors or more have 0.3 to 0.85.
MIN_CONTRAST_COLORS = 12  # With fewer colors, the contrast ratio of any image approaches 1.


def is_pixel_art(pixels: Array) -> bool:
    """Return whether an image is pixel art, such as a sprite or a tile set.

    Parameters
    ----------
    pixels : ndarray of shape (h, w), uint32
        Packed pixels, which are 0 wherever alpha is 0.

    Returns
    -------
    bool
        True for pixel art at its native resolution or enlarged by an integer factor.
    """
    return detect_pixel_scale(pixels) is not None


def detect_pixel_scale(pixels: Array) -> int | None:
    """Return the factor by which pixel art was enlarged.

    Parameters
    ----------
    pixels : ndarray of shape (h, w), uint32
        Packed pixels, which are 0 wherever alpha is 0.

    Returns
    -------
    int or None
        The side of one art pixel in image pixels, which is 1 at native resolution. None if this is not pixel art.
    """
    sample = pixels.ravel()[:: max(pixels.size // COLOR_SAMPLE_COUNT, 1)]
    if min(pixels.shape) < 2 or len(np.unique(sample)) > MAX_COLORS:
        return None
    scale = _find_grid_spacing(pixels)
    native_pixels = pixels[::scale, ::scale]
    if native_pixels.size > MAX_NATIVE_PIXELS:
        return None
    colors = np.unique(native_pixels)
    if not 2 <= len(colors) <= MAX_COLORS or len(np.unique(colors >> ALPHA_SHIFT)) > MAX_ALPHA_LEVELS:
        return None
    return scale if scale > 1 or _is_native_pixel_art(native_pixels, colors) else None


def _find_grid_spacing(pixels: Array) -> int:
    """Return the largest spacing of a square grid, at any offset, on whose lines all color changes lie."""
    column_lines = np.flatnonzero((pixels[:, 1:] != pixels[:, :-1]).any(axis=0))
    row_lines = np.flatnonzero((pixels[1:] != pixels[:-1]).any(axis=1))
    if min(len(column_lines), len(row_lines)) < MIN_GRID_LINES:
        return 1
    gaps = np.concatenate([np.diff(column_lines), np.diff(row_lines)])
    spacing = int(np.gcd.reduce(gaps))
    # The bars of a chart may have round coordinates, but they are never one grid cell apart.
    return spacing if gaps.min() == spacing else 1


def _is_native_pixel_art(pixels: Array, colors: Array) -> bool:
    """Return whether packed pixels, whose sorted distinct values are `colors`, are pixel art that is not enlarged."""
    edge_counts = _count_edges(pixels)
    edge_density = sum(edge_counts) / (2 * np.count_nonzero(pixels))
    if min(edge_counts) == 0 or edge_density < MIN_EDGE_DENSITY:
        return False
    if len(colors) == 2 and (colors[0] >= MIN_VISIBLE or edge_density > MAX_SILHOUETTE_EDGE_DENSITY):
        return False  # A halftone, or a scan of text.
    indices = np.searchsorted(colors, pixels).astype(np.uint8)
    vectors = _premultiply_colors(colors)
    blend_fraction = (_count_blends(indices, vectors) + _count_blends(indices.T, vectors)) / sum(edge_counts)
    if blend_fraction > (MAX_TINY_BLEND_FRACTION if pixels.size <= MAX_TINY_PIXELS else MAX_BLEND_FRACTION):
        return False
    if len(colors) <= MAX_SPRITE_COLORS and _has_sprite_size(pixels):
        return True
    if _compute_repeated_tile_fraction(indices) >= MIN_REPEATED_TILE_FRACTION:
        return True
    return len(colors) >= MIN_CONTRAST_COLORS and _compute_contrast_ratio(indices, vectors) >= MIN_CONTRAST_RATIO


def _count_edges(values: Array) -> tuple[int, int]:
    """Count the horizontally and the vertically adjacent pairs of values that differ."""
    return int(np.count_nonzero(values[:, 1:] != values[:, :-1])), int(np.count_nonzero(values[1:] != values[:-1]))


def _has_sprite_size(pixels: Array) -> bool:
    """Return whether the image, or the typical shape on its transparent background, is as small as a sprite."""
    if pixels.size <= MAX_SPRITE_SIDE**2:
        return True
    is_visible = pixels >= MIN_VISIBLE
    # The side of a square is four times its area over its perimeter.
    return bool(4 * np.count_nonzero(is_visible) <= MAX_SPRITE_SIDE * sum(_count_edges(is_visible)))


def _premultiply_colors(colors: Array) -> Array:
    """Return (k,) packed colors as (k, 4) float32 RGBA levels with premultiplied alpha."""
    vectors = unpack_rgba(colors).astype(np.float32)
    vectors[:, :3] *= vectors[:, 3:] / 255
    return vectors


def _count_blends(indices: Array, vectors: Array) -> int:
    """Count the pixels whose color lies between the colors of their left and right neighbors."""
    left, center, right = indices[:, :-2], indices[:, 1:-1], indices[:, 2:]
    is_candidate = (left != center) & (center != right) & (left != right)
    center_vectors = vectors[center[is_candidate]]
    first_steps = center_vectors - vectors[left[is_candidate]]
    second_steps = vectors[right[is_candidate]] - center_vectors
    length_products = np.linalg.norm(first_steps, axis=1) * np.linalg.norm(second_steps, axis=1)
    return int(np.count_nonzero(np.vecdot(first_steps, second_steps) > MIN_BLEND_COSINE * length_products))


def _compute_repeated_tile_fraction(indices: Array) -> float:
    """Return the fraction of the detailed, aligned tiles that are copies of another one."""
    if min(indices.shape) < TILE_SIZE:
        return 0
    tile_shape = (TILE_SIZE, TILE_SIZE)
    tiles = np.lib.stride_tricks.sliding_window_view(indices, tile_shape)[::TILE_SIZE, ::TILE_SIZE]
    interiors = tiles[..., 1:, 1:]
    corners = (interiors != tiles[..., :-1, 1:]) & (interiors != tiles[..., 1:, :-1])
    detailed_tiles = tiles[corners.sum(axis=(-2, -1)) >= MIN_TILE_CORNERS]
    distinct_count = len({tile.tobytes() for tile in detailed_tiles})
    return (len(detailed_tiles) - distinct_count) / max(len(detailed_tiles), 1)


def _compute_contrast_ratio(indices: Array, vectors: Array) -> float:
    """Return the mean color distance across an edge, over that between any two pixels of different colors.

    Neighbors in a photo have similar colors, also after quantization. Outlines and highlights in pixel art do not.
    """
    color_count = len(vectors)
    distances = np.linalg.norm(vectors[:, None] - vectors, axis=2)
    edge_counts = np.zeros_like(distances, np.int64)
    for oriented in (indices, indices.T):
        pair_codes = oriented[:, 1:].astype(np.uint16) * color_count + oriented[:, :-1]
        edge_counts += np.bincount(pair_codes.ravel(), minlength=color_count**2).reshape(distances.shape)
    pixel_counts = np.bincount(indices.ravel(), minlength=color_count)
    pair_counts = np.outer(pixel_counts, pixel_counts)
    np.fill_diagonal(edge_counts, 0)
    np.fill_diagonal(pair_counts, 0)
    return float(np.average(distances, weights=edge_counts) / np.average(distances, weights=pair_counts))
