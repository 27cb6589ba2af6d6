"""Parsing and fingerprints of the segment options."""

from dataclasses import FrozenInstanceError

import numpy as np
import pytest

import imgquant
from imgquant.segmentation.options import resolve_segment_options


def test_arguments_are_parsed():
    options = resolve_segment_options(bands="3,1,3", objects_of=2, pixel_size="10x20m")
    assert options.bands == (3, 1)
    assert options.object_classes == (2,)
    assert options.pixel_size == (10, 20, "m")


def test_options_are_frozen():
    with pytest.raises(FrozenInstanceError):
        resolve_segment_options().k = 3


def test_loaded_classes_keep_their_name_and_take_the_space():
    classes = resolve_segment_options(palette="pico8", space="oklab").classes
    assert classes.name == imgquant.load_palette("pico8").name
    assert classes.space == "oklab"


def test_fingerprint_depends_on_the_mask():
    mask = np.eye(4, dtype=bool)
    fingerprint = resolve_segment_options(mask=mask).compute_fingerprint()
    assert resolve_segment_options(mask=mask.copy()).compute_fingerprint() == fingerprint
    assert resolve_segment_options(mask=~mask).compute_fingerprint() != fingerprint
