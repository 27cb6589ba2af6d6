"""The CIEDE2000 color difference, computed by scikit-image one tile at a time to bound memory."""

import numpy as np
lazy from skimage.color import deltaE_ciede2000

from imgquant.arrays import STRIP_PIXELS, Array, Box
from imgquant.color import LAB, composite_over
from imgquant.parallel import thread_map
from imgquant.tiling import split_tiles


def compute_delta_e(original: Array, result: Array, background_level: int) -> Array:
    """Compute the CIEDE2000 difference of each pixel.

    Parameters
    ----------
    original, result : ndarray of shape (h, w), uint32
        Packed pixels.
    background_level : int
        The 8-bit gray level over which both images are composited.

    Returns
    -------
    ndarray of shape (h, w), float32
        ΔE2000.
    """
    background_rgb = (background_level, background_level, background_level)
    differences = np.zeros(original.shape, np.float32)

    def process_tile(tile: Box) -> None:
        original_tile = composite_over(original[tile], background_rgb)
        result_tile = composite_over(result[tile], background_rgb)
        changed = original_tile != result_tile
        changed_count = np.count_nonzero(changed)
        if changed_count:
            original_lab = _convert_to_lab(original_tile[changed])
            result_lab = _convert_to_lab(result_tile[changed])
            differences[tile][changed] = deltaE_ciede2000(original_lab, result_lab, channel_axis=0)[:changed_count]

    thread_map(process_tile, split_tiles(original.shape, STRIP_PIXELS))
    return differences


def _convert_to_lab(pixels: Array) -> Array:
    """Convert packed pixels to (3, padded_count) conventional CIELAB coordinates."""
    return LAB.to_planes(pixels, 3) - LAB.black[:, None]
