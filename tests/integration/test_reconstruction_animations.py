"""Animations through the public API: round trips, timing, and the GIF search."""

import io
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageSequence

import imgquant
from imgquant.codecs import gif_blocks
from imgquant.core.effort import DEFAULT_EFFORT
from imgquant.io import loader
from imgquant.io.loader import load_image
from imgquant.parallel import thread_limit
from tests.helpers import encode_animation, load_frames, load_rgba, make_moving_square, make_noise, run_tool
from tests.reconstruction.helpers import make_panning_frames

FORMATS = ["png", "gif", "webp"]
VALIDATORS = {"png": ["pngcheck", "-q"], "gif": ["gifsicle", "--info"], "webp": ["webpinfo"]}
OPAQUE_ALPHA = np.uint8([0, 0, 0, 255])


def decode_with_pillow(data):
    frames = ImageSequence.Iterator(Image.open(io.BytesIO(data)))
    return np.array([load_rgba(frame.convert("RGBA")) for frame in frames])


def read_durations(source):
    return [frame.duration for frame in load_image(source).iterate_frames()]


@pytest.mark.parametrize("source_format", FORMATS)
@pytest.mark.parametrize("target_format", FORMATS)
@pytest.mark.parametrize("is_transparent", [False, True])
def test_conversion_preserves_timing_loop_count_and_transparency(source_format, target_format, is_transparent):
    durations = [40, 70, 100, 20, 250, 60]
    frames = make_moving_square(6, is_transparent)
    options = {"loop": 3}
    if source_format == "gif":  # GIF counts the repetitions after the first.
        options = {"loop": 2, "disposal": 2 if is_transparent else 0}
    data = encode_animation(frames, source_format, duration=durations, **options)
    result = imgquant.quantize(data, 32, format=target_format)
    path = f"output.{target_format}"
    result.save(path)

    decoded = load_frames(path)
    assert read_durations(path) == durations
    assert load_image(path).metadata.loop_count == 3
    np.testing.assert_array_equal(decoded[..., :3], result.palette[result.labels][..., :3])
    np.testing.assert_array_equal(decoded[..., 3], frames[..., 3])
    np.testing.assert_array_equal(decode_with_pillow(Path(path).read_bytes()), decoded)
    assert not run_tool(*VALIDATORS[target_format], path).stderr


@given(
    frame_count=st.integers(2, 5),
    height=st.integers(1, 30),
    k=st.sampled_from([2, 4, 7, 256]),
    change_probability=st.floats(0, 1),
    is_transparent=st.booleans(),
    format=st.sampled_from(FORMATS),
)
def test_arbitrary_frame_changes_round_trip(frame_count, height, k, change_probability, is_transparent, format):
    rng = np.random.default_rng(height)
    colors = make_noise(k, 4) | OPAQUE_ALPHA
    if is_transparent:
        colors[0] = 0
    labels = rng.integers(k, size=(frame_count, height, height + 3))
    for index in range(1, frame_count):
        is_changed = rng.random(labels[0].shape) < change_probability
        labels[index] = np.where(is_changed, labels[index], labels[index - 1])
    data = encode_animation(colors[labels], duration=10)
    assert np.array_equal(load_frames(imgquant.quantize(data).to_bytes(format)), load_frames(data))


def test_streamed_animation_gives_the_same_bytes_as_a_cached_one(monkeypatch):
    data = encode_animation(make_moving_square(), "WEBP")
    expected = imgquant.quantize(data, 16).to_bytes()
    monkeypatch.setattr(loader, "MAX_CACHED_PIXELS", 0)
    assert imgquant.quantize(data, 16).to_bytes() == expected


def test_gif_preserves_the_total_duration():
    data = imgquant.quantize(encode_animation(make_moving_square(), duration=35)).to_bytes("gif")
    assert sum(read_durations(data)) == 210


def test_gif_durations_are_at_least_the_browser_minimum():
    data = imgquant.quantize(encode_animation(make_moving_square(), duration=12)).to_bytes("gif")
    assert min(read_durations(data)) == 20
    assert sum(read_durations(data)) == 70


