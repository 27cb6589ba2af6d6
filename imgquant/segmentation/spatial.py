"""k-means on color and position."""

import math

import numpy as np

from imgquant.arrays import Array
from imgquant.clustering.kmeans import kmeans
from imgquant.clustering.samples import NearestCentroidSearch
from imgquant.color import ColorSpace
from imgquant.features.coordinates import TILE_HEIGHT, extract_spatial_planes, sample_spatial_features
from imgquant.palette.matcher import CACHE_STRIP_PIXELS
from imgquant.parallel import thread_map
from imgquant.tiling import split_rows

MAX_SAMPLE_COUNT = 40_000


def cluster_spatially(pixels: Array, space: ColorSpace, cluster_count: int, spatial_weight: float, seed: int) -> Array:
    """Return (height, width) uint16 labels for packed `pixels`, from 1 in descending order of cluster size.

    At a `spatial_weight` of 1, the image's longer side is as long as the distance from black to white.
    """
    position_scale = spatial_weight * space.black_white_distance / max(pixels.shape)
    step = 1 + math.isqrt(pixels.size // MAX_SAMPLE_COUNT)
    samples = sample_spatial_features(pixels, space, position_scale, step)
    clustering = kmeans(samples.planes[:, : samples.size].T, cluster_count, seed=seed)
    cluster_sizes = np.bincount(clustering.labels, minlength=len(clustering.centroids))
    centroids = clustering.centroids[np.argsort(-cluster_sizes, kind="stable")]
    return assign_spatial_labels(pixels, space, position_scale, centroids)


def assign_spatial_labels(pixels: Array, space: ColorSpace, position_scale: float, centroids: Array) -> Array:
    """Label each pixel with the 1-based index of the nearest of the (k, 5) `centroids`, or 0 if it is transparent."""
    height, width = pixels.shape
    labels = np.empty(pixels.shape, np.uint16)

    def label_strip(tile_rows: slice) -> None:
        rows = np.arange(tile_rows.start * TILE_HEIGHT, tile_rows.stop * TILE_HEIGHT)
        rows = np.minimum(rows, height - 1).reshape(-1, TILE_HEIGHT)  # The last row pads the bottom tiles.
        tiles = pixels[rows].transpose(0, 2, 1)
        search = NearestCentroidSearch(extract_spatial_planes(tiles, rows, space, position_scale)).assign(centroids)
        tile_labels = search.labels[: tiles.size].reshape(tiles.shape) + 1
        tile_labels *= tiles > 0
        labels[rows] = tile_labels.transpose(0, 2, 1)

    tile_row_count = math.ceil(height / TILE_HEIGHT)
    thread_map(label_strip, split_rows((tile_row_count, TILE_HEIGHT * width), CACHE_STRIP_PIXELS))
    return labels
