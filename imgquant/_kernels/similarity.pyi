import numpy as np
from numpy.typing import NDArray

def sum_squared_error(original: NDArray[np.uint32], result: NDArray[np.uint32]) -> float: ...
def sum_tile_errors(
    original: NDArray[np.uint32], result: NDArray[np.uint32], tile_width: int
) -> NDArray[np.float64]: ...
