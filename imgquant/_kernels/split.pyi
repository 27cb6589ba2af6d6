import numpy as np
from numpy.typing import NDArray

def split_clusters(planes: NDArray[np.floating], weights: NDArray[np.floating], k: int) -> NDArray[np.float64]: ...
