import numpy as np
from numpy.typing import NDArray

RUN_FIELD_COUNT: int

def merge_components(
    label_features: NDArray[np.float32],
    relabel: bool,
    min_sizes: NDArray[np.int32],
    run_table: NDArray[np.int32],
    row_offsets: NDArray[np.int32],
    labels: NDArray[np.uint16],
) -> int: ...
def upsample_labels(
    pixels: NDArray[np.uint32],
    coarse_pixels: NDArray[np.uint32],
    coarse_labels: NDArray[np.uint16],
    factor: int,
    start_row: int,
    stop_row: int,
    labels: NDArray[np.uint16],
) -> None: ...
