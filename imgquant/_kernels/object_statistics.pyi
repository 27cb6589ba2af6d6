import numpy as np
from numpy.typing import NDArray

COUNT: int
SUM: int
SHIFT: int
SHIFTED_SUM: int
SHIFTED_SQUARE_SUM: int
MAXIMUM: int
FIELD_COUNT: int

def accumulate_intensities(
    values: NDArray[np.uint8 | np.uint16 | np.float64], labels: NDArray[np.int32], statistics: NDArray[np.float64]
) -> None: ...
def measure_hulls(
    points: NDArray[np.int64],
    point_counts: NDArray[np.intp],
    pixel_axes: NDArray[np.float64],
    hull: NDArray[np.int64],
    results: NDArray[np.float64],
) -> None: ...
