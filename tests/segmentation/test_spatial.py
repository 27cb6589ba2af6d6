"""Clustering by color and position."""

import numpy as np

import imgquant


def test_position_separates_two_areas_of_one_color():
    image = np.zeros((40, 120), np.uint8)
    image[:, 40:80] = 255
    assert len(set(imgquant.segment(image, 3, spatial=1).labels[20, [10, 60, 110]])) == 3
    assert imgquant.segment(image, 3).count == 2
