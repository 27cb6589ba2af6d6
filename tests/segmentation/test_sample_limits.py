"""The memory that `segment` allocates for an image of many bands."""

import tracemalloc

import numpy as np

import imgquant


def test_hyperspectral_cube_allocates_less_than_twice_its_values():
    values = np.random.default_rng(0).integers(500, 600, (256, 256, 224), np.uint16)
    values[:64] += 1000
    imgquant.segment(values[60:70, :10], 2, axes="YXC")  # The lazy imports allocate too.
    tracemalloc.start()
    try:
        result = imgquant.segment(values, 2, axes="YXC")
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert [row["share"] for row in result.stats] == [0.75, 0.25]
    assert peak_bytes < 2 * values.nbytes
