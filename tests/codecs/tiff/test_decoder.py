"""Tests of imgquant.codecs.tiff.decoder."""

import numpy as np
import pytest
import tifffile

import imgquant
from imgquant.io.loader import load_image
from tests.helpers import encode_animation, encode_image, load_rgba, make_moving_square, make_photo


def test_white_is_zero_is_inverted():
    tifffile.imwrite("a.tif", np.uint16([[0, 65535]]), photometric="miniswhite")
    assert load_rgba("a.tif")[0, :, 0].tolist() == [255, 0]


def test_associated_alpha_is_unpremultiplied():
    tifffile.imwrite("a.tif", np.uint8([[[51, 20, 0, 51]]]), photometric="rgb", extrasamples=["assocalpha"])
    assert load_rgba("a.tif")[0, 0].tolist() == [255, 100, 0, 51]


def test_unused_pages_are_noted():
    assert list(load_image(encode_animation(make_moving_square(3), "TIFF")).notes) == ["used page 1 of 3"]


@pytest.mark.parametrize("compression", ["tiff_lzw", "tiff_adobe_deflate", "jpeg"])
def test_damaged_file_is_rejected_without_printing(compression, capfd):
    data = bytearray(encode_image(make_photo(), "TIFF", compression=compression))
    data[300:900] = b"\xff" * 599 + b"\x23"
    with pytest.raises(imgquant.InputError):
        imgquant.quantize(data)
    assert not capfd.readouterr().err
