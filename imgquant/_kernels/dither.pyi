import numpy as np
from numpy.typing import NDArray

NEIGHBOR_COUNT: int
ERROR_ROWS: int
ERROR_MARGIN: int

def diffuse_errors(
    planes: NDArray[np.float32],
    nearest_indices: NDArray[np.int32],
    is_exact: NDArray[np.uint8],
    first_row: int,
    neighbor_vectors: NDArray[np.float32],
    neighbors: NDArray[np.uint8],
    error_limits: NDArray[np.float32],
    weights: NDArray[np.float32],
    errors: NDArray[np.float32],
    indices: NDArray[np.uint8],
) -> None: ...
def apply_thresholds(
    planes: NDArray[np.float32],
    nearest_indices: NDArray[np.int32],
    is_exact: NDArray[np.uint8],
    first_row: int,
    neighbor_vectors: NDArray[np.float32],
    neighbors: NDArray[np.uint8],
    pattern: NDArray[np.float32],
    strength: float,
    indices: NDArray[np.uint8],
) -> None: ...
