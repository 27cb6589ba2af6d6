"""Tests of `imgquant.metrics.ssimulacra2`."""

import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import imgquant
from imgquant.arrays import downsample_by_two
from imgquant.color import SRGB_TO_LINEAR, XYB, composite_over, unpack_rgba
from imgquant.metrics import ssimulacra2
from imgquant.metrics.ssimulacra2 import BACKGROUND_LEVELS, ESTIMATE_MARGIN, compute_ssimulacra2, estimate_ssimulacra2
from imgquant.parallel import thread_limit
from tests.helpers import make_photo
from tests.metrics.helpers import pack_rgb

BLUR_TAPS = np.array([0.009414, 0.036011, 0.109335, 0.212929, 0.264621, 0.212929, 0.109335, 0.036011, 0.009414])


def convert_to_xyb(linear_rgb):
    responses = np.cbrt(np.tensordot(XYB.input_matrix, linear_rgb, 1) + XYB.bias) - np.cbrt(XYB.bias)
    y, x, b = np.tensordot(XYB.output_matrix, responses, 1)
    return np.array([x + 0.42, y + 0.01, b + 0.55])


def compute_reference_norms(original, result, border_mode):
    """Return the (channel, norm) errors of one scale, by the published formulas in float64."""

    def blur(planes):
        return ndimage.convolve1d(
            ndimage.convolve1d(planes, BLUR_TAPS, 1, mode=border_mode), BLUR_TAPS, 2, mode=border_mode
        )

    original_mean, result_mean = blur(original), blur(result)
    covariance = blur(original * result) - original_mean * result_mean
    variance_sum = blur(original**2) - original_mean**2 + blur(result**2) - result_mean**2
    ssim = (1 - (original_mean - result_mean) ** 2) * (2 * covariance + 0.0009) / (variance_sum + 0.0009)
    edge_change = (1 + abs(result - result_mean)) / (1 + abs(original - original_mean)) - 1
    error_maps = np.maximum([1 - ssim, edge_change, -edge_change], 0)
    return np.vstack([error_maps.mean(axis=(2, 3)), (error_maps**4).mean(axis=(2, 3)) ** 0.25]).T


def compute_reference_score(original, result, border_mode):
    weights = ssimulacra2.WEIGHTS.reshape(3, 6, 6)
    errors = []
    for level in BACKGROUND_LEVELS:
        levels = unpack_rgba(composite_over(np.array([original, result]), (level, level, level)))[..., :3]
        linear_rgb = np.moveaxis(SRGB_TO_LINEAR[levels].astype(float), -1, 1)
        error = 0
        for scale in range(6):
            error += (weights[:, scale] * compute_reference_norms(*map(convert_to_xyb, linear_rgb), border_mode)).sum()
            linear_rgb = downsample_by_two(linear_rgb)
        errors.append(error)
    return ssimulacra2._convert_error_to_score(max(errors))


def score_posterized_photo(mask, size=(240, 160)):
    photo = make_photo(size)
    return compute_ssimulacra2(pack_rgb(photo), pack_rgb(photo & mask))


@pytest.mark.parametrize("size", [(1, 1), (7, 30), (240, 160)])
def test_equal_images_score_100(size):
    assert score_posterized_photo(0xFF, size) == 100


@pytest.mark.parametrize("size", [(6, 6), (240, 160)])
def test_score_decreases_with_distortion(size):
    scores = [score_posterized_photo(mask, size) for mask in (0xFE, 0xF8, 0xE0)]
    assert 100 > scores[0] > scores[1] > scores[2]


def test_tile_shape_does_not_change_the_score(monkeypatch):
    expected = score_posterized_photo(0xF0)
    monkeypatch.setattr(ssimulacra2, "TILE_HEIGHT", 22)
    assert score_posterized_photo(0xF0) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("level", BACKGROUND_LEVELS)
def test_lost_transparency_is_penalized_even_if_it_matches_one_background(level):
    gray = np.full((32, 32, 3), level, np.uint8)
    assert compute_ssimulacra2(pack_rgb(gray, alpha=0), pack_rgb(gray)) < 50


