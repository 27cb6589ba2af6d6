import numpy as np
from numpy.typing import NDArray

def draw_samples(
    weights: NDArray[np.floating],
    squared_distances: NDArray[np.floating],
    labels: NDArray[np.int32],
    k: int,
    count: int,
    first_term: int,
) -> NDArray[np.intp]: ...
def merge_centroids(
    centroids: NDArray[np.floating], weights: NDArray[np.floating], k: int, fixed_count: int
) -> NDArray[np.float64]: ...
