"""Palette refinement: alternate between searching the indices and refitting the colors to them.

This is Lloyd's algorithm under the distortion model, with the search as its assignment step. The model couples
neighboring pixels, so the update step is a least-squares problem and not a mean. It moves the colors outward, to where
dithering needs them.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from imgquant._kernels import palette_gradient
from imgquant.arrays import Array
from imgquant.core.effort import DEFAULT_EFFORT, EffortPreset
from imgquant.core.image import MAX_COLORS
from imgquant.parallel import thread_map
from imgquant.reconstruction.rdo.deflate import search_chunk, split_into_chunks
from imgquant.reconstruction.rdo.distortion import VECTOR_SIZE, DistortionModel, SearchTargets

PATCH_HEIGHT = 4  # The sample consists of patches, because the residual depends on adjacent pixels.
PATCH_WIDTH = 64
MIN_PATCH_ROWS = 16  # A short image is subsampled by columns, so that the sample covers its whole height.
CONJUGATE_GRADIENT_STEPS = 2  # Further steps barely move the palette.
PRECONDITIONER_DAMPING = 4  # Unmasked pixels added to each entry's weight, which bounds the step of a rare entry.
MAX_STEP_LENGTH = 100  # A longer step means that the curvature is only rounding error.


class SearchedChunk(NamedTuple):
    """A rectangle of pixels, and the (h, w) indices that the search chose for it."""

    targets: SearchTargets
    indices: Array


def refine_palette(pixels: Array, distortion: DistortionModel, effort: EffortPreset) -> DistortionModel:
    """Refit the palette to the indices that the search chooses on a sample of the image.

    Parameters
    ----------
    pixels : (h, w) uint32 array
        The packed pixels of a still image.
    distortion : DistortionModel
        The model, with the initial palette.
    effort : EffortPreset
        Sets the number of iterations and the sample size, and whether a palette with a small error is refined.

    Returns
    -------
    DistortionModel
        The model for the refined palette, with the entries in the same order; `distortion` if nothing is refined.
    """
    iteration_count = effort.search.palette_refinements
    is_worthwhile = distortion.parameters.is_palette_coarse or effort.search.always_refines
    if iteration_count == 0 or not is_worthwhile:
        return distortion
    sample = sample_patches(pixels, effort.search.refinement_pixels)
    boxes = split_into_chunks(sample.shape, DEFAULT_EFFORT.search)
    chunks = [np.ascontiguousarray(sample[box]) for box in boxes]
    for _ in range(iteration_count):
        searched_chunks = thread_map(partial(_search_sample_chunk, distortion), chunks)
        distortion = refit_palette(distortion, searched_chunks)
    return distortion


def sample_patches(pixels: Array, max_pixels: int) -> Array:
    """Return a mosaic of evenly spaced patches of the (h, w) `pixels`, with at most about `max_pixels` pixels."""
    height, width = pixels.shape
    row_step = 1 + min(pixels.size // max_pixels, height // (PATCH_HEIGHT * MIN_PATCH_ROWS))
    rows = _select_runs(height, PATCH_HEIGHT, row_step)
    column_step = 1 + len(rows) * width // max_pixels
    columns = _select_runs(width, PATCH_WIDTH, column_step)
    return pixels[np.ix_(rows, columns)]


def _select_runs(count: int, run_length: int, step: int) -> Array:
    """Divide ``range(count)`` into runs of `run_length`, and return the elements of every `step`-th run."""
    positions = np.arange(count)
    return positions[positions // run_length % step == 0]


def _search_sample_chunk(distortion: DistortionModel, pixels: Array) -> SearchedChunk:
    """Run the deflate search at the default effort, starting from the nearest entries."""
    nearest_indices = np.empty(pixels.shape, np.uint8)
    distortion.matcher.map_pixels(pixels, nearest_indices)
    targets = distortion.compute_targets(pixels, nearest_indices)
    indices = search_chunk(distortion, targets, nearest_indices, DEFAULT_EFFORT.search.deflate_lanes)
    return SearchedChunk(targets, indices)


def refit_palette(distortion: DistortionModel, chunks: Sequence[SearchedChunk]) -> DistortionModel:
    """Return the model whose colors minimize the distortion of `chunks`, with their indices held constant."""
    objective = _PaletteObjective(distortion, chunks)
    preconditioner = _compute_preconditioner(distortion, chunks)
    vectors = _minimize_by_conjugate_gradients(objective, distortion.palette_vectors, preconditioner)
    return distortion.replace_colors(_round_to_colors(distortion, vectors))


class _PaletteObjective:
    """The quadratic terms of the distortion, as a function of the (256, 4) palette vectors."""

    def __init__(self, distortion: DistortionModel, chunks: Sequence[SearchedChunk]) -> None:
        self._weights = distortion.kernel_weights
        self._chunks = chunks
        shapes = [chunk.indices.shape for chunk in chunks]
        self._residuals = [np.zeros((height + 2, width + 2, VECTOR_SIZE), np.float32) for height, width in shapes]

    def compute_gradient(self, vectors: Array) -> Array:
        """Return the gradient at `vectors`."""
        return self._sum_gradients(vectors, target_scale=1)

    def compute_hessian_product(self, direction: Array) -> Array:
        """Return the Hessian times `direction`, which is the gradient there if every target is zero."""
        return self._sum_gradients(direction, target_scale=0)

    def _sum_gradients(self, vectors: Array, target_scale: float) -> Array:
        def compute_chunk_gradient(chunk_index: int) -> Array:
            targets, indices = self._chunks[chunk_index]
            residuals = self._residuals[chunk_index]
            gradient = np.zeros_like(vectors)
            palette_gradient.accumulate_gradient(
                targets.planes, target_scale, targets.masks, indices, vectors, self._weights, residuals, gradient
            )
            return gradient

        return np.sum(thread_map(compute_chunk_gradient, range(len(self._chunks))), axis=0)


def _compute_preconditioner(distortion: DistortionModel, chunks: Sequence[SearchedChunk]) -> Array:
    """Return a (256, 4) estimate of the Hessian's inverse diagonal, with 0 for coordinates that must not move."""
    matcher = distortion.matcher
    color_count = len(matcher.colors)
    preconditioner = np.zeros((MAX_COLORS, VECTOR_SIZE), np.float32)
    preconditioner[:color_count, : matcher.dimensions] = ~distortion.is_entry_fixed[:, None]
    preconditioner[np.flatnonzero(~matcher.is_translucent), 3] = 0  # An opaque entry keeps its alpha.

    entry_weights = np.zeros(MAX_COLORS)
    for targets, indices in chunks:  # Every second row is enough for an estimate.
        entry_weights += np.bincount(indices[::2].ravel(), targets.masks[1, ::2].ravel(), MAX_COLORS)
    diagonal = entry_weights + PRECONDITIONER_DAMPING / distortion.parameters.rate_weight
    return preconditioner / diagonal.astype(np.float32)[:, None]


