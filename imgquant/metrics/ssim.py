"""The structural similarity index, with scikit-image's defaults, computed one tile at a time to bound memory.

References
----------
Wang, Bovik, Sheikh and Simoncelli, "Image quality assessment: from error visibility to structural similarity", 2004.
"""

import numpy as np
lazy from scipy import ndimage

from imgquant.arrays import STRIP_PIXELS, Array, Box
from imgquant.color import composite_over, unpack_rgba
from imgquant.parallel import thread_map
from imgquant.tiling import split_tiles

WINDOW_SIZE = 7
BESSEL_CORRECTION = WINDOW_SIZE**2 / (WINDOW_SIZE**2 - 1)  # Gives the sample covariance of a window.
LUMINANCE_OFFSET = (0.01 * 255) ** 2  # The paper's C1.
CONTRAST_OFFSET = (0.03 * 255) ** 2  # The paper's C2.


def compute_ssim(original: Array, result: Array, background_level: int) -> float:
    """Compute the mean SSIM of two images.

    Parameters
    ----------
    original, result : ndarray of shape (h, w), uint32
        Packed pixels. An image smaller than the 7x7 window is padded by repeating its edge.
    background_level : int
        The 8-bit gray level over which both images are composited.

    Returns
    -------
    float
        The mean over all windows and over red, green and blue; 1 for equal images.
    """
    # Tiles partition the positions of the windows' top left corners.
    row_count, column_count = (max(size - WINDOW_SIZE + 1, 1) for size in original.shape)

    def sum_tile_ssim(tile: Box) -> float:
        original_levels = _extract_tile_levels(original, tile, background_level)
        result_levels = _extract_tile_levels(result, tile, background_level)
        window_count = original[tile].size
        return _compute_mean_ssim(original_levels, result_levels) * window_count

    tile_sums = thread_map(sum_tile_ssim, split_tiles((row_count, column_count), STRIP_PIXELS))
    return sum(tile_sums) / (row_count * column_count)


def _extract_tile_levels(pixels: Array, tile: Box, background_level: int) -> Array:
    """Return the (h, w, 3) float32 levels that are covered by the windows whose corners lie in `tile`."""
    rows, columns = (slice(corners.start, corners.stop + WINDOW_SIZE - 1) for corners in tile)
    opaque_pixels = composite_over(pixels[rows, columns], (background_level, background_level, background_level))
    rgb = unpack_rgba(opaque_pixels)[..., :3]
    missing_rows, missing_columns = (max(WINDOW_SIZE - size, 0) for size in pixels.shape)
    return np.pad(rgb, [(0, missing_rows), (0, missing_columns), (0, 0)], "edge").astype(np.float32)


def _compute_window_means(values: Array) -> Array:
    """Return the mean of each window that lies entirely inside (h, w, 3) `values`."""
    margin = WINDOW_SIZE // 2
    return ndimage.uniform_filter(values, WINDOW_SIZE, axes=(0, 1))[margin:-margin, margin:-margin]


def _compute_mean_ssim(original: Array, result: Array) -> float:
    """Return the mean SSIM of (h, w, 3) float32 levels."""
    original_mean = _compute_window_means(original)
    result_mean = _compute_window_means(result)
    original_variance = BESSEL_CORRECTION * (_compute_window_means(original * original) - original_mean * original_mean)
    result_variance = BESSEL_CORRECTION * (_compute_window_means(result * result) - result_mean * result_mean)
    covariance = BESSEL_CORRECTION * (_compute_window_means(original * result) - original_mean * result_mean)

    luminance_numerator = 2 * original_mean * result_mean + LUMINANCE_OFFSET
    luminance_denominator = original_mean**2 + result_mean**2 + LUMINANCE_OFFSET
    contrast_numerator = 2 * covariance + CONTRAST_OFFSET
    contrast_denominator = original_variance + result_variance + CONTRAST_OFFSET
    ssim_map = (luminance_numerator * contrast_numerator) / (luminance_denominator * contrast_denominator)
    channel_means = ssim_map.mean(axis=(0, 1), dtype=np.float64).astype(np.float32)
    return float(channel_means.mean())
