from typing import final

import numpy as np
from numpy.typing import NDArray

TILE_WIDTH: int
MAX_TILE_HEIGHT: int

@final
class TiledComparison:
    def __init__(
        self,
        original: NDArray[np.uint32],
        result: NDArray[np.uint32],
        srgb_to_linear: NDArray[np.float32],
        transforms: NDArray[np.float32],
        weights: NDArray[np.float64],
        background_level: int,
        mirrored: bool,
        tile_height: int,
        tile_weights: NDArray[np.float64],
    ) -> None: ...
    @property
    def tile_count(self) -> int: ...
    @property
    def tile_ranges(self) -> list[range]: ...
    def process_tiles(self, tiles: range) -> None: ...
    def compute_weighted_error(self) -> float: ...
