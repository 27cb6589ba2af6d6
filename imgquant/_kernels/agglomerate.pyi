import numpy as np
from numpy.typing import NDArray

COLOR_BIN_COUNT: int
TEXTURE_BIN_COUNT: int

def merge_regions(
    cue_weights: NDArray[np.float64],
    image_area: float,
    regions: NDArray[np.float32],
    edges: NDArray[np.int32],
    boundaries: NDArray[np.float32],
    edge_costs: NDArray[np.float64],
    neighbor_edges: NDArray[np.int32],
    merges: NDArray[np.int32],
    merge_costs: NDArray[np.float64],
) -> int: ...
