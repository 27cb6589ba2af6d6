"""Tests of imgquant.io.orientation."""

import numpy as np
import pytest
from PIL import Image, ImageOps

from tests.codecs.helpers import make_orientation_exif
from tests.helpers import encode_image, load_rgba, make_photo


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_matches_pillows_exif_transpose(format, orientation):
    exif = make_orientation_exif(orientation)
    photo = make_photo((24, 16))
    stored_image = Image.fromarray(load_rgba(encode_image(photo, format)))
    stored_image.info["exif"] = exif.tobytes()
    assert np.array_equal(load_rgba(encode_image(photo, format, exif=exif)), ImageOps.exif_transpose(stored_image))
