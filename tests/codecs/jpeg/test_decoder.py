"""Tests of imgquant.codecs.jpeg.decoder."""

import numpy as np
import pytest
from PIL import Image

from imgquant.errors import InputError
from imgquant.io.loader import load_image
from tests.helpers import encode_animation, encode_image, load_rgba, make_moving_square, make_photo


def test_multi_picture_file_is_not_an_animation():
    assert load_image(encode_animation(make_moving_square(2)[..., :3], "MPO")).frame_count == 1


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
@pytest.mark.parametrize("fraction", [0.5, 0.98])
def test_scan_that_ends_early_is_refused(mode, options, fraction):
    data = encode_image(Image.fromarray(make_photo()).convert(mode), "JPEG", **options)
    with pytest.raises(InputError, match="damaged"):
        load_image(data[: int(fraction * len(data))] + b"\xff\xd9")


def test_stray_bytes_after_a_complete_scan_are_tolerated():
    data = encode_image(make_photo(), "JPEG")
    assert np.array_equal(load_rgba(data[:-2] + bytes(40) + data[-2:]), load_rgba(data))
