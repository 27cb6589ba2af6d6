"""What `compress` promises for any input and options: the floor, no growth, a stable second run, and "exact"."""

import io

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageSequence

import imgquant
from tests.helpers import encode_animation, encode_image, make_logo, make_noise, make_photo

ENCODINGS = [
    ("PNG", {}),
    ("WEBP", {"lossless": True, "exact": True}),
    ("WEBP", {}),
    ("JPEG", {}),
    ("GIF", {}),
    ("AVIF", {}),
]
OPTIONS = [{}, {"quality": 60}, {"quality": 85}, {"lossless": True}, {"min_quality": 85}, {"k": 12}, {"resize": 24}]


def generate_pixels(content, size, seed):
    width, height = size
    if content == "photo":
        return make_photo(size)
    if content == "logo":
        return np.array(make_logo().convert("RGB").resize(size))
    if content == "gradient":
        y, x = np.mgrid[:height, :width]
        return np.uint8(np.dstack([x * 255 // width, y * 255 // height, (x + y + seed) % 256]))
    return make_noise(height, width, 3, seed=seed)


@st.composite
def generate_files(draw):
    size = draw(st.integers(1, 90)), draw(st.integers(1, 70))
    pixels = generate_pixels(
        draw(st.sampled_from(["photo", "logo", "gradient", "noise"])), size, draw(st.integers(0, 9))
    )
    format, parameters = draw(st.sampled_from(ENCODINGS))
    if format != "JPEG" and draw(st.booleans()):
        alpha = np.broadcast_to(np.linspace(-200, 500, size[0]).clip(0, 255), size[::-1])
        pixels = np.dstack([pixels, np.uint8(alpha)])
    if format in ("PNG", "GIF") and draw(st.booleans()):
        return encode_animation([pixels, np.roll(pixels, 3, axis=0)], format)
    return encode_image(pixels, format, **parameters)


def read_stored_values(data):
    """Return the distinct frames as Pillow decodes them, with the colors under alpha 0."""
    frames = ImageSequence.Iterator(Image.open(io.BytesIO(data)))
    return list(dict.fromkeys(frame.convert("RGBA").tobytes() for frame in frames))


@settings(max_examples=150)
@given(generate_files(), st.sampled_from(OPTIONS), st.sampled_from(["fast", "default", "max"]))
def test_promises_hold(original, options, effort):
    result = imgquant.compress(original, effort=effort, **options)

    if not {"k", "resize"} & options.keys():
        min_score = options.get("quality") or options.get("min_quality", 70)
        assert imgquant.compare(original, result.data).quality >= min_score
        assert len(result.data) <= len(original)
    if options.get("lossless"):
        assert result.exact
    if result.exact:
        assert read_stored_values(result.data) == read_stored_values(original)
    assert imgquant.compress(result.data, effort=effort, **options).data == result.data
