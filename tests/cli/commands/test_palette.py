"""Tests of the `imgquant palette` command."""

import json
from pathlib import Path

import PIL.Image

from tests.helpers import SAMPLES, run_cli


def test_shared_palette_is_printed_once():
    output = run_cli("palette", SAMPLES / "plots", "--shared-palette", "-k", 3, "-j", 1).out
    assert output.splitlines().count("shared palette") == 1


def test_ramp_is_printed_under_its_color():
    Path("sea.hex").write_text("2b7fff")
    lines = run_cli("palette", "sea.hex", "--ramps").out.splitlines()
    assert lines[2].endswith("500 #2b7fff")
    assert lines[3].split()[::2] == ["600", "700", "800", "900", "950"]


def test_flat_color_is_reported_as_background():
    PIL.Image.new("RGB", (8, 8), "red").save("flat.png")
    output = run_cli("palette", "flat.png", "--ignore-background").out
    assert output.splitlines()[1] == "  no colours: every pixel is part of the background"


def test_unreadable_theme_color_is_counted_in_the_notes():
    Path("theme.css").write_text(":root { --sea: #00f; --bad: #ggg }")
    [note] = json.loads(run_cli("palette", "theme.css", "-k", 1, "--json").out)["notes"]
    assert note.startswith("left out 1 unreadable colour")
