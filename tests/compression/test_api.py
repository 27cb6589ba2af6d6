import io

import numpy as np
import pytest
from PIL import Image

import imgquant
from imgquant.io.loader import load_image
from tests.helpers import SAMPLES, encode_image, make_noise, make_photo

EFFORTS_AND_DITHERS = [
    ("fast", "auto"),
    ("default", "auto"),
    ("max", "auto"),
    ("default", "none"),
    ("default", "floyd-steinberg"),
    ("default", "ordered"),
]
RECORDED_SIZES = {  # At 32 colors, for each of EFFORTS_AND_DITHERS.
    ("photo.jpg", "png"): [73300, 52147, 48869, 67407, 82795, 83335],
    ("photo.jpg", "gif"): [74856, 44221, 39435, 72892, 89378, 93615],
    ("photo.jpg", "webp"): [74164, 48124, 44870, 60392, 76438, 79540],
    ("logo.png", "png"): [2500, 2013, 1841, 2102, 2082, 2091],
    ("logo.png", "gif"): [2766, 2591, 2581, 2757, 2762, 2780],
    ("logo.png", "webp"): [3798, 1688, 1594, 1746, 1736, 1752],
    ("orbit.webp", "png"): [2690, 3328, 2976, 2478, 3776, 3506],
    ("orbit.webp", "gif"): [2380, 2413, 2319, 2317, 3582, 3551],
    ("orbit.webp", "webp"): [3346, 3548, 3370, 2816, 3916, 3756],
}
SIZE_MARGIN = 1.04  # Other versions of the libraries give slightly different bytes.


@pytest.mark.parametrize(("name", "format"), RECORDED_SIZES)
def test_samples_are_no_larger_than_recorded(name, format):
    for (effort, dither), recorded_size in zip(EFFORTS_AND_DITHERS, RECORDED_SIZES[name, format], strict=True):
        result = imgquant.quantize(SAMPLES / name, 32, format=format, effort=effort, dither=dither)
        assert len(result.to_bytes()) <= SIZE_MARGIN * recorded_size, (effort, dither)


def test_16_bit_gray_tiff_becomes_a_png_with_the_same_values():
    labels = np.uint16(make_noise(40, 40) % 5 + 1)
    result = imgquant.compress(encode_image(labels, "TIFF"))
    assert np.array_equal(Image.open(io.BytesIO(result.data)), labels)


def test_second_use_of_an_image_does_not_repeat_the_notes_of_the_first():
    image = load_image(encode_image(make_photo(), "JPEG"))
    first_notes = imgquant.compress(image).notes
    assert len(first_notes) == 1
    assert imgquant.compress(image).notes == first_notes


def test_input_is_kept_when_the_quality_is_out_of_reach():
    result = imgquant.compress(encode_image(make_photo()), quality=99.9)
    assert result.kept
    assert "highest achievable score" in result.notes[0]


def test_24_bit_bmp_has_direct_colors():
    image = make_photo((31, 20))
    output = Image.open(io.BytesIO(imgquant.compress(image, palette="epaper7", format="bmp", bits=24).data))
    assert output.mode == "RGB"
    assert np.array_equal(output, imgquant.quantize(image, palette="epaper7").to_image().convert("RGB"))


def test_no_upscale_leaves_a_small_image_at_its_size():
    result = imgquant.compress(make_photo((60, 40)), resize=120, no_upscale=True)
    assert (result.width, result.height) == (60, 40)
