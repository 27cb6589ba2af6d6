import numpy as np
from numpy.typing import NDArray

def fill_holes(strides: NDArray[np.intp], queue: NDArray[np.intp], labels: NDArray[np.int8 | np.int32]) -> None: ...
def label_basins(
    height: NDArray[np.float32],
    offsets: NDArray[np.intp],
    inverse_lengths: NDArray[np.float32],
    basins: NDArray[np.int32],
) -> int: ...
def merge_pairs(pairs: NDArray[np.int32], parents: NDArray[np.int32]) -> None: ...
def accumulate_statistics(
    labels: NDArray[np.int32],
    height: NDArray[np.float32],
    strides: NDArray[np.intp],
    spacing: NDArray[np.float64],
    position: NDArray[np.float64],
    sums: NDArray[np.float64],
    moments: NDArray[np.float64],
) -> None: ...
