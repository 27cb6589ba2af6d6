"""The rate-distortion search for GIF, which runs inside the LZW encoder because it depends on the dictionary."""

import numpy as np

from imgquant.arrays import Array, select_branchless
from imgquant.codecs import lzw
from imgquant.core.effort import SearchEffort
from imgquant.reconstruction.rdo.distortion import DistortionModel


def optimize_for_lzw(
    distortion: DistortionModel,
    effort: SearchEffort,
    pixels: Array,
    indices: Array,
    bit_depth: int,
    temporal_weights: Array | None = None,
    canvas: Array | None = None,
    skip_index: int = lzw.NO_SKIP_INDEX,
) -> bytes:
    """Encode one GIF frame with the indices that minimize distortion plus bits, and store those in `indices`.

    Parameters
    ----------
    distortion : DistortionModel
        The palette and the weights.
    effort : SearchEffort
        Sets the limits of the dictionary search and the size of the strips.
    pixels : (h, w) uint32 array
        Packed source pixels.
    indices : (h, w) uint8 array
        The initial indices, normally the nearest. They are replaced by the indices that a decoder displays.
    bit_depth : int
        The bit depth of the color table.
    temporal_weights : (h, w) float32 array, optional
        The factor of each pixel's distortion. A pixel of weight 0 keeps its index.
    canvas : (h, w) uint8 array, optional
        The indices that are displayed before this frame is drawn.
    skip_index : int, optional
        The frame's transparent index, which leaves a pixel of `canvas` visible.

    Returns
    -------
    bytes
        The frame's image data, as `imgquant.codecs.lzw.encode_lzw` returns it.
    """

    def compute_strip_costs(rows: slice) -> lzw.StripCosts:
        strip_weights = None if temporal_weights is None else temporal_weights[rows]
        targets = distortion.compute_targets(pixels[rows], indices[rows], strip_weights)
        return lzw.StripCosts(
            planes=targets.planes,
            masks=targets.masks,
            constraints=targets.constraints,
            palette_vectors=distortion.palette_vectors,
            neighbors=distortion.neighbors,
            weights=distortion.kernel_weights,
        )

    coded_indices = np.empty(indices.shape, np.uint8)
    search = lzw.LossySearch(
        compute_strip_costs=compute_strip_costs,
        limits=lzw.SearchLimits(effort.lzw_neighbors, effort.lzw_max_backtracks, effort.lzw_pruning_margin),
        max_strip_pixels=_compute_strip_pixels(effort, temporal_weights),
        coded_indices=coded_indices,
    )
    data = lzw.encode_lzw(indices, bit_depth, lzw.DICTIONARY_CHECK_INTERVAL, canvas, skip_index, search)
    if canvas is None:
        indices[:] = coded_indices
    else:
        indices[:] = select_branchless(coded_indices == skip_index, canvas, coded_indices)
    return data


def _compute_strip_pixels(effort: SearchEffort, temporal_weights: Array | None) -> int:
    """Return the strip size that holds about `effort.chunk_pixels` pixels of nonzero weight."""
    strip_pixels = effort.chunk_pixels
    if temporal_weights is not None:
        searched_count = max(int(np.count_nonzero(temporal_weights)), 1)
        strip_pixels = strip_pixels * temporal_weights.size // searched_count
    return min(strip_pixels, lzw.MAX_STRIP_PIXELS)
