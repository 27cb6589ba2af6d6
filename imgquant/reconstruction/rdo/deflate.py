"""The rate-distortion search for formats whose indices are compressed by LZ77: PNG and WebP.

This module divides an image into chunks and builds the tables of ``_kernels/deflate_search.pyx``, which describes the
algorithm. The search only chooses indices. The encoder finds the matches again.
"""

from collections.abc import Sequence

import numpy as np

from imgquant._kernels import deflate_search
from imgquant.arrays import Array, Box
from imgquant.core.effort import SearchEffort
from imgquant.core.image import MAX_COLORS
from imgquant.parallel import thread_map
from imgquant.reconstruction.rdo.distortion import LOCKED, DistortionModel, SearchTargets
from imgquant.tiling import split_range

# The rate model, fitted by `python -m benchmarks.tune_search`.
LITERAL_BITS = 0.95  # Added to the information content of the literal's index.
MATCH_BITS = 10.7  # Added to log2 of the match's distance.
MATCH_PIXEL_BITS = 0.45  # For each pixel that a match covers.
ROW_DISTANCE_DISCOUNT_BITS = 1.0  # Distances of about one row are frequent, so their Huffman code is short.
HASH_CELL_SIZE = 1.3  # The quantization step of the mean colors that are hashed, in units of sqrt(rate_weight).

MIN_ERROR_SCALE = 1e-4  # The lower bound of sqrt(rate_weight) in that step, which keeps cell numbers within int32.
FREQUENCY_ROW_STEP = 3  # Index frequencies are estimated from every third row,
FREQUENCY_PSEUDOCOUNT = 0.5  # with additive smoothing.

# The (rows up, columns left) offsets that are candidate matches at every pixel, the most useful first. They occupy
# at most half of the lanes.
LOCAL_MATCH_OFFSETS = np.array(
    [
        *((0, 1), (1, 0), (0, 2), (1, 1), (1, -1), (2, 0), (1, 2), (1, -2)),
        *((2, 1), (2, -1), (2, 2), (2, -2), (1, 3), (1, -3), (3, 0), (4, 0)),
    ]
)

MAX_CHUNK_WIDTH = 30_000  # In a wider chunk, the row above is outside deflate's window of 32,768 bytes.
# The first rows of a chunk have nothing to match, so the chunks of a wide image grow to this height,
MIN_CHUNK_ROWS = 128
MAX_CHUNK_PIXELS = 2_000_000  # as long as they stay within this size.


def optimize_for_deflate(
    distortion: DistortionModel,
    effort: SearchEffort,
    pixels: Array,
    indices: Array,
    temporal_weights: Array | None = None,
) -> None:
    """Replace `indices`, in place, by those that minimize distortion plus the estimated deflate bits.

    Parameters
    ----------
    distortion : DistortionModel
        The palette and the weights.
    effort : SearchEffort
        Sets the number of lanes and the size of the chunks, which are searched independently on threads.
    pixels : (h, w) uint32 array
        Packed source pixels.
    indices : (h, w) uint8 array
        The initial indices, normally the nearest.
    temporal_weights : (h, w) float32 array, optional
        The factor of each pixel's distortion. A pixel of weight 0 keeps its index.
    """

    def optimize_chunk(box: Box) -> None:
        chunk_weights = None if temporal_weights is None else temporal_weights[box]
        targets = distortion.compute_targets(pixels[box], indices[box], chunk_weights)
        indices[box] = search_chunk(distortion, targets, indices[box], effort.deflate_lanes)

    thread_map(optimize_chunk, split_into_chunks(pixels.shape, effort))


