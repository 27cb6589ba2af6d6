import pytest

from imgquant.segmentation.tiled import grid, selection


@pytest.fixture(scope="module", autouse=True)
def use_small_tiles():
    """Segment every TIFF by tiles of 32 x 32 pixels."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(selection, "MAX_IN_MEMORY_BYTES", 0)
        monkeypatch.setattr(grid, "MAX_TILE_SIDE", 32)
        yield
