import numpy as np
from numpy.typing import NDArray

def mark_extrema(response: NDArray[np.float32], threshold: float, is_extremum: NDArray[np.uint8]) -> None: ...
def measure_contrasts(
    image: NDArray[np.float32],
    centers: NDArray[np.intp],
    signs: NDArray[np.float32],
    rings: NDArray[np.intp],
    contrasts: NDArray[np.float32],
) -> None: ...
