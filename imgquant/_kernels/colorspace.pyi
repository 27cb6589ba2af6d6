import numpy as np
from numpy.typing import NDArray

def convert_pixels(
    pixels: NDArray[np.uint32],
    srgb_to_linear: NDArray[np.float32],
    parameters: NDArray[np.float32],
    planes: NDArray[np.float32],
) -> None: ...
def convert_linear_rgb(parameters: NDArray[np.float32], planes: NDArray[np.float32]) -> None: ...
def convert_vectors(
    vectors: NDArray[np.float64], parameters: NDArray[np.float64], pixels: NDArray[np.uint32]
) -> None: ...
