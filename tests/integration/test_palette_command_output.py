"""What `imgquant palette` prints and writes."""

import json
from pathlib import Path

import numpy as np
import pytest

import imgquant
from tests.helpers import BRAND, PHOTO, SAMPLES, encode_image, make_logo, run_cli, run_cli_error, run_cli_json


@pytest.fixture
def red_and_blue_paths():
    Path("red.png").write_bytes(encode_image(np.full((10, 30, 3), (255, 0, 0), np.uint8)))
    Path("blue.png").write_bytes(encode_image(np.full((10, 10, 3), (0, 0, 255), np.uint8)))
    return "red.png", "blue.png"


@pytest.fixture
def white_path():
    Path("white.png").write_bytes(encode_image(np.full((4, 4), 255, np.uint8)))
    return "white.png"


def write_logo_theme(output_path, *options):
    Path("logo.png").write_bytes(encode_image(make_logo()))
    run_cli("palette", "logo.png", "-o", output_path, *options)
    return Path(output_path).read_text()


def test_shared_palette_has_common_colors_and_shares_for_each_input(red_and_blue_paths):
    red_record, blue_record = run_cli_json("palette", *red_and_blue_paths, "--shared-palette", "-o", "both.hex")
    assert red_record["colors"] == blue_record["colors"]
    assert red_record["input_shares"] == [1, 0]
    assert blue_record["input_shares"] == [0, 1]
    assert Path("both.hex").read_text().split() == ["ff0000", "0000ff"]


def test_one_output_for_several_inputs_requires_shared_palette(red_and_blue_paths):
    assert "--shared-palette" in run_cli_error("palette", *red_and_blue_paths, "-o", "both.gpl", code=2)


def test_json_has_every_color_field(white_path):
    [record] = run_cli_json("palette", white_path)
    assert record["colors"] == [
        {
            "hex": "#ffffff",
            "rgb": [255, 255, 255],
            "alpha": 255,
            "share": 1,
            "name": "white",
            "oklch": [1, 0, 0],
            "text": "#000000",
            "contrast": 21,
            "roles": ["dominant", "light"],
        }
    ]
    assert not Path("outputs").exists()


def test_colors_are_printed_and_no_file_is_written_by_default(white_path):
    assert "#ffffff 100.0%  white" in run_cli("palette", white_path).out
    assert not Path("outputs").exists()


def test_transparent_image_has_no_colors():
    Path("empty.png").write_bytes(encode_image(np.zeros((4, 4, 4), np.uint8)))
    [record] = run_cli_json("palette", "empty.png")
    assert record["colors"] == []
    assert "transparent" in run_cli("palette", "empty.png").out
    assert not Path("outputs").exists()


def test_lightness_order_puts_the_darkest_first():
    [record] = run_cli_json("palette", PHOTO, "--sort", "lightness")
    lightnesses = [color["oklch"][0] for color in record["colors"]]
    assert len(lightnesses) == 6
    assert lightnesses == sorted(lightnesses)


def test_palette_file_is_converted_to_another_format():
    run_cli("palette", SAMPLES / "logo.png", "-k", "auto", "-o", "brand.ase")
    run_cli("palette", "brand.ase", "-o", "brand.css")
    stylesheet = Path("brand.css").read_text()
    for hex_code in ("#fffaf0", "#0f766e", "#f59e0b", "#1e293b"):
        assert hex_code in stylesheet


def test_css_theme_has_prefixed_colors_and_roles():
    stylesheet = write_logo_theme("theme.css", "--prefix", "Brand")
    assert "  --brand-white: #ffffff;\n" in stylesheet
    assert "--brand-dominant: var(--brand-white);" in stylesheet
    assert imgquant.load_palette("theme.css").hex == BRAND


def test_scss_theme_has_prefixed_roles():
    assert "$brand-vibrant: $brand-red;" in write_logo_theme("theme.scss", "--prefix", "Brand")
    assert imgquant.load_palette("theme.scss").hex == BRAND


def test_design_tokens_have_colors_and_role_aliases():
    tokens = json.loads(write_logo_theme("theme.tokens.json"))["color"]
    assert tokens["white"] == {
        "$type": "color",
        "$value": {"colorSpace": "srgb", "components": [1, 1, 1], "hex": "#ffffff"},
    }
    assert tokens["dominant"]["$value"] == "{color.white}"
    assert imgquant.load_palette("theme.tokens.json").hex == BRAND


@pytest.mark.parametrize(
    ("name", "color_count", "expected_entries"),
    [
        ("spectra6", 7, {2: "#ffff00", 3: "#ff0000", 5: "#0000ff", 6: "#00ff00"}),
        ("bwr", 3, {2: "#ff0000"}),
        ("cga", 16, {1: "#0000aa", 6: "#aa5500", 8: "#555555", 14: "#ffff55"}),
        ("ega", 64, {6: "#aaaa00", 20: "#aa5500", 63: "#ffffff"}),
        ("c64", 16, {1: "#ffffff", 6: "#352879"}),
        ("nes", 64, {0x0F: "#000000", 0x16: "#b53120"}),
    ],
)
def test_builtin_palette_is_printed_in_hardware_index_order(name, color_count, expected_entries):
    [record] = run_cli_json("palette", name)
    hex_codes = [color["hex"] for color in record["colors"]]
    assert len(hex_codes) == color_count
    assert {index: hex_codes[index] for index in expected_entries} == expected_entries
