"""Tests of imgquant.codecs.pillow."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageSequence

import imgquant
from imgquant.io.loader import load_image
from tests.codecs.helpers import FRAME_DURATIONS_MS, PILLOW_FORMATS, encode_moving_shadow, open_with_pillow
from tests.helpers import SAMPLES, encode_image, load_frames, load_rgba, make_photo

# `getattr` resolves Pillow's own lazy imports first, so that only an assignment can change a binding afterwards.
LIST_REBOUND_NAMES_SCRIPT = """
import sys
import types
import PIL.Image

original_values = {}
for name, value in list(vars(PIL.Image).items()):
    try:
        original_values[name] = getattr(PIL.Image, name)
    except ImportError:  # An optional dependency of Pillow.
        assert isinstance(value, types.LazyImportType)

import imgquant

imgquant.quantize(sys.argv[1], 4).to_bytes()
for name, value in original_values.items():
    is_private_state = name.startswith("_") and not callable(value)
    if not is_private_state and getattr(PIL.Image, name) is not value:
        print(name)
"""


def test_using_imgquant_changes_nothing_in_pillow():
    command = [sys.executable, "-c", LIST_REBOUND_NAMES_SCRIPT, SAMPLES / "orbit.webp"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.split() == []


@pytest.mark.parametrize("format", PILLOW_FORMATS)
def test_max_pixels_applies_instead_of_pillows_limit_and_leaves_it_unchanged(format, monkeypatch):
    data = encode_image(make_photo(), format)
    expected = np.asarray(open_with_pillow(data).convert("RGBA"))
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    assert np.array_equal(load_rgba(data), expected)
    with pytest.raises(imgquant.InputError, match=r"38,400 pixels.*38,399"):
        load_image(data, 38_399)
    assert Image.MAX_IMAGE_PIXELS == 1000


@pytest.mark.parametrize("format", ["WEBP", "AVIF"])
@pytest.mark.parametrize("mode", ["RGBA", "RGB"])
def test_animation_frames_and_durations_match_pillow(format, mode):
    data = encode_moving_shadow(format, mode)
    expected = np.array([frame.convert("RGBA") for frame in ImageSequence.Iterator(open_with_pillow(data))])
    expected[expected[..., 3] == 0] = 0
    assert np.array_equal(load_frames(data), expected)
    assert [frame.duration for frame in load_image(data).iterate_frames()] == FRAME_DURATIONS_MS
