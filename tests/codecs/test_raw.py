"""Tests of imgquant.codecs.raw."""

import re

import numpy as np

from imgquant.codecs.encode import encode_indexed
from imgquant.core.indexed_image import IndexedImage


def test_non_ascii_names_give_distinct_valid_include_guards():
    image = IndexedImage(np.zeros((1, 1, 1), np.uint8), np.uint32([0]))
    names = ["猫", "犬", "café", "cafè", "caf"]
    headers = [encode_indexed(image, "c", symbol=name).decode("ascii") for name in names]
    assert len({re.search(r"#ifndef (\w+)\n", header)[1] for header in headers}) == len(names)
