from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

ROW_BUFFER_PADDING: int

def compute_masks(
    planes: NDArray[np.float32],
    residual_curve: Mapping[str, float],
    pixel_curve: Mapping[str, float],
    moment_scratch: NDArray[np.float32],
    row_buffer: NDArray[np.float32],
    masks: NDArray[np.float32],
) -> None: ...
