"""The region pipeline: downsample, merge superpixels, upsample and enforce connectivity."""

import math

import numpy as np
import PIL.Image

from imgquant.arrays import Array
from imgquant.color import LAB, OPAQUE, pack_rgba, unpack_rgba
from imgquant.segmentation.connected_components import KEEP_LARGEST, merge_small_components, upsample_labels
from imgquant.segmentation.measurements import measure_labels
from imgquant.segmentation.regions.blobs import detect_blobs
from imgquant.segmentation.regions.edge_cues import convert_to_lab_planes
from imgquant.segmentation.regions.merging import build_region_graph, compute_merge_tree, cut_merge_tree
from imgquant.segmentation.regions.superpixels import SUPERPIXEL_COUNT, compute_superpixels

WORKING_PIXEL_COUNT = 160_000  # The scales of the edge cues are tuned for images of about this size.


def find_regions(pixels: Array, region_count: int | str) -> Array:
    """Partition an image into 4-connected regions.

    Parameters
    ----------
    pixels : (height, width) ndarray of uint32
        Packed pixels, of which at least one is visible.
    region_count : int or "auto"
        The number of regions. There can be more if transparent pixels disconnect the image.

    Returns
    -------
    (height, width) ndarray of uint16
        Labels from 1 in raster order, and 0 for transparent pixels.
    """
    factor = max(round(math.sqrt(pixels.size / WORKING_PIXEL_COUNT)), 1)
    coarse_pixels = _downsample_pixels(pixels, factor)
    labels = _label_coarse_regions(coarse_pixels, region_count)
    spare_label = int(labels.max()) + 1
    if factor > 1:
        # A faint pixel can lie in a cell whose mean alpha rounds to 0, so those cells need a label too.
        coarse_labels = np.where(labels > 0, labels, np.uint16(spare_label))
        labels = upsample_labels(pixels, coarse_pixels, coarse_labels, factor)
    labels *= pixels > 0
    mean_colors = measure_labels(unpack_rgba(pixels)[..., :3], labels, spare_label).mean_colors
    merge_small_components(labels, LAB.to_vectors(mean_colors), KEEP_LARGEST, relabel=True)
    return labels


def _downsample_pixels(pixels: Array, factor: int) -> Array:
    """Average cells of `factor` x `factor` packed pixels. If no cell is visible, make all opaque."""
    if factor > 1:
        pixels = pack_rgba(np.asarray(PIL.Image.fromarray(unpack_rgba(pixels)).reduce(factor)))
    return pixels if pixels.any() else pixels | OPAQUE


def _label_coarse_regions(pixels: Array, region_count: int | str) -> Array:
    """Label an image of the working size by blob detection where that applies, and otherwise by merging."""
    superpixel_count = SUPERPIXEL_COUNT
    if region_count != "auto":
        superpixel_count = max(SUPERPIXEL_COUNT, 2 * int(region_count))
    elif pixels.all():
        blobs = detect_blobs(convert_to_lab_planes(pixels))
        if blobs is not None:
            return blobs
    superpixels = compute_superpixels(pixels, superpixel_count)
    merge_tree = compute_merge_tree(build_region_graph(pixels, superpixels))
    return cut_merge_tree(merge_tree, region_count)[superpixels]
