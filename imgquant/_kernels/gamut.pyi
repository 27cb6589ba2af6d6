import numpy as np
from numpy.typing import NDArray

def clip_to_hull(
    facets: NDArray[np.float32], neutral_axis: NDArray[np.float32], planes: NDArray[np.float32]
) -> None: ...