def split_into_chunks(shape: Sequence[int], effort: SearchEffort) -> list[Box]:
    """Divide a (height, width) image into the rectangles that are searched independently."""
    height, width = shape
    column_ranges = split_range(width, MAX_CHUNK_WIDTH)
    chunk_width = column_ranges[0].stop
    min_rows = min(MIN_CHUNK_ROWS, MAX_CHUNK_PIXELS // chunk_width)
    row_ranges = split_range(height, max(effort.chunk_pixels // chunk_width, min_rows))
    return [(rows, columns) for rows in row_ranges for columns in column_ranges]


def search_chunk(distortion: DistortionModel, targets: SearchTargets, initial_indices: Array, lane_count: int) -> Array:
    """Return the optimized (h, w) indices of one chunk, following `lane_count` (16 or 64) matches at a time."""
    indices = initial_indices.copy()
    height, width = indices.shape
    literal_bits = _estimate_literal_bits(indices, targets.constraints)
    bit_costs = {
        "match": MATCH_BITS,
        "match_pixel": MATCH_PIXEL_BITS,
        "row_distance_discount": ROW_DISTANCE_DISCOUNT_BITS,
    }
    error_scale = max(distortion.parameters.rate_weight**0.5, MIN_ERROR_SCALE)
    float_count, integer_count = deflate_search.get_scratch_sizes(height, width, lane_count)
    deflate_search.search_indices(
        planes=targets.planes,
        masks=targets.masks,
        constraints=targets.constraints,
        neighbor_codes=_build_neighbor_codes(distortion),
        neighbor_vectors=_build_neighbor_vectors(distortion, literal_bits),
        local_distances=_compute_local_distances(width, lane_count),
        weights=distortion.kernel_weights,
        bit_costs=bit_costs,
        hash_cell_size=HASH_CELL_SIZE * error_scale,
        alpha_unit=distortion.matcher.space.alpha_scale / 255,
        lane_count=lane_count,
        float_scratch=np.zeros(float_count, np.float32),
        integer_scratch=np.empty(integer_count, np.int32),
        indices=indices,
    )
    return indices


def _estimate_literal_bits(indices: Array, constraints: Array) -> Array:
    """Return the (256,) cost of each index as a literal, from its frequency among the pixels that are not locked."""
    is_unlocked = constraints[::FREQUENCY_ROW_STEP] != LOCKED
    sample = indices[::FREQUENCY_ROW_STEP][is_unlocked]
    counts = np.bincount(sample, minlength=MAX_COLORS) + FREQUENCY_PSEUDOCOUNT
    # Rounding hides differences between implementations of log2.
    return LITERAL_BITS + np.round(np.log2(counts.sum() / counts), 2)


def _build_neighbor_codes(distortion: DistortionModel) -> Array:
    """Return (256, 3, 16) int32: the index, the fixed-point color and the alpha of each entry's neighbors."""
    neighbors = distortion.neighbors
    colors = distortion.matcher.colors
    alphas = np.zeros(MAX_COLORS, np.int32)
    alphas[: len(colors)] = colors >> 24
    fixed_point_colors = _pack_fixed_point(distortion.palette_vectors)
    return np.stack([neighbors, fixed_point_colors.take(neighbors), alphas.take(neighbors)], axis=1)


def _pack_fixed_point(vectors: Array) -> Array:
    """Pack three coordinates, each within 0.5 of 0, into signed fields of 11, 11 and 10 bits of one int32."""
    first, second, third = np.rint(vectors.T[:3] * [[1 << 11], [1 << 11], [1 << 10]]).astype(np.int32)
    return (first << 21) | ((second & 0x7FF) << 10) | (third & 0x3FF)


def _build_neighbor_vectors(distortion: DistortionModel, literal_bits: Array) -> Array:
    """Return (256, 5, 16) float32: the four coordinates and the literal cost of each entry's neighbors."""
    table = np.vstack([distortion.palette_vectors.T, literal_bits], dtype=np.float32)
    return np.ascontiguousarray(table.take(distortion.neighbors, axis=1).transpose(1, 0, 2))


def _compute_local_distances(width: int, lane_count: int) -> Array:
    """Return `LOCAL_MATCH_OFFSETS` as distances in bytes."""
    row_length = width + 1  # A filter byte precedes each row.
    distances = LOCAL_MATCH_OFFSETS[: lane_count // 2] @ (row_length, 1)
    return np.maximum(distances, 1).astype(np.int32)
