import numpy as np
from numpy.typing import NDArray

def trace_rings(
    components: NDArray[np.int32], is_visited: NDArray[np.uint8], vertices: NDArray[np.int32], rings: NDArray[np.intp]
) -> tuple[int, int]: ...
