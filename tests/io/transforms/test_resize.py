"""Tests of `imgquant.io.transforms.resize`."""

import numpy as np
import PIL.Image
import pytest

import imgquant
from imgquant.color import SRGB_TO_LINEAR, pack_rgba, unpack_rgba
from imgquant.core.image import MAX_PIXELS, Frame, Image
from imgquant.io.transforms import parse_resize, resize_image
from tests.helpers import get_result_rgba, make_photo
from tests.io.transforms.helpers import enlarge, make_sprite


def resize(image, size, **options):
    return get_result_rgba(imgquant.quantize(image, resize=size, **options))


def make_rgb_stripes():
    return np.uint8([[[255, 0, 0], [0, 255, 0], [0, 0, 255]]]).repeat(60, axis=0).repeat(60, axis=1)


def make_checkerboard():
    return np.uint8(255 * (np.add(*np.mgrid[:64, :64]) % 2))


def make_rectangle(top):
    image = np.zeros((128, 256, 4), np.uint8)
    image[top:100, 20:236] = (200, 30, 30, 255)
    return image


@pytest.mark.parametrize(("value", "expected"), [(640, (640, None)), ("X480", (None, 480)), ((64, 48), (64, 48))])
def test_size_is_parsed(value, expected):
    assert parse_resize(value) == expected


@pytest.mark.parametrize("value", ["x", 0, "50%", (None, None)])
def test_invalid_size_is_rejected(value):
    with pytest.raises(imgquant.OptionError, match="resize="):
        parse_resize(value)


@pytest.mark.parametrize(
    ("size", "fit", "expected_shape", "padding_pixel_count"),
    [
        (60, "contain", (40, 60), 0),
        ("x80", "contain", (80, 120), 0),
        ("60x60", "contain", (40, 60), 0),
        ("50x60", "cover", (60, 50), 0),
        ("60x60", "pad", (60, 60), 1200),
    ],
)
def test_fit_mode_determines_the_output_size(size, fit, expected_shape, padding_pixel_count):
    rgba = resize(make_photo(), size, fit=fit)
    assert rgba.shape[:2] == expected_shape
    assert (rgba[..., 3] == 0).sum() == padding_pixel_count


def test_cover_crops_the_center():
    assert (resize(make_rgb_stripes(), "20x20", fit="cover")[:, 4:-4, :3] == [0, 255, 0]).all()


def test_padding_has_the_background_color():
    assert resize(make_rgb_stripes(), "30x30", fit="pad", background="#123456")[0, 0].tolist() == [18, 52, 86, 255]


def test_resampling_is_in_linear_light():
    assert resize(make_checkerboard(), 8)[4, 4, 0] == 188  # The sRGB level of 50% luminance.


def test_transparent_pixels_contribute_no_color():
    image = np.where(make_checkerboard()[..., None], np.uint8([255, 0, 0, 255]), np.uint8([0, 255, 0, 0]))
    assert resize(image, 8)[4, 4] == pytest.approx([255, 0, 0, 127.5], abs=0.5)


def test_color_is_weighted_by_alpha():
    image = np.where(make_checkerboard()[..., None], np.uint8([255, 0, 0, 255]), np.uint8([0, 255, 0, 1]))
    assert resize(image, 8)[4, 4, 1] < 20


@pytest.mark.parametrize("top", range(16, 24))
def test_downscaled_shape_has_straight_edges_with_hard_alpha(top):
    alpha = resize(make_rectangle(top), 31, hard_alpha=True)[..., 3]
    assert (alpha[:, 4:-4] == alpha[:, 4:5]).all()


@pytest.mark.parametrize("top", range(16, 24))
def test_downscaled_shape_has_no_ringing(top):
    alpha = resize(make_rectangle(top), 31, hard_alpha=False)[..., 3]
    assert not alpha[0].any()
    assert (alpha[4:10, 4:-4] == 255).all()


def resize_rgba(rgba, size, fit="contain", **options):
    image = Image(rgba.shape[1], rgba.shape[0], lambda: iter([Frame.from_pixels(pack_rgba(rgba))]))
    return unpack_rgba(resize_image(image, parse_resize(size), fit, MAX_PIXELS, **options).get_first_pixels())


def make_gray_rgba(levels):
    return np.array(PIL.Image.fromarray(np.uint8(levels)).convert("RGBA"))


@pytest.mark.parametrize(("source_scale", "output_scale"), [(1, 10), (1, 2), (8, 1), (8, 2), (4, 6), (10, 3)])
def test_pixel_art_keeps_square_pixels(source_scale, output_scale):
    resized = resize_rgba(enlarge(make_sprite(), source_scale), 16 * output_scale)
    np.testing.assert_array_equal(resized, enlarge(make_sprite(), output_scale))


@pytest.mark.parametrize(
    ("width", "resample", "keeps_colors"),
    [(8, "auto", True), (40, "auto", False), (40, "nearest", True), (32, "lanczos", False)],
)
def test_resample_method_determines_whether_colors_are_kept(width, resample, keeps_colors):
    resized = resize_rgba(make_sprite(), width, resample=resample)
    assert np.isin(pack_rgba(resized), pack_rgba(make_sprite())).all() == keeps_colors


@pytest.mark.parametrize("background", [20, 61, 128])
@pytest.mark.parametrize("width", [25, 50, 133])
def test_reduced_bright_shape_has_no_dark_outline(background, width):
    distances = np.hypot(*(np.mgrid[:200, :200] - 100))
    levels = np.interp(distances, [60, 61], [255, background])
    assert resize_rgba(make_gray_rgba(levels), width)[..., 0].min() == background


@pytest.mark.parametrize("width", [30, 75, 170])
def test_reduced_fine_detail_keeps_its_luminance(width):
    levels = np.where(np.random.default_rng(0).random((300, 300)) < 0.2, 255, 30)
    resized = resize_rgba(make_gray_rgba(levels), width)
    assert SRGB_TO_LINEAR[resized[..., 0]].mean() == pytest.approx(SRGB_TO_LINEAR[levels].mean(), rel=0.04)


@pytest.mark.parametrize(
    ("size", "fit", "expected_shape"),
    [
        (400, "contain", (60, 180)),
        (90, "contain", (30, 90)),
        ("400x200", "pad", (200, 400)),
        ("90x90", "cover", (60, 60)),
    ],
)
def test_output_size_without_upscaling(size, fit, expected_shape):
    rgba = make_gray_rgba(make_rgb_stripes()[..., 0])
    assert resize_rgba(rgba, size, fit, upscale=False).shape[:2] == expected_shape


def test_padding_without_upscaling_keeps_the_pixels():
    np.testing.assert_array_equal(resize_rgba(make_sprite(), "32x32", "pad", upscale=False)[8:24, 8:24], make_sprite())
