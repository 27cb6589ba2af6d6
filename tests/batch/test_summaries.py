"""Tables, palettes and reports never replace data that they cannot restore."""

import shutil
from pathlib import Path

import pytest

from tests.helpers import SAMPLES, read_directory, run_cli, run_cli_error


@pytest.mark.parametrize("option", ["--stats", "--report", "--save-palette"])
def test_option_without_its_value_does_not_overwrite_an_image(plots, option):
    originals = read_directory("in")
    assert "never replaces" in run_cli_error("segment", "--shared-palette", option, *plots, "--force", code=2)
    assert read_directory("in") == originals


def test_in_place_does_not_let_a_report_replace_another_page():
    shutil.copy(SAMPLES / "logo.png", "a.png")
    Path("index.html").write_text("original")
    assert "--force" in run_cli_error("compress", "a.png", "--in-place", "--report", "index.html", code=1)
    assert Path("index.html").read_text() == "original"


def test_failed_run_keeps_the_existing_statistics(plots):
    options = ("--write", "none", "--stats", "s.csv", "--update")
    run_cli("segment", "in", *options)
    expected = Path("s.csv").read_bytes()
    run_cli("segment", "typo.png", *options, code=1)
    plots[0].write_bytes(b"damaged")
    assert "was not updated" in run_cli("segment", "in", *options, code=1).err
    assert Path("s.csv").read_bytes() == expected