@pytest.mark.parametrize("has_alpha", [False, True])
@pytest.mark.parametrize(
    ("size", "border_mode"),
    [
        ((16, 16), "reflect"),
        ((33, 47), "reflect"),
        ((112, 140), "reflect"),
        ((113, 140), "constant"),
        ((259, 131), "constant"),
        ((1, 1), "reflect"),
        ((1, 300), "reflect"),
        ((257, 3), "reflect"),
        ((66, 300), "reflect"),
    ],
)
def test_score_equals_the_reference(size, border_mode, has_alpha):
    photo = make_photo(size)
    original = pack_rgb(photo, photo[..., 0] if has_alpha else 255)
    result = original & 0xFFF0F8F0
    expected = compute_reference_score(original, result, border_mode)
    assert compute_ssimulacra2(original, result) == pytest.approx(expected, abs=0.01)


def test_damage_next_to_identical_tiles_is_scored_in_full():
    original = pack_rgb(make_photo((300, 200)))
    result = original.copy()
    result[62:64, 126:128] ^= 0x808080
    expected = compute_reference_score(original, result, "constant")
    assert compute_ssimulacra2(original, result) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("length", [60, 600, 60_000])
@pytest.mark.parametrize("thickness", [1, 2, 7, 8, 16])
def test_thin_gradient_in_two_colors_scores_under_70(thickness, length, transposed):
    ramp = np.linspace(0, 1, length)
    gradients = [
        pack_rgb(np.tile((20, 60, 160) + positions[:, None] * (230, 100, -120), (thickness, 1, 1)).astype(np.uint8))
        for positions in (ramp, np.where(ramp < 0.5, 0.25, 0.75))
    ]
    assert compute_ssimulacra2(*(pixels.T if transposed else pixels for pixels in gradients)) < 70


@pytest.fixture(scope="module")
def large_photo():
    return pack_rgb(make_photo((900, 700)))


@pytest.mark.parametrize("score", [compute_ssimulacra2, estimate_ssimulacra2])
def test_thread_count_does_not_change_the_score(large_photo, score):
    with thread_limit.set(1):
        expected = score(large_photo, large_photo & 0xFFF8F8F8)
    with thread_limit.set(3):
        assert score(large_photo, large_photo & 0xFFF8F8F8) == expected


@pytest.mark.parametrize("mask", [0xFFFFFFFF, 0xFFFEFEFE, 0xFFF8FCF8, 0xF0F0F0F0])
def test_estimate_is_close_to_the_score(large_photo, mask):
    expected = compute_ssimulacra2(large_photo, large_photo & mask)
    assert estimate_ssimulacra2(large_photo, large_photo & mask) == pytest.approx(expected, abs=ESTIMATE_MARGIN / 2)


@pytest.mark.parametrize("corner", [(0, 0), (333, 500), (690, 890)])
def test_estimate_finds_local_damage_among_small_errors(large_photo, corner):
    result = large_photo & 0xFFFEFEFE
    y, x = corner
    result[y : y + 10, x : x + 10 : 2] ^= 0x808080
    expected = compute_ssimulacra2(large_photo, result)
    assert estimate_ssimulacra2(large_photo, result) == pytest.approx(expected, abs=ESTIMATE_MARGIN)


def test_estimate_of_an_icon_is_the_score():
    original = pack_rgb(make_photo((128, 128)))
    assert estimate_ssimulacra2(original, original & 0xFFF0F0F0) == compute_ssimulacra2(original, original & 0xFFF0F0F0)


def test_narrower_thumbnail_is_smaller_at_the_same_score():
    photo = make_photo((600, 400))
    sizes = [len(imgquant.compress(photo, format="webp", resize=width).data) for width in (84, 160, 240)]
    assert sizes == sorted(sizes)


@pytest.mark.parametrize("shape", [(16, 16), (40, 64), (100, 100)])
def test_quality_target_keeps_a_small_gray_gradient_within_30_levels(shape):
    ramp = np.broadcast_to(np.linspace(0, 255, shape[1]).astype(np.uint8), shape)
    result = Image.open(io.BytesIO(imgquant.quantize(ramp, quality=80).to_bytes())).convert("L")
    assert np.abs(np.asarray(result, int) - ramp).max() <= 30


@pytest.mark.parametrize("shape", [(600, 1), (1, 600), (600, 4), (8, 600)])
def test_quality_target_keeps_a_thin_gradient_within_30_levels(shape):
    ramp = np.linspace((20, 60, 160), (250, 160, 40), max(shape)).astype(np.uint8)
    strip = np.broadcast_to(ramp[:, None] if shape[0] > shape[1] else ramp, (*shape, 3))
    result = Image.open(io.BytesIO(imgquant.quantize(strip, quality=80).to_bytes())).convert("RGB")
    assert np.abs(np.asarray(result, int) - strip).max() <= 30
