"""Five-dimensional feature vectors: three color coordinates, then x and y times `position_scale`."""

import numpy as np

from imgquant.arrays import Array, allocate_planes
from imgquant.clustering.samples import Samples
from imgquant.color import ColorSpace

TILE_HEIGHT = 8  # In column-major order, each block of 64 samples is an 8x8 tile, which the search prunes well.
MIN_GRID_SAMPLES = 64


def sample_spatial_features(pixels: Array, space: ColorSpace, position_scale: float, step: int) -> Samples:
    """Sample the visible packed `pixels` on a grid of spacing `step`, in tile order. One must be visible."""
    rows, columns = np.nonzero(pixels[::step, ::step])
    if len(rows) < MIN_GRID_SAMPLES and step > 1:
        return sample_spatial_features(pixels, space, position_scale, step // 2)
    tile_order = np.argsort(rows // TILE_HEIGHT * pixels.shape[1] + columns, kind="stable")
    rows = rows[tile_order] * step
    columns = columns[tile_order] * step
    color_planes = space.to_vectors(pixels[rows, columns]).T
    planes = np.vstack([color_planes, columns * position_scale, rows * position_scale], dtype=np.float32)
    return Samples.from_planes(planes)


def extract_spatial_planes(tiles: Array, rows: Array, space: ColorSpace, position_scale: float) -> Array:
    """Return the (5, padded) planes of (n, width, TILE_HEIGHT) packed `tiles` from the (n, TILE_HEIGHT) `rows`."""
    x_coordinates = (np.arange(tiles.shape[1]) * position_scale).astype(np.float32)
    y_coordinates = (rows * position_scale).astype(np.float32)
    planes = allocate_planes(5, tiles.size)
    planes[:3] = space.to_planes(tiles, 3)
    planes[3, : tiles.size].reshape(len(rows), -1)[:] = x_coordinates.repeat(TILE_HEIGHT)
    planes[4, : tiles.size].reshape(tiles.shape)[:] = y_coordinates[:, None]
    planes[3:, tiles.size :] = 0
    return planes
