"""Single tasks: replacing inputs in place, and the fields of a failed result."""

import os
import shutil
import sys
from pathlib import Path

import pytest

import imgquant
from tests.helpers import PHOTO, SAMPLES, encode_image, make_photo, read_directory, run_cli, run_cli_error


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-k 16",
        "--quality 60",
        "--max-size 9KB",
        "--palette pico8",
        "--palette websafe -k 9",
        "-k 9 --pin 0ff",
        "-k 7 --shared-palette",
        "-k 30 --effort max --dither ordered",
    ],
)
def test_in_place_is_idempotent_and_keeps_permissions(options):
    shutil.copytree(SAMPLES, "in", ignore=shutil.ignore_patterns("*.jpg", "*.tif", "plots"))
    for format in ("png", "gif", "webp"):
        Path(f"in/photo.{format}").write_bytes(encode_image(make_photo(), format, lossless=True))
    os.chmod("in/photo.png", 0o640)
    originals = read_directory("in")

    run_cli("compress", "in", "--in-place", *options.split())
    first_outputs = read_directory("in")
    assert first_outputs != originals
    assert first_outputs.keys() == originals.keys()

    run_cli("compress", "in", "--in-place", *options.split())
    assert read_directory("in") == first_outputs
    assert os.stat("in/photo.png").st_mode & 0o777 == 0o640


def test_in_place_rejects_a_change_of_format():
    shutil.copy(PHOTO, "a.png")
    assert "JPEG to PNG" in run_cli_error("compress", "a.png", "--in-place", "-k", 8, code=1)
    assert Path("a.png").read_bytes() == PHOTO.read_bytes()


def test_dry_run_predicts_a_change_of_format_in_place():
    shutil.copy(PHOTO, "a.jpg")
    assert "JPEG to PNG" in run_cli_error("compress", "a.jpg", "--in-place", "-k", 8, "--dry-run", code=1)


def test_in_place_skips_external_links_and_read_only_files(plots):
    shutil.copy(plots[0], "outside.png")
    Path("in/link.png").symlink_to("../outside.png")
    plots[0].chmod(0o444)
    originals = read_directory(".")
    assert run_cli("compress", "in", "--in-place", "-k", 4).out.count("skipped:") == 2
    changed_names = {name for name, data in read_directory(".").items() if data != originals[name]}
    assert changed_names == {"in/week2.png", "in/week3.png"}


@pytest.mark.skipif(sys.platform != "linux", reason="os.setxattr exists only on Linux")
def test_in_place_keeps_extended_attributes(plots):
    os.setxattr(plots[0], "user.note", b"value")
    [result] = imgquant.compress_files(plots[0], in_place=True, k=4).run()
    assert result.status == "written"
    assert os.getxattr(plots[0], "user.note") == b"value"


def test_in_place_keeps_a_link_that_is_given_as_a_file_url(plots):
    link = Path("link.png")
    link.symlink_to(plots[0])
    run_cli("compress", f"file://{link.absolute()}", "--in-place", "-k", 4)
    assert link.is_symlink()


def test_result_of_a_failed_write_keeps_its_measurements():
    Path("a.png").write_bytes(b"other content")
    [result] = imgquant.compress_files(PHOTO, "a.png", k=4).run()
    assert result.status == "failed"
    assert (result.width, result.height) == (600, 400)
    assert result.details["colors"] == 4
    assert result.output_bytes is None
