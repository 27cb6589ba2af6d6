from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

def get_scratch_sizes(height: int, width: int, lane_count: int) -> tuple[int, int]: ...
def search_indices(
    planes: NDArray[np.float32],
    masks: NDArray[np.float32],
    constraints: NDArray[np.uint8],
    neighbor_codes: NDArray[np.int32],
    neighbor_vectors: NDArray[np.float32],
    local_distances: NDArray[np.int32],
    weights: Mapping[str, float],
    bit_costs: Mapping[str, float],
    hash_cell_size: float,
    alpha_unit: float,
    lane_count: int,
    float_scratch: NDArray[np.float32],
    integer_scratch: NDArray[np.int32],
    indices: NDArray[np.uint8],
) -> None: ...
