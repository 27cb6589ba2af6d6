import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.measure import label as label_components

from imgquant.palette.class_parameters import ObjectRules
from imgquant.segmentation.detection.api import filter_objects
from imgquant.segmentation.tiled.grid import TileGrid
from imgquant.segmentation.tiled.joining import join_objects


def join_components(classes, valid, tile_shape, rules):
    grid = TileGrid(classes.shape, tile_shape)

    def label_tile(box):
        window = grid.expand_box(box, 1)
        return window, label_components(classes[window]), valid[window]

    return join_objects(grid, label_tile, rules)


@given(
    seed=st.integers(0, 1000),
    shape=st.tuples(st.integers(1, 30), st.integers(1, 30)),
    tile_shape=st.tuples(st.sampled_from([2, 4, 8, 64]), st.sampled_from([2, 4, 8, 64])),
    density=st.sampled_from([0, 0.2, 0.5, 0.8, 1]),
    class_count=st.integers(1, 3),
    min_area=st.sampled_from([None, 2, 6]),
    max_area=st.sampled_from([None, 6, 40]),
    exclude_edge=st.booleans(),
)
def test_joined_objects_equal_those_of_the_whole_map(
    seed, shape, tile_shape, density, class_count, min_area, max_area, exclude_edge
):
    rng = np.random.default_rng(seed)
    valid = rng.random(shape) > 0.02
    classes = rng.integers(1, class_count + 1, shape) * (rng.random(shape) < density) * valid
    rules = ObjectRules(min_area=min_area, max_area=max_area, exclude_edge=exclude_edge)
    expected = filter_objects(
        label_components(classes), min_area or 0, max_area, exclude_edge=exclude_edge, valid=valid
    )

    objects = join_components(classes, valid, tile_shape, rules)

    assert np.array_equal(objects.read_labels((slice(0, shape[0]), slice(0, shape[1]))), expected.labels)
    assert objects.filtered_count == expected.area_filtered_count + expected.edge_filtered_count
    assert objects.extents.pixel_counts.tolist() == np.bincount(expected.labels.ravel())[1:].tolist()
    assert [objects.compute_box(index) for index in range(objects.object_count)] == ndimage.find_objects(
        expected.labels
    )


def test_more_objects_than_16_bits_hold_get_32_bit_labels():
    classes = np.zeros((520, 520), np.uint8)
    classes[::2, ::2] = 1
    objects = join_components(classes, np.ones(classes.shape, bool), (256, 256), ObjectRules())
    assert objects.read_labels((slice(518, 519), slice(518, 519))).tolist() == [[260 * 260]]
