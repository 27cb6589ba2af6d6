"""Superpixels by k-means on color and position.

References
----------
Achanta et al., "SLIC Superpixels Compared to State-of-the-Art Superpixel Methods", 2012.
"""

import math

import numpy as np

from imgquant.arrays import Array
from imgquant.clustering.lloyd import run_lloyd
from imgquant.color import LAB
from imgquant.features.coordinates import sample_spatial_features
from imgquant.segmentation.connected_components import merge_small_components
from imgquant.segmentation.spatial import assign_spatial_labels

SUPERPIXEL_COUNT = 700
COMPACTNESS = 10  # The Lab distance that is equivalent to the spacing of the superpixels.
SAMPLES_PER_SPACING = 6
ITERATION_COUNT = 5
MAX_SEEDS_PER_SUPERPIXEL = 8  # Sparse visible pixels can occupy far more grid cells than were requested.
MIN_AREA_DIVISOR = 6  # Components under the nominal area divided by this are merged.
CELL_EPSILON = 1e-3  # Keeps float32 rounding from moving a sample into the previous grid cell.


def compute_superpixels(pixels: Array, superpixel_count: int) -> Array:
    """Return the uint16 labels, from 1, of about `superpixel_count` connected superpixels of packed `pixels`."""
    spacing = max(math.sqrt(np.count_nonzero(pixels) / superpixel_count), 1)
    position_scale = COMPACTNESS / spacing
    samples = sample_spatial_features(pixels, LAB, position_scale, max(int(spacing / SAMPLES_PER_SPACING), 1))
    seeds = _average_grid_cells(samples.get_rows(), pixels.shape[1])
    seed_step = 1 + len(seeds) // (MAX_SEEDS_PER_SUPERPIXEL * superpixel_count)
    centroids = run_lloyd(samples, seeds[::seed_step], ITERATION_COUNT).centroids
    labels = assign_spatial_labels(pixels, LAB, position_scale, centroids)
    label_colors = np.vstack([np.zeros(3), centroids[:, :3]])
    merge_small_components(labels, label_colors, int(spacing * spacing / MIN_AREA_DIVISOR), relabel=True)
    return labels


def _average_grid_cells(vectors: Array, image_width: int) -> Array:
    """Return the mean of the (n, 5) `vectors` in each occupied cell of the superpixel grid."""
    cell_coordinates = np.floor(vectors[:, 3:] / COMPACTNESS + CELL_EPSILON)
    _, cells = np.unique(cell_coordinates @ [1, image_width + 1], return_inverse=True)
    sums = np.transpose([np.bincount(cells, plane) for plane in vectors.T])
    return sums / np.bincount(cells)[:, None]
