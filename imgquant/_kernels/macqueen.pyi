import numpy as np
from numpy.typing import NDArray

def run_pass(
    points: NDArray[np.float64],
    skip_assigned: bool,
    centroids: NDArray[np.float64],
    cluster_sizes: NDArray[np.float64],
    labels: NDArray[np.int32],
    squared_distances: NDArray[np.float64],
) -> int: ...
