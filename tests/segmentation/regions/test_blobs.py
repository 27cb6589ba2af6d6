"""Automatic regions on images of compact objects."""

import skimage.data

import imgquant
from benchmarks.draw_samples import nuclei


def test_auto_regions_are_the_coins_and_the_background():
    assert imgquant.segment(skimage.data.coins(), regions="auto").count == 24 + 1


def test_auto_regions_are_the_nuclei_and_the_background():
    values, _ = nuclei(5)
    assert abs(imgquant.segment(values, regions="auto").count - 25) <= 1
