import numpy as np
from numpy.typing import NDArray

def assign_labels(
    points: NDArray[np.floating],
    centroids: NDArray[np.floating],
    start_block: int,
    stop_block: int,
    labels: NDArray[np.int32],
    squared_distances: NDArray[np.floating],
) -> None: ...
def compute_distance_matrix(
    rows: NDArray[np.floating], planes: NDArray[np.floating], distances: NDArray[np.floating]
) -> None: ...