def test_animation_cannot_be_written_as_avif():
    with pytest.raises(imgquant.TargetError, match="animation"):
        imgquant.compress(encode_animation(make_noise(3, 16, 16, 3)), format="avif")


@given(
    frame_count=st.integers(2, 6),
    width=st.integers(1, 70),
    height=st.integers(1, 150),
    k=st.sampled_from([2, 3, 4, 16, 255, 256]),
    change_probability=st.sampled_from([0, 0.01, 0.3, 1]),
    transparent_fraction=st.sampled_from([0, 0.2]),
    chunk_pixels=st.sampled_from([50, 25_000]),
)
def test_gif_displays_the_indices_that_the_search_chose(
    frame_count, width, height, k, change_probability, transparent_fraction, chunk_pixels
):
    rng = np.random.default_rng(width)
    frames = make_noise(frame_count, height, width, 4, seed=k) | OPAQUE_ALPHA
    frames[rng.random(frames.shape[:3]) < transparent_fraction] = 0
    for index in range(1, frame_count):
        is_repeated = rng.random((height, width)) >= change_probability
        frames[index][is_repeated] = frames[index - 1][is_repeated]
    data = encode_animation(frames, duration=10)
    # The preset is frozen, so its attribute dictionary is patched.
    with mock.patch.dict(DEFAULT_EFFORT.__dict__, search=replace(DEFAULT_EFFORT.search, chunk_pixels=chunk_pixels)):
        result = imgquant.quantize(data, k, format="gif")

    source = load_frames(data)
    decoded = load_frames(result.to_bytes())
    labels = result.labels.reshape(source.shape[:3])
    is_unchanged = (source[1:] == source[:-1]).all(axis=3)
    assert (decoded == load_frames(result.to_bytes("png"))).all()
    assert (decoded[..., 3] == source[..., 3]).all()
    assert (labels[1:] == labels[:-1])[is_unchanged].all()


@pytest.mark.parametrize("k", [16, 64, 256])
def test_gif_is_no_larger_than_gifsicle_at_no_lower_psnr(k):
    imgquant.quantize(encode_animation(make_panning_frames()), format="gif", dither="none").save("source.gif")
    run_tool("gifsicle", "-O3", "--colors", k, "source.gif", "-o", "gifsicle.gif")
    result = imgquant.quantize("source.gif", k)
    data = result.to_bytes()
    np.testing.assert_array_equal(decode_with_pillow(data)[..., :3], result.palette[result.labels][..., :3])
    assert len(data) <= Path("gifsicle.gif").stat().st_size
    assert result.psnr >= imgquant.compare("source.gif", "gifsicle.gif").psnr


def test_solid_and_pinned_colors_stay_exact_in_animated_pixel_art():
    colors = make_noise(14, 3, seed=3)
    indices = np.full((6, 96, 96), 0)
    indices[:, 24:72] = make_noise(6, 8, 16).repeat(6, axis=1).repeat(6, axis=2) % 14
    frames = colors[indices]
    pinned_color = colors[0] ^ 0x40
    frames[:, 80, ::3] = pinned_color
    result = imgquant.quantize(encode_animation(frames), 9, format="gif", pin=[tuple(pinned_color.tolist())])
    entries = result.palette[np.arange(len(result.palette))][:, :3]
    is_in_palette = (frames[..., None, :] == entries).all(axis=4).any(axis=3)
    assert is_in_palette.mean() > 0.5
    np.testing.assert_array_equal(entries[result.labels][is_in_palette], frames[is_in_palette])


@pytest.mark.parametrize("k", [5, 9])
def test_gif_preserves_the_edges_of_pixel_art(k):
    indices = make_noise(6, 16, 16).repeat(6, axis=1).repeat(6, axis=2) % 14
    data = encode_animation(make_noise(14, 3, seed=3)[indices])
    png_labels = imgquant.quantize(data, k, format="png").labels
    gif_labels = imgquant.quantize(data, k, format="gif").labels
    assert (png_labels != gif_labels).mean() < 0.001


