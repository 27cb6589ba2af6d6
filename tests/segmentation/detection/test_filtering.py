import numpy as np

from imgquant.segmentation.detection.filtering import filter_objects

LABELS = np.array([[9, 9, 0, 0, 0, 0], [0, 0, 0, 7, 7, 0], [0, 2, 0, 0, 0, 0], [0, 0, 0, 0, 0, 0]])


def test_objects_are_renumbered_in_raster_order():
    assert filter_objects(LABELS).labels[LABELS > 0].tolist() == [1, 1, 2, 2, 3]


def test_each_filter_counts_what_it_removes():
    objects = filter_objects(LABELS, min_area=2, exclude_edge=True)
    assert (objects.count, objects.area_filtered_count, objects.edge_filtered_count) == (1, 1, 1)


def test_max_area_is_inclusive():
    assert filter_objects(LABELS, max_area=1).count == 1
