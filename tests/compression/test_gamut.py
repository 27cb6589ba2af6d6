"""Colors outside sRGB."""

import io

import imagecodecs
import numpy as np
import pytest
from PIL import Image

import imgquant
from imgquant.color import SRGB_TO_LINEAR
from tests.helpers import encode_image

DISPLAY_P3 = imagecodecs.cms_profile(
    "rgb", whitepoint=(0.3127, 0.329), primaries=(0.68, 0.32, 0.265, 0.69, 0.15, 0.06), transferfunction=SRGB_TO_LINEAR
)
# P3's own red, and sRGB's red as P3 holds it. Both clip to one color.
TWO_REDS = np.uint8([[255, 0, 0], [234, 51, 35]]).repeat(48, axis=0)[None].repeat(96, axis=0)


@pytest.fixture
def two_reds():
    return encode_image(TWO_REDS, icc_profile=DISPLAY_P3, compress_level=0)


@pytest.mark.parametrize("options", [{}, {"quality": 100}, {"k": 4}, {"format": "webp", "k": 4}])
def test_both_reds_stay_with_their_profile(two_reds, options):
    output = Image.open(io.BytesIO(imgquant.compress(two_reds, **options).data))
    assert np.array_equal(output.convert("RGB"), TWO_REDS)
    assert output.info["icc_profile"]


@pytest.mark.parametrize("format", ["jpeg", "avif"])
def test_lossy_formats_keep_the_profile(two_reds, format):
    output = Image.open(io.BytesIO(imgquant.compress(two_reds, format=format).data))
    assert output.info["icc_profile"]
    assert output.getpixel((80, 48))[1] > 40


@pytest.mark.parametrize("options", [{"format": "gif"}, {"palette": "#ff0000,#000000"}])
def test_clipping_is_noted_and_scored(two_reds, options):
    result = imgquant.compress(two_reds, **options)
    assert "outside sRGB were clipped" in result.notes[0]
    assert not result.exact
    assert result.quality < 70


def test_quantized_image_carries_the_profile(two_reds):
    result = imgquant.quantize(two_reds)
    assert result.icc_profile
    assert result.to_image().info["icc_profile"] == result.icc_profile
