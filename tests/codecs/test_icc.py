"""Tests of imgquant.codecs.icc."""

import numpy as np
import pytest
from PIL import Image, ImageCms

from imgquant.io.loader import load_image
from tests.codecs.helpers import DISPLAY_P3_PROFILE, SRGB_RED_IN_DISPLAY_P3
from tests.helpers import encode_image, load_rgba, make_photo


@pytest.mark.parametrize(("format", "is_indexed"), [("PNG", False), ("PNG", True), ("TIFF", False)])
def test_wide_gamut_profile_is_converted(format, is_indexed):
    image = Image.fromarray(SRGB_RED_IN_DISPLAY_P3)
    data = encode_image(image.quantize() if is_indexed else image, format, icc_profile=DISPLAY_P3_PROFILE)
    assert load_rgba(data)[0, 0].tolist() == pytest.approx([255, 0, 0, 255], abs=2)


def test_unreadable_profile_is_noted():
    assert "profile is unreadable" in load_image(encode_image(make_photo(), icc_profile=b"junk")).notes[0]


def test_srgb_profile_changes_nothing():
    srgb_profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    assert np.array_equal(load_rgba(encode_image(make_photo(), icc_profile=srgb_profile))[..., :3], make_photo())


def test_cmyk_without_a_profile_is_noted():
    assert "approximate" in load_image(encode_image(Image.new("CMYK", (8, 8)), "JPEG")).notes[0]
