import numpy as np
from numpy.typing import NDArray

SCORE_BLOCK_SIZE: int

def blur_plane(
    plane: NDArray[np.float32],
    weights: NDArray[np.float32],
    row_buffer: NDArray[np.float32],
    blurred: NDArray[np.float32],
) -> None: ...
def compute_derivatives(plane: NDArray[np.float32], derivatives: NDArray[np.float32]) -> None: ...
def compute_probabilities(
    planes: NDArray[np.float32],
    coefficients: NDArray[np.float32],
    component_classes: NDArray[np.uint16],
    scores: NDArray[np.float32],
    probabilities: NDArray[np.float32],
) -> None: ...
