"""Tests of imgquant.io.stored_samples, and of the lossless encoders that write them."""

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from imgquant.codecs.encode import encode_lossless
from imgquant.codecs.samples import convert_to_pixels
from imgquant.compression.lossless import optimize_losslessly
from imgquant.core.effort import DEFAULT_EFFORT, MAX_EFFORT
from imgquant.core.image import Metadata, StoredSamples
from imgquant.errors import OutputError
from imgquant.io import has_hidden_colors
from imgquant.io.loader import load_image
from tests.codecs.helpers import DISPLAY_P3_PROFILE, make_orientation_exif
from tests.helpers import encode_image, make_noise, make_photo


def make_texture():
    texture = make_noise(20, 30, 4)
    texture[:10, :, 3] = 0
    return texture


@pytest.mark.parametrize("frame_count", [1, 3])
@pytest.mark.parametrize("channel_count", [1, 2, 3, 4])
@pytest.mark.parametrize("format", ["png", "webp"])
def test_8_bit_samples_round_trip(format, channel_count, frame_count):
    frames = np.stack([make_texture()[..., -channel_count:]] * frame_count)
    frames[1:, 3:8, 5:9] += 7
    durations = (40, 50, 60) if frame_count > 1 else (0,)
    data = encode_lossless(StoredSamples(frames, durations), format, DEFAULT_EFFORT)
    stored = load_image(data).load_stored_samples()
    assert np.array_equal(convert_to_pixels(np.vstack(stored.samples)), convert_to_pixels(np.vstack(frames)))
    assert stored.durations == durations


@pytest.mark.parametrize("format", ["png", "webp"])
def test_orientation_is_applied_and_the_profile_is_not(format):
    data = encode_image(make_texture(), exif=make_orientation_exif(3), icc_profile=DISPLAY_P3_PROFILE)
    output = encode_lossless(load_image(data).load_stored_samples(), format, MAX_EFFORT)
    stored = load_image(output).load_stored_samples()
    assert np.array_equal(stored.samples[0], make_texture()[::-1, ::-1])
    assert stored.metadata == Metadata(icc_profile=DISPLAY_P3_PROFILE)
    assert stored.is_exact


def test_16_bit_samples_are_stored_in_png_and_refused_by_webp():
    samples = (make_noise(8, 8, 3) % 100).astype(np.uint16)
    stored = load_image(imagecodecs.tiff_encode(samples, photometric="rgb")).load_stored_samples()
    assert np.array_equal(imagecodecs.png_decode(encode_lossless(stored, "png", DEFAULT_EFFORT)), samples)
    with pytest.raises(OutputError, match="uint16"):
        encode_lossless(stored, "webp", DEFAULT_EFFORT)


def test_cmyk_is_not_exact():
    assert not load_image(encode_image(Image.new("CMYK", (8, 8)), "JPEG")).load_stored_samples().is_exact


def test_hidden_colors_are_detected():
    texture = make_texture()
    assert has_hidden_colors(load_image(encode_image(texture)))
    assert has_hidden_colors(load_image(texture))
    texture[texture[..., 3] == 0] = 0
    assert not has_hidden_colors(load_image(encode_image(texture)))
    assert not has_hidden_colors(load_image(make_photo()))


@pytest.mark.parametrize("keep_hidden_colors", [True, False])
@pytest.mark.parametrize("format", ["PNG", "WEBP"])
def test_optimizer_keeps_hidden_colors_on_request(format, keep_hidden_colors):
    image = load_image(encode_image(make_texture(), format, lossless=True, exact=True, compress_level=0))
    data, *_ = optimize_losslessly(
        image, MAX_EFFORT, recompress=True, keep_embedded=False, keep_hidden_colors=keep_hidden_colors
    )
    assert np.array_equal(load_image(data).load_stored_samples().samples[0], make_texture()) == keep_hidden_colors
