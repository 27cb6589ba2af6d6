"""Validation of the arrays that users pass to `kmeans`."""

import numpy as np
lazy from numpy.typing import ArrayLike

from imgquant.arrays import Array
from imgquant.errors import InputError

MAX_MAGNITUDE = 1e100  # Weighted sums of squares must not overflow float64.
# If the largest magnitude is outside this range, squared distances could underflow or overflow float32.
MIN_FLOAT32_MAGNITUDE = 1e-9
MAX_FLOAT32_MAGNITUDE = 1e9
REAL_DTYPE_KINDS = "fiubO"  # Float, integer, unsigned, bool, and objects that may convert to float.


def validate_points(name: str, values: ArrayLike) -> Array:
    """Convert an array-like to a matrix of finite floats.

    Parameters
    ----------
    name : str
        The parameter's name, for error messages.
    values : array-like of shape (n, d) or (n,)
        Real numbers. A one-dimensional array becomes one column.

    Returns
    -------
    ndarray of shape (n, d)
        float32 if `values` is float32 and its squares are representable, and otherwise float64.

    Raises
    ------
    InputError
        If `values` is masked, not real, empty, of another shape, not finite or too large.
    """
    if np.any(getattr(values, "mask", False)):
        raise InputError(f"{name} has masked values; remove their rows, for example with numpy.ma.compress_rows")
    rows = _convert_to_float(name, values)
    if rows.ndim == 1:
        rows = rows[:, None]
    if rows.ndim != 2 or rows.size == 0:
        raise InputError(f"{name}.shape={rows.shape} must be (n, d), with n and d of at least 1")

    max_magnitude = max(float(rows.max()), -float(rows.min()))
    if not max_magnitude < MAX_MAGNITUDE:  # Also true for NaN.
        is_valid = np.abs(rows.astype(np.float64)) < MAX_MAGNITUDE
        row, column = np.argwhere(~is_valid)[0]
        raise InputError(f"{name}[{row}, {column}]={rows[row, column]} must be finite, with a magnitude below 1e100")
    if MIN_FLOAT32_MAGNITUDE < max_magnitude < MAX_FLOAT32_MAGNITUDE:
        return rows
    return rows.astype(np.float64, copy=False)


def validate_weights(weights: ArrayLike, point_count: int) -> Array:
    """Return `weights` as (point_count,) non-negative floats that are not all zero, or raise `InputError`."""
    column = validate_points("weights", weights)
    if column.shape != (point_count, 1):
        raise InputError(f"weights.shape={np.shape(weights)} must be ({point_count},), one weight for each point")
    if column.min() < 0:
        index = column.argmin()
        raise InputError(f"weights[{index}]={column[index, 0]} must not be negative")
    if not column.any():
        raise InputError("weights are all 0; at least one must be positive")
    return column[:, 0]


def _convert_to_float(name: str, values: ArrayLike) -> Array:
    """Return `values` as a float32 array if it is one, and otherwise as float64."""
    try:
        array = np.asarray(values)
        if array.dtype == np.float32:
            return array
        if array.dtype.kind in REAL_DTYPE_KINDS:
            return array.astype(np.float64, copy=False)
    except TypeError, ValueError:
        pass  # Ragged rows, or objects that are not numbers.
    raise InputError(f"{name} must be an array of real numbers, of shape (n, d)")
