import numpy as np
import pytest
import tifffile

from imgquant.segmentation.options import resolve_segment_options
from imgquant.segmentation.tiled import selection


@pytest.fixture(autouse=True)
def use_small_tiles():
    """Keep the real thresholds."""


@pytest.mark.parametrize(
    ("shape", "objects", "expected"),
    [
        ((4000, 4000), False, False),
        ((5000, 5000), False, True),
        ((3000, 3000), True, False),
        ((4000, 4000), True, True),
        ((1000, 1000, 100), False, True),
    ],
)
def test_tiles_are_chosen_from_the_header(shape, objects, expected):
    tifffile.imwrite(
        "empty.tif",
        shape=shape,
        dtype=np.uint16,
        photometric="minisblack",
        planarconfig="contig" if len(shape) > 2 else None,
    )
    assert selection.requires_tiles("empty.tif", resolve_segment_options(objects=objects)) == expected


@pytest.mark.parametrize("source", [b"II*\0damaged", b"", "missing.tif", np.zeros((2, 2))])
def test_other_sources_are_left_to_the_loader(source):
    assert not selection.requires_tiles(source, resolve_segment_options())
