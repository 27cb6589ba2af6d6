"""Tests of imgquant.io.pillow_source."""

import numpy as np
import pytest
from PIL import Image

from imgquant.io.loader import load_image
from tests.codecs.helpers import encode_moving_shadow, open_with_pillow
from tests.helpers import load_rgba, make_photo


@pytest.mark.parametrize("format", ["GIF", "TIFF", "PNG", "WEBP", "AVIF"])
@pytest.mark.parametrize("page_index", [0, 1])
def test_image_loads_as_its_file_until_it_is_edited(format, page_index):
    image = open_with_pillow(encode_moving_shadow(format, "RGB"))
    assert load_image(image).frame_count == (1 if format == "TIFF" else 3)
    image.seek(page_index)
    image.paste(image.crop((40, 40, 60, 60)), (0, 0))
    edited_pixels = np.asarray(image.convert("RGBA"))
    assert np.array_equal(load_rgba(image), edited_pixels)
    assert np.array_equal(image.convert("RGBA"), edited_pixels)


@pytest.mark.parametrize("format", ["GIF", "TIFF", "PNG", "JPEG", "WEBP", "AVIF"])
def test_loaded_image_is_readable_after_its_file_is_closed(format):
    Image.fromarray(make_photo()).save("a", format, dpi=(300, 300), software="a long name")
    with Image.open("a") as image:
        expected = np.asarray(image.convert("RGBA"))
    assert np.array_equal(load_rgba(image), expected)