def test_transparent_index_is_within_the_table_with_a_translucent_pin():
    data = imgquant.quantize(encode_animation(make_panning_frames(3)), 8, format="gif", pin="#ff00ff40").to_bytes()
    header, blocks = gif_blocks.split_blocks(data)
    controls = [
        gif_blocks.GRAPHIC_CONTROL.unpack(block)
        for block in blocks
        if block.startswith(gif_blocks.GRAPHIC_CONTROL_PREFIX)
    ]
    table_size = (len(header) - gif_blocks.SCREEN_DESCRIPTOR.size) // 3
    assert max(control[3] for control in controls) < table_size


def test_noiseless_gradient_has_no_horizontal_streaks():
    y, x = np.mgrid[:160, :240]
    radii = [np.hypot(x - 60 - 8 * step, y - 80) for step in range(8)]
    frames = [(250 - radius[..., None] * [1, 0.7, 0.4]).astype(np.uint8) for radius in radii]
    labels = imgquant.quantize(encode_animation(frames), 32, format="gif").labels
    vertical_changes = (labels[:, 1:] != labels[:, :-1]).sum()
    horizontal_changes = (labels[:, :, 1:] != labels[:, :, :-1]).sum()
    assert vertical_changes < 1.1 * horizontal_changes


@pytest.mark.parametrize("size", [(1, 5000), (5000, 4), (200, 140)])
def test_gif_psnr_is_near_that_of_png_at_any_aspect_ratio(size):
    data = encode_animation(make_panning_frames(3, size))
    assert imgquant.quantize(data, 64, format="gif").psnr > imgquant.quantize(data, 64).psnr - 2


def test_long_frames_get_more_bytes_and_less_error():
    frames = make_panning_frames(4)
    video = imgquant.quantize(encode_animation(frames, duration=50), 64, format="gif")
    slide_show = imgquant.quantize(encode_animation(frames, duration=2000), 64, format="gif")
    assert slide_show.psnr > video.psnr + 0.2
    assert len(slide_show.to_bytes()) > len(video.to_bytes())


@pytest.mark.parametrize("format", ["png", "gif"])
def test_fitted_palette_reserves_a_skip_index(format):
    assert len(imgquant.quantize(encode_animation(make_panning_frames(3)), format=format).palette) <= 255


@pytest.mark.parametrize("format", ["png", "gif"])
def test_animation_with_exactly_256_colors_is_lossless(format):
    ramp = np.arange(256, dtype=np.uint8).reshape(16, 16)
    assert imgquant.quantize(encode_animation(np.stack([ramp, ramp[::-1]])), format=format).psnr == np.inf


@pytest.mark.parametrize("format", FORMATS)
def test_output_does_not_depend_on_the_thread_count(format):
    data = encode_animation(make_panning_frames(6, (420, 300)), compress_level=1)
    outputs = set()
    for thread_count in (1, 2, 5):
        token = thread_limit.set(thread_count)
        outputs.add(imgquant.quantize(data, 100, format=format).to_bytes())
        thread_limit.reset(token)
    assert len(outputs) == 1


def test_webp_without_an_alpha_flag_is_transparent_outside_its_frames():
    frames = np.zeros((3, 32, 32, 4), np.uint8)
    for index, frame in enumerate(frames):
        frame[8:16, 8 * index : 8 * index + 8] = (200, 30, 30, 255)
    first_frame, *later_frames = map(Image.fromarray, frames)
    first_frame.save("moving.webp", save_all=True, append_images=later_frames, lossless=True, duration=50)
    np.testing.assert_array_equal(load_frames("moving.webp"), frames)


@pytest.mark.parametrize("duration", [10, 0])
def test_equal_webp_frames_below_the_browser_minimum_duration_are_not_merged(duration):
    frames = make_noise(2, 8, 8, 3)[[0, 0, 0, 1]]
    frames[1, 0, 0] ^= 1  # Pillow would merge equal frames; with four colors these become equal again.
    result = imgquant.quantize(encode_animation(frames, duration=duration), 4, format="webp", dither="none")
    np.testing.assert_array_equal(result.labels[0], result.labels[1])
    assert len(load_frames(result.to_bytes())) == 4
