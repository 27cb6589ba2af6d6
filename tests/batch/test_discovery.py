"""Which files become inputs."""

import shutil
import zipfile
from pathlib import Path

import imgquant
from tests.batch.helpers import TREE_OUTPUTS
from tests.helpers import PHOTO, SAMPLES, read_directory, run_cli, run_cli_json


def list_input_names(*arguments):
    return [Path(record["input"]).name for record in run_cli_json("compress", *arguments, "--dry-run")]


def test_tree_is_mirrored_without_link_cycles_or_earlier_outputs(tree):
    (tree / "a b" / "loop").symlink_to("..")
    for _ in range(2):
        assert "4 files: 3 written, 1 other" in run_cli("compress", tree, "-k", 8, "-o", "in/out").out
    assert sorted(read_directory("in/out")) == TREE_OUTPUTS


def test_include_selects_files_ignoring_case(tree):
    assert list_input_names(tree, "--include", "*.jpg", "--include", "*.webp") == ["ROCKET.JPG", "orbit.webp"]


def test_exclude_matches_a_directory(tree):
    assert list_input_names(tree, "--exclude", "a b") == ["ROCKET.JPG"]


def test_pattern_may_be_a_single_string(tree):
    assert len(imgquant.compress_files(tree, include="*.webp")) == 1


def test_earlier_results_are_never_inputs():
    shutil.copy(SAMPLES / "logo.png", "a.png")
    run_cli("compress", ".")
    for _ in range(2):
        assert len(run_cli_json("palette", ".", "--shared-palette", "-o", "colors", "--format", "png")) == 1


def test_file_system_without_modification_times_can_be_read():
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.write(PHOTO, "photos/a.jpg")
    run_cli("compress", "zip://photos::a.zip", "-o", "out", "-k", 4, "--update")
    assert read_directory("out") == {"a.png": imgquant.quantize(PHOTO, 4).to_bytes()}
