"""Deterministic sampling of pixel positions."""

import numpy as np

from imgquant.arrays import Array, Box

type Positions = tuple[Array, Array]  # Row and column indices.
type PixelIndex = slice | Box | Positions  # A slice selects rows.

GOLDEN_RATIO_CONJUGATE = 0.6180339887  # Its multiples modulo 1 form a low-discrepancy sequence.


def sample_positions(shape: tuple[int, ...], step: float) -> tuple[Array, Array]:
    """Return the rows and columns of one pixel in every `step` (at least 1), jittered to prevent aliasing."""
    step = max(step, 1)
    sample_indices = np.arange(max(int(shape[0] * shape[1] / step), 1))
    jitter = sample_indices * sample_indices * GOLDEN_RATIO_CONJUGATE % 1 * (step - 1)
    flat_indices = (sample_indices * step + jitter).astype(np.intp)
    return np.divmod(flat_indices, shape[1])


def sample_valid_positions(shape: tuple[int, ...], step: float, valid: Array | None) -> tuple[Array, Array]:
    """Return the positions of `sample_positions` at which the mask `valid` is true, or all if it is None."""
    rows, columns = sample_positions(shape, step)
    if valid is None:
        return rows, columns
    is_valid = valid[rows, columns]
    return rows[is_valid], columns[is_valid]
