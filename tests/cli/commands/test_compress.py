"""Tests of the `imgquant compress` command."""

import os
from pathlib import Path

import numpy as np
import pytest

import imgquant
from tests.helpers import PHOTO, encode_image, make_photo, read_directory, run_cli, run_cli_error, run_cli_json


def test_result_line_has_the_color_count_and_default_output_path():
    [line] = run_cli("compress", PHOTO, "-k", 8).out.splitlines()
    assert "8 colours, quality " in line
    assert line.endswith(os.path.join("outputs", "photo-k8.png"))


def test_repeated_run_reports_the_same_bytes_as_the_library():
    run_cli("compress", PHOTO, "-k", 8)
    [record] = run_cli_json("compress", PHOTO, "-k", 8)
    expected = {
        "status": "written",
        "error": None,
        "width": 600,
        "height": 400,
        "colors": 8,
        "input_bytes": PHOTO.stat().st_size,
        "output_bytes": os.path.getsize(record["output"]),
    }
    assert read_directory("outputs") == {"photo-k8.png": imgquant.quantize(PHOTO, 8).to_bytes()}
    assert record.items() >= expected.items()


def test_dash_reads_stdin_and_writes_stdout():
    process = run_cli("compress", "-", "-k", 4, "-o", "-", stdin=PHOTO.read_bytes())
    assert process.stdout == imgquant.quantize(PHOTO, 4).to_bytes()


def test_existing_output_is_preserved_without_force():
    Path("a.png").write_bytes(b"existing")
    assert "--force" in run_cli_error("compress", PHOTO, "-o", "a.png", code=1)
    assert Path("a.png").read_bytes() == b"existing"


def test_force_overwrites_an_output_but_never_an_input():
    Path("a.png").write_bytes(b"existing")
    run_cli("compress", PHOTO, "-o", "a.png", "--force")
    assert "also an input" in run_cli_error("compress", "a.png", "-k", 2, "-o", "./a.png", "--force", code=2)
    assert read_directory(".") == {"a.png": imgquant.quantize(PHOTO).to_bytes()}


@pytest.mark.parametrize(
    ("data", "expected_message"),
    [(None, "No such file"), (b"", "empty"), (b"hello", "not an image"), (PHOTO.read_bytes()[:9000], "truncated")],
    ids=["missing", "empty", "text", "truncated"],
)
def test_invalid_input_is_one_error_line_and_writes_nothing(data, expected_message):
    if data is not None:
        Path("a.jpg").write_bytes(data)
    line = run_cli_error("compress", "a.jpg", code=1)
    assert line.count("a.jpg") == 1
    assert expected_message in line
    assert not Path("outputs").exists()


def test_unwritable_output_is_reported():
    Path("file").touch()
    assert "cannot write" in run_cli_error("compress", PHOTO, "-o", "file/a.png", code=1)


def test_failed_write_leaves_no_partial_file():
    resource = pytest.importorskip("resource")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))

    line = run_cli_error("compress", PHOTO, "-o", "a.png", code=1, preexec_fn=limit_file_size)
    assert "cannot write" in line
    assert not os.listdir()


@pytest.fixture
def ramp_path():
    """Write a PNG that is smaller than any quantized version of it."""
    path = Path("ramp.png")
    path.write_bytes(encode_image(np.tile(np.arange(256, dtype=np.uint8), (32, 1))))
    return path


def test_input_is_kept_if_the_result_would_be_larger(ramp_path):
    [record] = run_cli_json("compress", ramp_path)
    assert record["status"] == "kept"
    assert Path(record["output"]).read_bytes() == ramp_path.read_bytes()


def test_explicit_k_is_applied_even_if_the_result_is_larger(ramp_path):
    [record] = run_cli_json("compress", ramp_path, "-k", 100)
    assert record["status"] == "written"
    assert record["colors"] <= 100


def test_unachievable_quality_keeps_a_png():
    Path("a.png").write_bytes(encode_image(make_photo()))
    [record] = run_cli_json("compress", "a.png", "--quality", 99.9)
    assert record["status"] == "kept"


def test_unachievable_quality_fails_a_format_conversion():
    line = run_cli_error("compress", PHOTO, "--quality", 99.9, "--format", "png", code=1)
    assert "the highest achievable score" in line


def test_larger_output_has_a_note_with_the_fix():
    Path("a.jpg").write_bytes(encode_image(make_photo(), "JPEG", quality=30))
    assert "larger than the input; try a smaller -k, --quality" in run_cli("compress", "a.jpg", "-k", 256).out
