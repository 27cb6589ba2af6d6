from collections.abc import Callable, Sequence
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

type _ChunkResult = tuple[int, float]

@final
class LloydSolver:
    def __init__(
        self,
        planes: NDArray[Any],
        weights: NDArray[Any],
        initial_centroids: NDArray[Any],
        fixed_count: int,
        chunks: list[slice],
    ) -> None: ...
    @property
    def centroids(self) -> NDArray[np.float64]: ...
    @property
    def cluster_weights(self) -> NDArray[np.float64]: ...
    @property
    def labels(self) -> NDArray[np.int32]: ...
    @property
    def squared_distances(self) -> NDArray[Any]: ...
    @property
    def inertia(self) -> float: ...
    def reassign_chunk(self, index: int) -> _ChunkResult: ...
    def run(
        self,
        max_iterations: int,
        tolerance: float,
        map_chunks: Callable[[Callable[[int], _ChunkResult], Sequence[int]], list[_ChunkResult]],
        observer: Callable[[NDArray[np.float64], NDArray[np.int32], NDArray[np.float64]], None] | None,
    ) -> int: ...
