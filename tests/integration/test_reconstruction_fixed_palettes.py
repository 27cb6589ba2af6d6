"""Quantization to a palette that the user supplies, wholly or in part."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import imgquant
from tests.helpers import encode_image, get_result_rgba, make_noise, make_photo, make_shadow


@pytest.mark.parametrize("format", ["png", "gif"])
def test_order_and_unused_entries_are_preserved(format):
    result = imgquant.quantize(np.zeros((4, 4), np.uint8), palette="#f00,#0f0,#f00,#000")
    image = Image.open(io.BytesIO(result.to_bytes(format)))
    assert image.getpalette()[:12] == [255, 0, 0, 0, 255, 0, 255, 0, 0, 0, 0, 0]
    assert image.getpixel((0, 0)) == 3


def test_transparent_entry_is_appended():
    image = make_shadow()
    result = imgquant.quantize(image, palette="gameboy")
    assert len(result.palette) == 5
    np.testing.assert_array_equal(result.labels == 4, image[..., 3] < 128)


def test_palette_subset_includes_an_opaque_entry():
    image = np.uint8([[[0, 0, 0, 0]] + [[255, 0, 0, 128]] * 20 + [[255, 0, 0, 255]]])
    result = imgquant.quantize(image, 2, palette="#00000000,#ff000080,#fff,#000,#00f")
    assert get_result_rgba(result)[0, -1, 3] == 255


def test_subset_of_a_large_palette_is_ordered_and_near_a_fitted_palette():
    palette = make_noise(3000, 3)
    result = imgquant.quantize(make_photo(), 12, palette=palette, space="rgb", dither="none")
    fitted = imgquant.quantize(make_photo(), 12, space="rgb", dither="none")
    indices = [palette.tolist().index(color) for color in np.asarray(result.palette).tolist()]
    assert len(indices) == 12
    assert indices == sorted(indices)
    assert result.psnr > fitted.psnr - 2.5


def test_large_palette_requires_k():
    with pytest.raises(imgquant.OptionError, match="with -k"):
        imgquant.quantize(make_photo(), palette=make_noise(3000, 3))


@given(
    entry_count=st.integers(1, 300),
    k=st.integers(2, 40),
    image_channels=st.sampled_from([3, 4]),
    palette_channels=st.sampled_from([3, 4]),
    dither=st.sampled_from(["auto", "none", "ordered"]),
)
def test_only_colors_of_the_fixed_palette_are_used(entry_count, k, image_channels, palette_channels, dither):
    palette = make_noise(entry_count, palette_channels, seed=k)
    result = imgquant.quantize(make_noise(19, 23, image_channels), k, palette=palette, dither=dither)
    allowed_colors = {color.css for color in imgquant.load_palette(palette).colors} | {"#00000000"}
    assert {color.css for color in result.palette.colors} <= allowed_colors
    assert len(result.palette) <= k


@pytest.mark.parametrize("dither", ["auto", "none", "atkinson"])
def test_pinned_colors_are_included_and_the_others_are_fitted(dither):
    result = imgquant.quantize(make_photo(), 8, pin=["#00ffff", "802010"], dither=dither)
    assert {"#00ffff", "#802010"} < set(result.palette.hex)
    assert len(result.palette) == 8
    assert result.psnr > imgquant.quantize(make_photo(), 4, dither=dither).psnr


def test_image_with_few_colors_loads_as_those_colors(tmp_path):
    (tmp_path / "colors.png").write_bytes(encode_image(np.uint8([[[9, 9, 9], [1, 2, 3]], [[9, 9, 9], [200, 0, 0]]])))
    assert imgquant.load_palette("colors.png").hex == ["#090909", "#010203", "#c80000"]


def test_photo_loads_as_k_colors(tmp_path):
    (tmp_path / "photo.png").write_bytes(encode_image(make_photo()))
    assert len(imgquant.load_palette("photo.png", 7)) == 7
