"""Bounds checks are off in the kernels, so each must reject arrays that it would overrun."""

import numpy as np
import pytest

from imgquant._kernels import (
    assign,
    colorspace,
    counting,
    label_maps,
    lloyd,
    macqueen,
    matching,
    refine,
    similarity,
    split,
    ssimulacra,
)

PIXELS = np.zeros(4, np.uint32)
LABELS = np.zeros(4, np.uint8)
LOOKUP_TABLE = np.zeros(256, np.float32)
PARAMETERS = np.zeros(28, np.float32)


def make_floats(*shape):
    return np.zeros(shape, np.float32)


def make_integers(*shape):
    return np.zeros(shape, np.int32)


CASES = [
    (
        assign.assign_labels,
        (np.zeros((3, 64)), np.zeros((3, 2)), 0, 2, make_integers(64), np.zeros(64)),
        "stop_block=2 must be from 0 to 1",
    ),
    (
        lloyd.LloydSolver,
        (np.zeros((3, 64)), np.zeros(64), np.zeros((2, 4)), 0, [slice(0, 1)]),
        "initial_centroids.shape[1]=4 must equal 3",
    ),
    (refine.merge_centroids, (np.zeros((3, 2)), np.zeros(2), 2, 0), "weights.shape[0]=2 must equal 3"),
    (refine.draw_samples, (np.ones(2), np.ones(2), np.int32([0, 2]), 2, 1, 1), "labels[i]=2 must be from 0 to 1"),
    (
        matching.map_pixels,
        (PIXELS, LOOKUP_TABLE, PARAMETERS, PIXELS, make_floats(4, 3), LABELS[:3]),
        "indices.shape[0]=3 must equal 4",
    ),
    (matching.find_neighbors, (PIXELS, make_floats(3, 3), LABELS[:, None]), "vectors.shape[0]=3 must equal 4"),
    (colorspace.convert_vectors, (np.zeros((3, 3)), np.zeros(28), PIXELS), "pixels.shape[0]=4 must equal 3"),
    (
        assign.compute_distance_matrix,
        (np.zeros((2, 3)), np.zeros((3, 5)), np.zeros((2, 4))),
        "distances.shape[1]=4 must equal 5",
    ),
    (split.split_clusters, (np.zeros((3, 4)), np.ones(5), 2), "weights.shape[0]=5 must equal 4"),
    (
        macqueen.run_pass,
        (np.zeros((4, 3)), False, np.zeros((2, 3)), np.zeros(2), make_integers(3), np.zeros(2)),
        "labels.shape[0]=3 must equal 4",
    ),
    (
        colorspace.convert_pixels,
        (PIXELS, LOOKUP_TABLE, PARAMETERS, make_floats(3, 2)),
        "planes.shape[1]=2 must be at least 4",
    ),
    (colorspace.convert_linear_rgb, (PARAMETERS, make_floats(2, 4)), "planes.shape[0]=2 must equal 3"),
    (similarity.sum_squared_error, (PIXELS, PIXELS[:3]), "result.shape[0]=3 must equal 4"),
    (similarity.sum_tile_errors, (PIXELS[None], PIXELS[None, :3], 2), "result.shape[1]=3 must equal 4"),
    (
        ssimulacra.TiledComparison,
        (PIXELS[None], PIXELS[None], LOOKUP_TABLE, make_floats(24), np.zeros((6, 3, 6)), 0, False, 66, np.zeros(0)),
        "tile_height=66 must be from 2 to 64",
    ),
    (counting.sample_pixels, (PIXELS[None], 0, np.zeros((1, 4), np.uint64)), "step=0 must be at least 1"),
    (counting.sort_samples, (np.zeros(4, np.uint64), np.zeros(3, np.uint64)), "sorted_samples.shape[0]=3 must equal 4"),
    (
        counting.count_samples,
        (np.zeros(5, np.uint64), 1, PIXELS, make_floats(4, 4)),
        "keys.shape[0]=4 must be at least 5",
    ),
    (
        counting.pool_colors,
        (PIXELS, make_floats(3, 4), make_floats(4), 1, 1, make_floats(3, 4)),
        "bins.shape[0]=3 must equal 4",
    ),
    (counting.find_distinct_colors, (PIXELS, np.zeros(2048, np.uint32)), "colors.shape[0]=2048 must be from 1 to 2047"),
    (label_maps.count_labels, (LABELS, np.zeros((4, 255), np.int64)), "counts.shape[1]=255 must equal 256"),
    (label_maps.apply_lookup_table, (LABELS, LABELS, LABELS), "table.shape[0]=4 must equal 256"),
    (
        label_maps.accumulate_label_statistics,
        (np.zeros((1, 4, 2)), np.zeros((1, 4), np.uint16), 0, np.zeros((2, 4)), np.zeros((2, 4), np.int64)),
        "sums.shape[1]=4 must equal 5",
    ),
    (label_maps.mark_color_cells, (PIXELS, LABELS), "occupied.shape[0]=4 must equal 262144"),
    (label_maps.look_up_color_cells, (LABELS, PIXELS, LABELS), "cell_labels.shape[0]=4 must equal 262144"),
]


@pytest.mark.parametrize(("kernel", "arguments", "expected_message"), CASES, ids=[case[0].__name__ for case in CASES])
def test_shape_error_names_the_parameter_and_both_values(kernel, arguments, expected_message):
    with pytest.raises(ValueError) as error:
        kernel(*arguments)
    assert str(error.value) == expected_message
