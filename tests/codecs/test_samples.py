"""Tests of imgquant.codecs.samples."""

import numpy as np
import pytest

import imgquant
from tests.helpers import encode_image, load_rgba


@pytest.mark.parametrize("format", ["PNG", "TIFF", "PPM"])
def test_16_bit_gray_is_scaled(format):
    assert load_rgba(encode_image(np.uint16([[0, 32896, 65535]]), format))[0, :, 0].tolist() == [0, 128, 255]


def test_floats_in_the_unit_range_are_scaled():
    assert load_rgba(encode_image(np.float32([[0, 0.5, 1]]), "TIFF"))[0, :, 0].tolist() == [0, 128, 255]


def test_floats_outside_the_unit_range_are_rejected():
    with pytest.raises(imgquant.InputError, match="samples range from -3 to 3"):
        load_rgba(encode_image(np.float32([[-3, 3]]), "TIFF"))
