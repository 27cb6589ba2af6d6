"""Tests of imgquant.codecs.limits."""

import io

import numpy as np
import pytest
import tifffile

from imgquant.codecs.limits import MAX_FRAMES, check_animation_size
from imgquant.core.image import MAX_PIXELS
from imgquant.errors import InputError
from imgquant.io.loader import load_image


def encode_cube(band_count, planarconfig="contig"):
    shape = (16, 16, band_count) if planarconfig == "contig" else (band_count, 16, 16)
    file = io.BytesIO()
    tifffile.imwrite(file, np.zeros(shape, np.uint16), photometric="minisblack", planarconfig=planarconfig)
    return file.getvalue()


@pytest.mark.parametrize("planarconfig", ["contig", "separate"])
def test_too_many_bands_are_refused_before_decoding(planarconfig, monkeypatch):
    monkeypatch.delattr(tifffile.TiffPage, "asarray")
    with pytest.raises(InputError, match="1,000 bands is over the limit of 768"):
        load_image(encode_cube(1000, planarconfig), measuring=True)


def test_bands_count_toward_the_pixel_limit():
    equivalent_count = 16 * 16 * 224 // 4
    image = load_image(encode_cube(224), equivalent_count, measuring=True)
    assert next(image.iterate_frames()).values.shape == (16, 16, 224)
    with pytest.raises(InputError, match="224 bands count as 14,336 pixels"):
        load_image(encode_cube(224), equivalent_count - 1, measuring=True)


def test_animation_may_have_four_times_the_default_limit():
    check_animation_size(1_000_000, 1000, MAX_PIXELS)
    with pytest.raises(InputError, match="1,001 frames is over the limit of 1,000,000,000"):
        check_animation_size(1_000_000, 1001, MAX_PIXELS)


@pytest.mark.parametrize(("frame_pixels", "frame_count"), [(MAX_PIXELS + 1, 2), (1, MAX_FRAMES + 1)])
def test_frame_size_and_frame_count_are_limited(frame_pixels, frame_count):
    with pytest.raises(InputError, match="over the limit"):
        check_animation_size(frame_pixels, frame_count, MAX_PIXELS)
