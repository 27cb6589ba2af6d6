from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

def accumulate_gradient(
    planes: NDArray[np.float32],
    target_scale: float,
    masks: NDArray[np.float32],
    indices: NDArray[np.uint8],
    palette_vectors: NDArray[np.float32],
    weights: Mapping[str, float],
    residuals: NDArray[np.float32],
    gradient: NDArray[np.float32],
) -> None: ...
