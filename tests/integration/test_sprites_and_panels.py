"""Converting images to sprites and to the palettes and file formats of display hardware."""

import io
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import imgquant
from imgquant.color import srgb_to_linear
from tests.helpers import (
    PHOTO,
    compute_luminance,
    encode_animation,
    encode_image,
    get_result_rgba,
    load_frames,
    make_moving_square,
    make_photo,
    make_shadow,
    run_cli,
    run_cli_error,
    run_tool,
)

# Black, white, green, blue, red, yellow and orange, as a seven-color panel displays them.
MEASURED_EPAPER_PALETTE = "#393039,#b9bcb4,#3a5b46,#3d3b5e,#9c484b,#d0be47,#b16a49"
RED_AND_ORANGE_INDICES = [4, 6]
GRAY_LEVELS = [[0, 255, 85, 170, 255], [255, 0, 0, 0, 85]]


def make_solid_image(color):
    return np.full((96, 96, 3), color, np.uint8)


@pytest.fixture
def gray_path():
    Path("gray.png").write_bytes(encode_image(np.uint8(GRAY_LEVELS)))
    return "gray.png"


def test_every_frame_of_an_animation_is_resized():
    result = imgquant.compress(encode_animation(make_moving_square(), "GIF"), resize=36)
    assert load_frames(result.data).shape == (6, 24, 36, 4)


def test_jpeg_is_resized():
    result = imgquant.compress(PHOTO, resize=300)
    assert Image.open(io.BytesIO(result.data)).size == (300, 200)


@pytest.mark.parametrize("dither", ["auto", "atkinson", "blue-noise"])
def test_green_stays_green_on_a_measured_epaper_palette(dither):
    result = imgquant.quantize(make_solid_image((110, 160, 50)), palette=MEASURED_EPAPER_PALETTE, dither=dither)
    red, green, blue = srgb_to_linear(get_result_rgba(result)[..., :3] / 255).mean(axis=(0, 1))
    assert np.isin(result.labels, RED_AND_ORANGE_INDICES).mean() < 0.02
    assert green > red > blue


@pytest.mark.parametrize("dither", ["auto", "ordered"])
@pytest.mark.parametrize("level", [60, 128, 170])
def test_gray_is_dithered_with_only_black_and_white(dither, level):
    labels = imgquant.quantize(make_solid_image(level), palette="epaper7", dither=dither).labels
    assert labels.max() == 1
    assert labels.mean() == pytest.approx(compute_luminance([level] * 3), abs=0.01)


def test_solid_areas_are_not_dithered():
    indices = np.arange(4).repeat(16)[None].repeat(40, axis=0)
    assert np.array_equal(imgquant.quantize(np.uint8(85 * indices), palette="gameboy").labels, indices)


@pytest.mark.parametrize(("name", "forbidden_index"), [("spectra6", 4), ("nes", 0x0D)])
@pytest.mark.parametrize("dither", ["auto", "none", "ordered"])
def test_forbidden_hardware_index_is_not_used(name, forbidden_index, dither):
    assert forbidden_index not in imgquant.quantize(make_photo() // 2, palette=name, dither=dither).labels


def test_raw_output_packs_indices_and_pads_each_row(gray_path):
    run_cli("compress", gray_path, "--palette", "grey4", "-o", "gray.bin")
    assert Path("gray.bin").read_bytes() == bytes([0b00110110, 0b11000000, 0b11000000, 0b01000000])


def test_bits_sets_the_width_of_raw_indices(gray_path):
    assert imgquant.quantize(gray_path, palette="grey4", bits=4).to_bytes("raw").hex() == "031230300010"


def test_too_few_bits_are_rejected(gray_path):
    error = run_cli_error("compress", gray_path, "--palette", "grey4", "--bits", 1, "-o", "gray.raw", code=2)
    assert "raise --bits" in error


def test_bmp_output_has_the_palette_levels(gray_path):
    run_cli("compress", gray_path, "--palette", "grey4", "-o", "gray.bmp")
    assert np.asarray(Image.open("gray.bmp").convert("L")).tolist() == GRAY_LEVELS


def test_c_header_compiles_and_has_the_data(gray_path):
    run_cli("compress", gray_path, "--palette", "grey4", "-o", "9 lives.h")
    Path("main.c").write_text(
        '#include "9 lives.h"\nint main(void) { return image_9_lives_data[0] - 0x36 + IMAGE_9_LIVES_WIDTH - 5; }'
    )
    run_tool("gcc", "-Wall", "-Werror", "main.c", "-o", "program")
    assert subprocess.run(["./program"]).returncode == 0


@pytest.mark.parametrize("format_name", ["png", "gif"])
@pytest.mark.parametrize("options", [{"k": 8}, {"k": 8, "effort": "max"}, {"palette": "pico8"}, {}])
@pytest.mark.parametrize("transparent_index", [0, 5])
def test_transparent_entry_has_the_requested_index(format_name, options, transparent_index):
    alpha = make_shadow()[..., 3]
    rgba = np.dstack([make_photo((96, 96)), alpha])
    result = imgquant.quantize(
        rgba, transparent_index=transparent_index, hard_alpha=True, format=format_name, **options
    )
    image = Image.open(io.BytesIO(result.to_bytes()))
    assert np.array_equal(np.asarray(image) == transparent_index, alpha < 128)
    assert image.info["transparency"] == transparent_index


def test_color_displaced_by_the_transparent_entry_is_appended():
    sprite = np.uint8([[[0, 0, 0, 0], [0, 0, 0, 255], [255, 0, 77, 255]]])
    assert imgquant.quantize(sprite, palette="pico8", transparent_index=0).labels.tolist() == [[0, 16, 8]]
