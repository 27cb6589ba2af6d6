import numpy as np
from numpy.typing import NDArray

def map_pixels(
    pixels: NDArray[np.uint32],
    srgb_to_linear: NDArray[np.float32],
    parameters: NDArray[np.float32],
    colors: NDArray[np.uint32],
    vectors: NDArray[np.float32],
    indices: NDArray[np.uint8] | NDArray[np.uint16] | NDArray[np.int32],
) -> None: ...
def find_neighbors(colors: NDArray[np.uint32], vectors: NDArray[np.float32], neighbors: NDArray[np.uint8]) -> None: ...
