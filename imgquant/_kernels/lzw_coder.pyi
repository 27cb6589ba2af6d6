from collections.abc import Mapping
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

CODE_TABLE_SIZE: int

class _StripCosts(Protocol):
    @property
    def planes(self) -> NDArray[np.float32]: ...
    @property
    def masks(self) -> NDArray[np.float32]: ...
    @property
    def constraints(self) -> NDArray[np.uint8]: ...
    @property
    def palette_vectors(self) -> NDArray[np.float32]: ...
    @property
    def neighbors(self) -> NDArray[np.int32]: ...
    @property
    def weights(self) -> Mapping[str, float]: ...

def get_output_size(pixel_count: int) -> int: ...
def get_cost_scratch_shape(height: int, width: int) -> tuple[int, int]: ...
def encode_strip(
    indices: NDArray[np.uint8],
    canvas: NDArray[np.uint8],
    skip_index: int,
    costs: _StripCosts | None,
    limits: Mapping[str, float],
    min_code_size: int,
    check_interval: int,
    final_code: int,
    code_table: NDArray[np.uint16],
    cost_scratch: NDArray[np.float32] | None,
    coded_indices: NDArray[np.uint8],
    output: NDArray[np.uint8],
) -> int: ...
