"""Tests of `imgquant.core.image`."""

from unittest import mock

import numpy as np
import pytest

from imgquant.core.image import Frame, Image, Metadata, check_pixel_count
from imgquant.errors import InputError


def test_add_note_appends_to_a_copy():
    image = Image(1, 1, lambda: iter([])).add_note("first")
    assert list(image.add_note("second").notes) == ["first", "second"]
    assert list(image.notes) == ["first"]


def test_frame_renders_its_pixels_once():
    render_pixels = mock.Mock()
    frame = Frame(np.zeros((1, 1, 1)), None, render_pixels)
    assert frame.pixels is frame.pixels
    render_pixels.assert_called_once()


def test_metadata_texts_omit_empty_fields():
    assert Metadata(author="Ada").texts == {"Author": "Ada"}


def test_pixel_limit_is_inclusive():
    check_pixel_count(1000, 1000)
    with pytest.raises(InputError, match="1,001 pixels"):
        check_pixel_count(1001, 1000)
