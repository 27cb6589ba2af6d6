"""Whole runs: failures, dry runs, totals and interruptions."""

import shutil
import signal
import subprocess
from pathlib import Path

import pytest

import imgquant
from imgquant.storage import get_temporary_prefix
from tests.batch.helpers import TREE_OUTPUTS
from tests.helpers import COMMAND, PHOTO, read_directory, run_cli


def test_one_bad_file_does_not_stop_the_others(tree):
    (tree / "bad\n\x1b.png").write_bytes(b"no")
    process = run_cli("compress", tree, "-k", 4, "-o", "out", "--shared-palette", code=1)
    assert sorted(read_directory("out")) == TREE_OUTPUTS
    assert len(process.err.splitlines()) == 1
    assert "1 failed" in process.out
    assert process.out.splitlines()[-1].endswith("bad\\n\\x1b.png")


def test_dry_run_writes_nothing(tree):
    run_cli("compress", tree, "--dry-run")
    assert not Path("outputs").exists()


def test_totals_leave_out_the_bytes_of_copied_files(plots):
    Path("in/notes.txt").write_text("text" * 1000)
    batch = imgquant.compress_files("in", "out", k=4, copy_others=True, jobs=1)
    results = batch.run()
    assert batch.totals.output_bytes == sum(result.output_bytes for result in results)


def test_totals_of_a_segmentation_compare_no_sizes(plots):
    batch = imgquant.segment_files("in", "out", k=2, jobs=1)
    batch.run()
    assert batch.summary() == "3 files: 3 written"


@pytest.mark.parametrize("signal_name", ["SIGKILL", "SIGINT"])
def test_update_completes_a_killed_run_and_removes_its_temporary_files(signal_name):
    file_count = 40
    Path("in").mkdir()
    for index in range(file_count):
        shutil.copy(PHOTO, f"in/{index:02}.jpg")
    arguments = ("compress", "in", "-k", "256", "-o", "out")
    process = subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.readline()
    process.send_signal(getattr(signal, signal_name))
    _, stderr = process.communicate(timeout=60)  # The pipes close only when the workers have exited too.
    assert b"Traceback" not in stderr
    expected = imgquant.quantize(PHOTO).to_bytes()
    assert all(path.read_bytes() == expected for path in Path("out").glob("*.png"))

    Path("out", get_temporary_prefix("39.png") + "-0123abcd.tmp").write_bytes(b"partial")
    run_cli(*arguments, "--update")
    assert read_directory("out") == {f"{index:02}.png": expected for index in range(file_count)}