def _minimize_by_conjugate_gradients(
    objective: _PaletteObjective, initial_vectors: Array, preconditioner: Array
) -> Array:
    """Return the palette vectors after `CONJUGATE_GRADIENT_STEPS` preconditioned steps."""
    vectors = initial_vectors.copy()
    gradient = objective.compute_gradient(vectors)
    direction = np.zeros_like(vectors)
    previous_squared_norm = 1.0
    for _ in range(CONJUGATE_GRADIENT_STEPS):
        squared_norm = float((gradient * gradient * preconditioner).sum())
        if squared_norm == 0:
            break
        direction = direction * (squared_norm / previous_squared_norm) - gradient * preconditioner
        hessian_product = objective.compute_hessian_product(direction)
        curvature = float((direction * hessian_product).sum())
        if curvature < squared_norm / MAX_STEP_LENGTH:
            break
        step_length = squared_norm / curvature
        vectors += step_length * direction
        gradient += step_length * hessian_product
        previous_squared_norm = squared_norm
    return vectors


def _round_to_colors(distortion: DistortionModel, vectors: Array) -> Array:
    """Return packed colors for `vectors`. Fixed entries are unchanged, and each entry stays opaque or translucent."""
    matcher = distortion.matcher
    colors = matcher.space.to_pixels(vectors[: len(matcher.colors), : matcher.dimensions])
    alphas = np.where(matcher.is_translucent, np.clip(colors >> 24, 1, 254), 255).astype(np.uint32)
    colors = (alphas << 24) | (colors & 0xFFFFFF)
    return np.where(distortion.is_entry_fixed, matcher.colors, colors)
