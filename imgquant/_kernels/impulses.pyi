import numpy as np
from numpy.typing import NDArray

def clamp_impulses(
    planes: NDArray[np.float32], min_excess: float, spread_weight: float, result: NDArray[np.float32]
) -> None: ...
