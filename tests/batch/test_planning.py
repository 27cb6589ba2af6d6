"""Output paths, and the plans that are rejected before any work."""

import shutil
from pathlib import Path

import pytest

from imgquant.batch.jobs import PlannedOutput
from imgquant.batch.planning import Task, check_collisions
from imgquant.errors import OptionError
from tests.helpers import PHOTO, read_directory, run_cli, run_cli_error

ANY_FORMAT = r"\.(avif|webp)"


def test_two_inputs_with_one_output_are_rejected(tree):
    shutil.copy(PHOTO, "in/a b/logo.jpg")
    assert "would share" in run_cli_error("compress", tree, "-k", 8, "-o", "out", code=2)
    assert not Path("out").exists()


def test_output_with_the_name_of_a_possible_mask_is_rejected(tree):
    shutil.copy(PHOTO, "in/ROCKET-mask-2.jpg")
    assert "mask" in run_cli_error("segment", tree, "-o", "out", "--write", "image,masks", code=2)
    assert not Path("out").exists()


def test_suffix_pattern_reserves_every_matching_name():
    task = Task("a.png", {"image": PlannedOutput("a.avif", ANY_FORMAT)})
    with pytest.raises(OptionError, match=r"a\.webp could be overwritten"):
        check_collisions([task], ["a.webp"], [], in_place=False)


def test_suffix_pattern_does_not_reserve_other_stems_or_suffixes():
    tasks = [Task(f"{stem}.png", {"image": PlannedOutput(f"{stem}.avif", ANY_FORMAT)}) for stem in ("a", "b")]
    check_collisions(tasks, ["c.webp", "a.gif", "a.webp.txt"], [], in_place=False)


def test_file_url_collides_with_the_path_of_that_file(plots):
    output_url = f"local://{plots[0].resolve()}"
    assert "also an input" in run_cli_error("compress", plots[0], "-o", output_url, "-f", code=2)


def test_directory_name_with_a_dot_needs_a_slash_until_it_exists():
    run_cli("compress", PHOTO, "-o", "v1.2/")
    run_cli("compress", PHOTO, "-o", "v1.2")
    assert list(read_directory("v1.2")) == ["photo.jpg"]
