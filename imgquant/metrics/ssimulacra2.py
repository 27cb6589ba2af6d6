"""SSIMULACRA2, the perceptual score behind the `quality` option.

At each of up to six scales and in each XYB channel there are three error maps: SSIM error, artifacts and
detail loss. The score is a function of a weighted sum of their 1-norms and 4-norms.

Scores equal those of libjxl where both sides have at least 113 pixels. Below that, libjxl drops the coarse scales,
which shifts its weights from luma to chroma, and its zero padding hides errors. Such an image is therefore compared at
all six scales, with mirrored borders.

References
----------
Sneyers, "SSIMULACRA 2: Structural SIMilarity Unveiling Local And Compression Related Artifacts", 2023.
"""

from functools import cache

import numpy as np

from imgquant._kernels import ssimulacra as kernel
from imgquant.arrays import Array
from imgquant.color import OPAQUE, SRGB_TO_LINEAR, XYB
from imgquant.metrics.tile_sampling import sample_fine_tiles
from imgquant.parallel import thread_map
from imgquant.tiling import split_range

BACKGROUND_LEVELS = (26, 230)  # An image with alpha gets the lower of its scores over these grays.
ESTIMATE_MARGIN = 2.0  # Compute the full score if its estimate is this close to a threshold.

MAX_SCALES = 6
MIN_PUBLISHED_SIDE = 113  # The shortest side for which libjxl has all six scales.
CHANNEL_COUNT = 3
NORM_COUNT = 6  # The 1-norms of the three error maps, then their 4-norms.
CHANNEL_AXES = (1, 0, 2)  # The axes of `XYB` that hold the channels X, Y and B.
CHANNEL_BLACK_VALUES = (0.42, 0.01, 0.55)  # SSIMULACRA2 offsets each channel to make it positive.

TILE_HEIGHT = 64
SAMPLED_TILE_HEIGHT = 16  # Many small tiles make a better sample than a few large ones.
MIN_SAMPLED_PIXELS = 150_000  # In a smaller image, sampling saves no time.
ROWS_PER_TASK = 2048  # The total height of the tiles in one task: enough work to repay starting a thread.
_NO_TILE_WEIGHTS = np.empty(0)

# The published weights, by index into a flattened (channel, scale, norm) array. Those under 0.01 are omitted.
_SIGNIFICANT_WEIGHTS = frozendict(
    {
        # X
        9: 1.10417,
        15: 1.84225,
        16: 11.4412,
        21: 1.87876,
        22: 10.9491,
        25: 0.967794,
        28: 0.998177,
        # Y
        39: 7.46689,
        41: 17.4458,
        45: 6.68368,
        47: 1.02789,
        48: 225.205,
        51: 19.2132,
        54: 176.393,
        57: 24.433,
        58: 0.285208,
        63: 34.7791,
        64: 44.8356,
        # B
        93: 8.82698,
        94: 23.1924,
        96: 95.108,
        97: 0.986398,
        98: 0.983438,
        100: 171.267,
        101: 0.980786,
    }
)
WEIGHTS = np.zeros(CHANNEL_COUNT * MAX_SCALES * NORM_COUNT)
WEIGHTS[list(_SIGNIFICANT_WEIGHTS)] = list(_SIGNIFICANT_WEIGHTS.values())
_WEIGHTS_BY_SCALE = np.ascontiguousarray(WEIGHTS.reshape(CHANNEL_COUNT, MAX_SCALES, NORM_COUNT).swapaxes(0, 1))


def compute_ssimulacra2(original: Array, result: Array) -> float:
    """Compute the SSIMULACRA2 score of a result.

    Parameters
    ----------
    original, result : ndarray of shape (h, w), uint32
        Packed pixels.

    Returns
    -------
    float
        100 for equal images, and below 0 for very poor results.
    """
    return _compute_score(original, result, sampled=False)


def estimate_ssimulacra2(original: Array, result: Array) -> float:
    """Estimate the SSIMULACRA2 score from a deterministic sample of tiles at the two finest scales.

    The other scales are compared in full, so that local damage is not missed.

    Parameters
    ----------
    original, result : ndarray of shape (h, w), uint32
        Packed pixels.

    Returns
    -------
    float
        Nearly always within `ESTIMATE_MARGIN` of `compute_ssimulacra2`, and equal to it for an image
        of fewer than `MIN_SAMPLED_PIXELS`.
    """
    return _compute_score(original, result, sampled=original.size >= MIN_SAMPLED_PIXELS)


def select_background_levels(original: Array, result: Array) -> tuple[int, ...]:
    """Return the gray levels over which to compare two images; one suffices if both are opaque."""
    if min(original.min(), result.min()) >= OPAQUE:
        return BACKGROUND_LEVELS[:1]
    return BACKGROUND_LEVELS


def _convert_error_to_score(weighted_error: float) -> float:
    """Apply the published calibration to subjective scores."""
    error = 0.956238 * weighted_error
    error = 2.326766 * error - 0.02088452 * error**2 + 6.248497e-5 * error**3
    return float(100 - 10 * error**0.627634)


@cache
def _build_transforms() -> Array:
    """Return two flattened 3x4 affine matrices: from linear RGB to the cones, and from their responses to X, Y, B."""
    opsin_from_rgb, xyb_from_opsin = XYB.kernel_parameters[:24].reshape(2, CHANNEL_COUNT, 4)
    xyb_from_opsin = xyb_from_opsin.take(CHANNEL_AXES, axis=0)
    xyb_from_opsin[:, 3] += CHANNEL_BLACK_VALUES - XYB.black.take(CHANNEL_AXES)
    return np.concatenate([opsin_from_rgb, xyb_from_opsin], axis=None)


def _compute_score(original: Array, result: Array, *, sampled: bool) -> float:
    """Return the score over the worse background, from all tiles or from a sample of them."""
    is_mirrored = min(original.shape) < MIN_PUBLISHED_SIDE
    if is_mirrored and original.shape[0] > original.shape[1]:
        original, result = original.T, result.T  # The score is the same, and long rows vectorize.
    original = np.ascontiguousarray(original)
    result = np.ascontiguousarray(result)
    transforms = _build_transforms()
    tile_height = SAMPLED_TILE_HEIGHT if sampled else TILE_HEIGHT
    tile_shape = (tile_height, kernel.TILE_WIDTH)
    tile_weights = sample_fine_tiles(original, result, tile_shape) if sampled else _NO_TILE_WEIGHTS

    def compute_weighted_error(background_level: int) -> float:
        comparison = kernel.TiledComparison(
            original,
            result,
            SRGB_TO_LINEAR,
            transforms,
            _WEIGHTS_BY_SCALE,
            background_level,
            is_mirrored,
            tile_height,
            tile_weights,
        )
        _process_all_tiles(comparison, ROWS_PER_TASK // tile_height)
        return comparison.compute_weighted_error()

    return _convert_error_to_score(max(map(compute_weighted_error, select_background_levels(original, result))))


def _process_all_tiles(comparison: kernel.TiledComparison, tiles_per_task: int) -> None:
    """Process each large scale on threads, and then all the small scales in one call."""
    start = 0
    for tiles in comparison.tile_ranges:
        if len(tiles) <= tiles_per_task:
            break
        thread_map(comparison.process_tiles, [tiles[chunk] for chunk in split_range(len(tiles), tiles_per_task)])
        start = tiles.stop
    comparison.process_tiles(range(start, comparison.tile_count))
