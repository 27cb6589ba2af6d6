"""`--update` leaves the outputs of a fresh run, and skips those that are up to date."""

import os
import shutil

import pytest

import imgquant
from tests.batch.helpers import run_batch_statuses, run_cli_statuses
from tests.helpers import PHOTO, read_directory, run_cli


def test_update_redoes_only_missing_and_modified_outputs(tree):
    arguments = ("compress", tree, "-o", "out", "-k", 4)
    run_cli(*arguments)
    os.remove("out/ROCKET.png")
    os.utime("out/a b/logo.png", (1, 1))
    assert run_cli_statuses(*arguments, "--update") == ["written", "written", "skipped"]
    assert run_cli_statuses(*arguments, "--update") == ["skipped"] * 3


@pytest.mark.parametrize("function_name", ["compress_files", "segment_files", "palette_files"])
def test_update_redoes_outputs_after_an_option_changes(plots, function_name):
    plan_batch = getattr(imgquant, function_name)
    plan_batch(plots[0], "out", k=3, update=True).run()
    assert run_batch_statuses(plan_batch(plots[0], "out", k=3, update=True)) == ["skipped"]
    assert run_batch_statuses(plan_batch(plots[0], "out", k=2, update=True)) == ["written"]


def test_update_redoes_outputs_after_the_shared_palette_changes(plots):
    arguments = ("segment", "in", "-k", 3, "--shared-palette", "--write", "labels")
    run_cli(*arguments, "-o", "out")
    assert run_cli_statuses(*arguments, "-o", "out", "--update") == ["skipped"] * 3
    shutil.copy(PHOTO, "in")
    run_cli(*arguments, "-o", "out", "--update")
    run_cli(*arguments, "-o", "fresh")
    assert read_directory("out") == read_directory("fresh")


def test_update_reads_the_shared_palette_from_the_manifest(plots):
    imgquant.compress_files("in", "out", k=4, shared_palette=True, jobs=1).run()
    batch = imgquant.compress_files("in", "out", k=4, shared_palette=True, jobs=1, update=True)
    batch.on_sample = lambda: pytest.fail("an input was sampled again")
    assert run_batch_statuses(batch) == ["skipped"] * 3


def test_interrupted_run_records_its_finished_tasks(plots):
    results = iter(imgquant.compress_files("in", "out", k=4, jobs=1))
    next(results)
    results.close()
    batch = imgquant.compress_files("in", "out", k=4, jobs=1, update=True)
    assert run_batch_statuses(batch) == ["skipped", "written", "written"]


@pytest.mark.parametrize("extra_options", [(), ("--shared-palette",)])
def test_update_follows_options_inputs_and_missing_outputs(plots, extra_options):
    def update_outputs(k, directory="out"):
        outputs = ("--write", "labels,masks", "-o", directory, "--stats", f"{directory}/s.csv")
        return run_cli_statuses("segment", "in", "-k", k, *outputs, *extra_options, "--update")

    update_outputs(6)
    assert update_outputs(3) == ["written"] * 3
    assert update_outputs(3) == ["skipped"] * 3

    os.remove("out/week2-mask-3.png")
    assert update_outputs(3) == ["skipped", "written", "skipped"]

    shutil.copy(PHOTO, plots[0])
    os.utime(plots[0], (1, 1))
    assert update_outputs(3)[0] == "written"
    assert update_outputs(3, "fresh")[0] == "written"
    assert read_directory("out") == read_directory("fresh")
