"""The rate-distortion search through the public API: what stays exact, and how size and score behave."""

import io
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image
from skimage.color import hsv2rgb

import imgquant
from imgquant._kernels import counting, label_maps
from imgquant.color import OPAQUE
from imgquant.reconstruction.rdo import refinement
from tests.helpers import SAMPLES, encode_animation, encode_image, get_result_rgba, load_frames, make_noise, make_photo


def compute_max_error(result, image):
    return np.abs(get_result_rgba(result)[..., :3] - image.astype(int)).max()


def read_palette(data):
    return np.reshape(Image.open(io.BytesIO(data)).getpalette(), (-1, 3)).tolist()


def make_saturated_gradients():
    y, x = np.mgrid[:240, :360]
    hue_ramp = 255 * hsv2rgb(np.dstack([x / 360, np.ones_like(x), 1 - y / 300]))
    waves = 127.5 + 127.5 * np.dstack([np.sin(x / 40), np.sin(y / 30 + x / 70), np.cos((x - y) / 50)])
    return [np.uint8(hue_ramp + 0.5), np.uint8(waves + 0.5)]


@pytest.mark.parametrize("format", ["png", "gif"])
def test_black_stays_exact_behind_a_moving_glow(format):
    y, x = np.mgrid[:60, :200]
    glows = [np.clip(1 - np.hypot(x - 20 - 14 * step, y - 30) / 25, 0, 1) for step in range(12)]
    frames = np.uint8(np.array(glows)[..., None] ** [2, 1.3, 1] * 255)
    decoded = load_frames(imgquant.quantize(encode_animation(frames), 64, format=format).to_bytes())
    is_black = ~frames.any(axis=3)
    assert not decoded[is_black][:, :3].any()


@pytest.mark.parametrize("options", [{}, {"k": 16}, {"quality": 40}])
def test_nine_patch_markers_stay_exact(options):
    interior = np.dstack([make_photo((90, 60)), np.full((60, 90), 255, np.uint8)])
    image = np.pad(interior, [(1, 1), (1, 1), (0, 0)])
    image[0, 30:33] = (0, 0, 0, 255)
    image[20:22, 0] = (0, 0, 0, 255)
    image[-1, 1:4] = (255, 0, 0, 255)
    is_changed = (get_result_rgba(imgquant.quantize(image, **options)) != image).any(axis=2)
    assert is_changed.any()
    assert is_changed.sum() == is_changed[1:-1, 1:-1].sum()


@pytest.mark.parametrize("k", [16, 256])
def test_thin_solid_line_keeps_its_color(k):
    image = make_photo((400, 300))
    image[150, 20:380] = (0, 200, 83)
    line = get_result_rgba(imgquant.quantize(image, k))[150, 20:380, :3]
    assert np.abs(line - [0, 200, 83]).max() <= 10


def test_dark_gradient_is_smaller_than_its_nearest_mapping():
    y, x = np.mgrid[:400, :600]
    image = np.uint8(np.dstack([5 + y / 14, 8 + y / 12 + x / 90, 20 + y / 9 + x / 50]))
    searched = imgquant.quantize(image, dither="auto")
    nearest = imgquant.quantize(image, dither="none")
    assert len(searched.to_bytes()) < len(nearest.to_bytes())
    assert searched.quality > 94


@pytest.mark.parametrize("format", ["png", "gif", "webp"])
@pytest.mark.parametrize("k", [8, 64])
def test_higher_effort_is_never_both_larger_and_worse(format, k):
    photo = make_photo((300, 200))
    results = [imgquant.quantize(photo, k, effort=effort, format=format) for effort in ("fast", "default", "max")]
    for lower, higher in pairwise(results):
        assert len(higher.to_bytes()) <= len(lower.to_bytes()) or higher.quality >= lower.quality


@pytest.mark.parametrize("format", ["png", "gif", "webp"])
def test_searched_animation_is_never_both_larger_and_worse(format):
    default = imgquant.quantize(SAMPLES / "orbit.webp", 8, effort="default", format=format)
    fast = imgquant.quantize(SAMPLES / "orbit.webp", 8, effort="fast", format=format)
    assert len(default.to_bytes()) <= len(fast.to_bytes()) or default.quality >= fast.quality - 0.5


def test_icon_reaches_the_requested_quality_with_fewer_colors():
    icon = encode_image(make_photo((48, 32)))
    data = imgquant.quantize(icon, quality=70).to_bytes()
    assert imgquant.compare(icon, data).quality >= 70
    assert len(read_palette(data)) < 256


def test_cell_kernel_rejects_a_buffer_of_the_wrong_size():
    with pytest.raises(ValueError):
        label_maps.mark_color_cells(np.full(4, OPAQUE, np.uint32), np.zeros(100, np.uint8))


def test_sort_kernel_rejects_a_buffer_of_the_wrong_size():
    with pytest.raises(ValueError):
        counting.sort_samples(np.zeros(4, np.uint64), np.zeros(3, np.uint64))


def test_max_effort_keeps_an_unused_pinned_color():
    data = imgquant.quantize(make_photo((60, 40)), 4, pin="#00ffff", effort="max").to_bytes()
    assert [0, 255, 255] in read_palette(data)


@pytest.mark.parametrize("image", make_saturated_gradients())
def test_saturated_gradient_is_dithered_without_outliers(image):
    searched = imgquant.quantize(image)
    nearest = imgquant.quantize(image, space="rgb", dither="none")
    assert compute_max_error(searched, image) < 3 * compute_max_error(nearest, image)
    assert searched.quality > nearest.quality + 10


@pytest.mark.parametrize("effort", ["fast", "default"])
def test_low_contrast_gradient_has_no_more_banding_than_its_nearest_mapping(effort):
    y, x = np.mgrid[:280, :400] / 430
    image = np.uint8(np.dstack([5 + 50 * y, 8 + 45 * y + 15 * x, 20 + 80 * y + 25 * x]))
    searched = imgquant.quantize(image, 64, effort=effort, dither="auto")
    nearest = imgquant.quantize(image, 64, effort=effort, dither="none")
    assert searched.quality > nearest.quality - 4


def compute_refinement_gain(image, k, monkeypatch):
    refined_quality = imgquant.quantize(image, k).quality
    monkeypatch.setattr(refinement, "refit_palette", lambda distortion, chunks: distortion)
    return refined_quality - imgquant.quantize(image, k).quality


def test_refinement_raises_the_score_of_a_small_palette(monkeypatch):
    y, x = np.mgrid[:200, :300]
    image = np.uint8(np.dstack([0.7 * x, y, 0.4 * (x + y)]) + make_noise(200, 300, 3) // 8)
    assert compute_refinement_gain(image, 12, monkeypatch) > 1


def test_refinement_does_not_degrade_a_wide_and_short_image(monkeypatch):
    image = np.uint8(np.arange(24)[:, None, None] * [10, 8, 6] + make_noise(24, 12000, 3) // 32)
    assert compute_refinement_gain(image, 4, monkeypatch) > -1


def test_alpha_ramp_uses_every_entry():
    image = np.zeros((64, 256, 4), np.uint8)
    image[32:, :, 2] = 200
    image[..., 3] = np.arange(256)
    assert len(imgquant.quantize(image, 256).palette) == 256
