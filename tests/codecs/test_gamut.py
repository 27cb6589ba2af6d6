"""Tests of imgquant.codecs.gamut, through the loader, the encoders and the comparison."""

import imagecodecs
import numpy as np
import pytest

import imgquant
from imgquant.codecs import gamut
from imgquant.codecs.encode import encode_indexed, encode_lossy
from imgquant.codecs.interface import LossyOptions
from imgquant.codecs.png.encoder import encode_png_samples
from imgquant.color import OPAQUE, pack_rgba, unpack_rgba
from imgquant.comparison import compute_image_psnr, compute_image_score
from imgquant.core.effort import DEFAULT_EFFORT, MAX_EFFORT
from imgquant.core.image import Metadata
from imgquant.core.indexed_image import IndexedImage
from imgquant.io import convert_colors, convert_to_srgb
from imgquant.io.loader import load_image
from tests.codecs.helpers import DISPLAY_P3_PROFILE, make_png, open_with_pillow
from tests.helpers import encode_image, make_noise

PROPHOTO_PROFILE = imagecodecs.cms_profile(
    "rgb", whitepoint=(0.3457, 0.3585), primaries=(0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001), gamma=1.8
)
P3_REDS = np.uint8([[255, 0, 0, 255], [241, 0, 0, 255]])  # sRGB clips both to its own red.


def encode_two_reds():
    return encode_image(P3_REDS[None].repeat(64, axis=0).repeat(32, axis=1), icc_profile=DISPLAY_P3_PROFILE)


def convert_samples(samples, source, target, dtype):
    values = imagecodecs.cms_transform((samples / 255).astype(np.float32), source, target, planar=False)
    return np.rint(values.clip(0, 1) * np.iinfo(dtype).max).astype(dtype)


def test_colors_outside_srgb_keep_their_values_and_profile():
    image = load_image(encode_two_reds(), keep_gamut=True)
    assert np.array_equal(np.unique(image.get_first_pixels()), np.sort(pack_rgba(P3_REDS)))
    assert imagecodecs.cms_info(image.metadata.icc_profile)["primaries"][0][0] == pytest.approx(0.68, abs=1e-3)
    assert len(image.metadata.icc_profile) < 700
    assert not image.has_converted_colors


@pytest.mark.parametrize("profile", [DISPLAY_P3_PROFILE, gamut.ADOBE_RGB_PROFILE, PROPHOTO_PROFILE], ids=range(3))
def test_srgb_colors_in_a_wide_space_are_converted(profile):
    surface_colors = make_noise(128, 128, 3)
    surface_colors[:64, :, 0] = 0
    surface_colors[:, :64, 1] = 255
    data = encode_image(convert_samples(surface_colors, gamut.SRGB_PROFILE, profile, np.uint8), icc_profile=profile)
    image = load_image(data, keep_gamut=True)
    assert image.metadata.icc_profile is None
    assert image.has_converted_colors
    assert np.array_equal(image.get_first_pixels(), load_image(data).get_first_pixels())


@pytest.mark.parametrize(("alpha", "is_wide"), [(255, True), (0, False)])
def test_one_visible_saturated_pixel_keeps_the_gamut(alpha, is_wide):
    samples = np.full((700, 700, 4), 255, np.uint8)
    samples[-3, 5] = 0, 200, 0, alpha
    image = load_image(encode_image(samples, icc_profile=DISPLAY_P3_PROFILE), keep_gamut=True)
    assert (image.metadata.icc_profile is not None) == is_wide


def test_code_points_become_a_profile():
    image = load_image(make_png(1, 8, 2, [b"\0\xff\0\0"], cICP=bytes([12, 13, 0, 1])), keep_gamut=True)
    assert image.metadata.icc_profile == gamut.DISPLAY_P3_PROFILE


@pytest.mark.parametrize("working_profile", [gamut.DISPLAY_P3_PROFILE, gamut.REC_2020_PROFILE], ids=["p3", "2020"])
def test_deep_prophoto_is_converted_without_banding(working_profile):
    ramp = np.zeros((1, 256, 3), np.uint8)
    ramp[..., 1] = np.arange(256)
    samples = convert_samples(ramp, working_profile, PROPHOTO_PROFILE, np.uint16)
    image = load_image(encode_png_samples(samples, Metadata(icc_profile=PROPHOTO_PROFILE)), keep_gamut=True)
    assert image.metadata.icc_profile == working_profile
    assert np.array_equal(unpack_rgba(image.get_first_pixels())[..., :3], ramp)


@pytest.mark.parametrize("frame_count", [1, 2])
@pytest.mark.parametrize("format", ["png", "webp"])
def test_indexed_encoders_write_the_profile(format, frame_count):
    indices = make_noise(frame_count, 8, 8) % 2
    metadata = Metadata(icc_profile=DISPLAY_P3_PROFILE)
    data = encode_indexed(IndexedImage(indices, pack_rgba(P3_REDS), (50,) * frame_count, metadata), format, MAX_EFFORT)
    assert open_with_pillow(data).info["icc_profile"] == DISPLAY_P3_PROFILE
    assert np.array_equal(load_image(data, keep_gamut=True).get_first_pixels(), pack_rgba(P3_REDS)[indices[0]])


@pytest.mark.parametrize("format", ["jpeg", "webp", "avif", "heif"])
def test_lossy_encoders_write_the_profile(format):
    image = load_image(encode_two_reds(), keep_gamut=True)
    data = encode_lossy(image, format, LossyOptions(90, "4:2:0", DEFAULT_EFFORT))
    assert open_with_pillow(data).info["icc_profile"] == image.metadata.icc_profile
    assert compute_image_psnr(image, load_image(data, keep_gamut=True)) > 38


@pytest.mark.parametrize("format", ["gif", "bmp"])
def test_formats_without_a_profile_get_srgb_colors(format):
    metadata = Metadata(icc_profile=DISPLAY_P3_PROFILE)
    data = encode_indexed(IndexedImage(np.uint8([[[0]]]), np.uint32([0xFF2333EA]), metadata=metadata), format)
    assert open_with_pillow(data).convert("RGB").getpixel((0, 0)) == pytest.approx((255, 0, 0), abs=2)


def test_conversion_to_srgb_clips_once():
    image = convert_to_srgb(load_image(encode_two_reds(), keep_gamut=True))
    assert np.unique(image.get_first_pixels()).tolist() == [OPAQUE | 0xFF]
    assert convert_to_srgb(image) is image


def test_packed_colors_are_converted_with_their_alpha():
    colors = convert_colors(np.uint32([0x800000FF]), None, DISPLAY_P3_PROFILE)
    assert unpack_rgba(colors)[0].tolist() == pytest.approx([234, 51, 35, 128], abs=1)


def test_clipping_is_scored_as_a_loss():
    original = load_image(encode_two_reds(), keep_gamut=True)
    clipped = convert_to_srgb(original)
    assert compute_image_score(original, clipped) < 80
    assert compute_image_psnr(clipped, original) < 20
    assert imgquant.compare(encode_two_reds(), unpack_rgba(clipped.get_first_pixels())).delta_e_mean > 3


def test_spaces_that_do_not_contain_each_other_meet_in_a_wider_one():
    assert gamut.select_common_profile(DISPLAY_P3_PROFILE, gamut.ADOBE_RGB_PROFILE) == gamut.REC_2020_PROFILE
    assert gamut.select_common_profile(None, gamut.ADOBE_RGB_PROFILE) == gamut.ADOBE_RGB_PROFILE
