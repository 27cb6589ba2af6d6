"""Tests of imgquant.compression.generation: when the input itself may be the result."""

import io

import numpy as np
import pytest
from PIL import Image

import imgquant
from tests.helpers import encode_image, make_photo, make_shadow, run_cli_json


@pytest.mark.parametrize("target", [{"lossless": True}, {"quality": 99.5}])
@pytest.mark.parametrize("requirement", [{"transparent_index": 0}, {"pin": "#ff00ff"}])
def test_input_without_a_required_entry_is_not_kept_for_its_quality(target, requirement):
    source = encode_image(np.dstack([make_photo((96, 96)), make_shadow()[..., 3]]))
    with pytest.raises(imgquant.TargetError):
        imgquant.compress(source, **target, **requirement)


def test_jpeg_with_a_transparent_index_becomes_a_png():
    result = imgquant.compress(encode_image(make_photo(), "JPEG"), transparent_index=0)
    assert Image.open(io.BytesIO(result.data)).info["transparency"] == 0


def test_lossless_result_has_the_requested_size():
    result = imgquant.compress(encode_image(make_photo((240, 160))), lossless=True, resize=120)
    assert Image.open(io.BytesIO(result.data)).size == (120, 80)


def test_measurements_over_max_size_are_refused():
    values = np.random.default_rng(0).integers(0, 65536, (64, 64), np.uint16)
    with pytest.raises(imgquant.TargetError, match=r"max_size=1000 .* only under -k"):
        imgquant.compress(encode_image(values), max_size=1000)


def test_file_that_is_kept_for_its_payload_reports_its_own_size(tmp_path):
    path = tmp_path / "photo.jpg"
    path.write_bytes(encode_image(make_photo((240, 160)), "JPEG") + b"PK\x03\x04" + bytes(range(200)))
    [record] = run_cli_json("compress", path, "--in-place", "--resize", 120)
    assert record["output_width"] == 240


def test_notes_of_a_fixed_palette_are_passed_on(tmp_path):
    theme = tmp_path / "theme.css"
    theme.write_text(":root { --a: #000; --b: #fff; --c: rgb(1 2); }")
    [note] = imgquant.load_palette(theme).notes
    assert note in imgquant.compress(make_photo(), palette=theme).notes


def test_lossless_with_too_few_colors_has_a_note():
    result = imgquant.compress(encode_image(make_photo()), 4, lossless=True)
    assert "k=4 colours cannot store its values" in result.notes[0]


def test_lossless_over_max_size_names_the_size():
    with pytest.raises(imgquant.TargetError, match="max_size=100 is below"):
        imgquant.compress(encode_image(make_photo()), lossless=True, max_size=100)


@pytest.mark.parametrize("width", [8, 24, 100])
def test_second_resize_of_a_lossy_webp_in_place_changes_nothing(tmp_path, width):
    path = tmp_path / "photo.webp"
    path.write_bytes(encode_image(make_photo(), "WEBP"))
    run_cli_json("compress", path, "--in-place", "--resize", width)
    expected = path.read_bytes()
    run_cli_json("compress", path, "--in-place", "--resize", width)
    assert path.read_bytes() == expected
