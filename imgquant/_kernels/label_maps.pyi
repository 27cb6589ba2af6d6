import numpy as np
from numpy.typing import NDArray

def count_labels(labels: NDArray[np.uint8], counts: NDArray[np.int64]) -> None: ...
def apply_lookup_table[Entry: (np.uint8, np.uint32)](
    table: NDArray[Entry], labels: NDArray[np.uint8], output: NDArray[Entry]
) -> None: ...
def accumulate_label_statistics(
    values: NDArray[np.uint8 | np.uint16 | np.float64],
    labels: NDArray[np.uint16],
    row_offset: int,
    sums: NDArray[np.float64],
    boxes: NDArray[np.int64],
) -> None: ...
def mark_color_cells(pixels: NDArray[np.uint32], occupied: NDArray[np.uint8]) -> None: ...
def look_up_color_cells(
    cell_labels: NDArray[np.uint8], pixels: NDArray[np.uint32], labels: NDArray[np.uint8]
) -> None: ...
