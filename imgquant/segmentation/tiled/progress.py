"""The progress of a pass over the tiles of a raster."""

from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar

type ProgressCallback = Callable[[str, int, int], None]  # The stage, and its completed and total tile counts.

progress_callback: ContextVar[ProgressCallback | None] = ContextVar("progress_callback", default=None)


def track_tiles[Tile](stage: str, tiles: Sequence[Tile]) -> Iterator[Tile]:
    """Yield `tiles`, and report the number that are complete to `progress_callback`."""
    report_progress = progress_callback.get() or (lambda *_: None)
    for index, tile in enumerate(tiles):
        report_progress(stage, index, len(tiles))
        yield tile
    report_progress(stage, len(tiles), len(tiles))
