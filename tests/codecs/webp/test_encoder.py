"""Tests of imgquant.codecs.webp.encoder."""

import numpy as np
from PIL import Image

import imgquant
from tests.helpers import encode_image, get_result_rgba, make_shadow, run_tool


def test_libwebp_reads_the_same_pixels():
    result = imgquant.quantize(encode_image(make_shadow(), dpi=(300, 300)), 12)
    result.save("a.webp")
    run_tool("dwebp", "a.webp", "-o", "b.png")
    assert np.array_equal(Image.open("b.png"), get_result_rgba(result))
