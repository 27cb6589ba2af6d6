"""Which files a task may replace or remove."""

import os
import shutil
from pathlib import Path
from unittest import mock

import pytest
from PIL import Image

import imgquant
from tests.helpers import PHOTO, read_directory, run_cli, run_cli_error


def write_masks(path, k, **options):
    [result] = imgquant.segment_files(path, "out", k=k, write="masks", **options).run()
    return result


def test_update_does_not_replace_an_original_beside_the_inputs(plots):
    shutil.copy(PHOTO, "in/week1.jpg")
    shutil.copy(PHOTO, "in/other.jpg")
    original = plots[0].read_bytes()
    for k in (8, 4):
        error = run_cli_error("compress", "in", "-o", "in", "--include", "*.jpg", "-k", k, "--update", code=1)
        assert "week1.png exists" in error
    assert plots[0].read_bytes() == original
    assert len(Image.open("in/other.png").getcolors()) == 4


def test_output_is_no_more_readable_than_its_input(plots):
    plots[0].chmod(0o600)
    run_cli("compress", plots[0], "-o", "a.png", "--report", "r.html")
    assert os.stat("a.png").st_mode & 0o777 == 0o600
    assert os.stat("r.html").st_mode & 0o777 == 0o600


def test_output_whose_status_is_unknown_is_not_overwritten(monkeypatch):
    filesystem = pytest.importorskip("fsspec").filesystem("memory")
    filesystem.pipe_file("a.png", b"original")
    monkeypatch.setattr(type(filesystem), "info", mock.Mock(side_effect=PermissionError("Forbidden")))
    [result] = imgquant.compress_files(PHOTO, "memory://a.png").run()
    assert "Forbidden" in result.error
    assert filesystem.cat_file("a.png") == b"original"


def test_update_removes_stale_masks_unless_they_were_edited(plots):
    write_masks(plots[0], k=4, update=True)
    Path("out/week1-mask-4.png").write_bytes(b"edited")
    write_masks(plots[0], k=2, update=True)
    assert list(read_directory("out")) == ["week1-mask-1.png", "week1-mask-2.png", "week1-mask-4.png"]


def test_update_keeps_an_output_kind_that_is_no_longer_requested(plots):
    imgquant.segment_files(plots[0], "out", k=2, write="labels,overlay", update=True).run()
    imgquant.segment_files(plots[0], "out", k=2, write="labels", update=True).run()
    assert Path("out/week1-overlay.png").exists()


def test_unrecorded_masks_of_an_earlier_run_are_noted(plots):
    write_masks(plots[0], k=3)
    [note] = write_masks(plots[0], k=2, force=True).notes
    assert note.startswith("week1-mask-3.png")


def test_temporary_file_of_any_mask_is_removed_by_the_next_run(plots, monkeypatch):
    def fail_on_third_mask(source, target):
        if target.endswith("mask-3.png"):
            shutil.copy(source, "leftover")
            temporary_paths.append(source)
            raise OSError("interrupted")
        os.rename(source, target)

    temporary_paths = []
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", fail_on_third_mask)
        write_masks(plots[0], k=3)
    shutil.move("leftover", temporary_paths[0])
    write_masks(plots[0], k=2, force=True)
    assert list(read_directory("out")) == ["week1-mask-1.png", "week1-mask-2.png"]
