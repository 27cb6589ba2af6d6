"""`--update` removes the outputs of deleted inputs and superseded variants, and no other file."""

import json
import os
from pathlib import Path

import pytest

import imgquant
from imgquant.batch.build_manifest import MANIFEST_NAME
from tests.helpers import encode_image, make_photo, read_directory, run_cli


def write_images(*paths):
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode_image(make_photo((48, 32))))


def update_outputs(inputs="in", output="out", **options):
    batch = imgquant.compress_files(inputs, output, **{"k": 4, "update": True, "jobs": 1} | options)
    batch.run()
    return batch


@pytest.fixture
def deleted_input():
    """Compress three inputs to `out/`, and delete `in/icons/c.png`."""
    write_images("in/a.png", "in/b.png", "in/icons/c.png")
    update_outputs(update=False)
    os.remove("in/icons/c.png")


def test_output_of_a_deleted_input_is_removed_and_counted(deleted_input):
    text = run_cli("compress", "in", "-o", "out", "-k", 4, "--update").out
    assert sorted(os.listdir("out")) == [MANIFEST_NAME, "a.png", "b.png"]
    assert "c.png: removed" in text
    assert "2 skipped; 1 stale output removed" in text


def test_removed_output_leaves_the_manifest(deleted_input):
    update_outputs()
    assert list(json.loads(Path("out", MANIFEST_NAME).read_text())) == ["a.png", "b.png"]


def test_edited_output_of_a_deleted_input_stays(deleted_input):
    Path("out/icons/c.png").write_bytes(b"edited")
    update_outputs()
    assert Path("out/icons/c.png").read_bytes() == b"edited"


@pytest.mark.parametrize(
    "options",
    [
        {"inputs": "in/a.png"},
        {"include": "a.png"},
        {"exclude": "icons"},
        {"update": False},
        {"update": False, "force": True},
        {"dry_run": True},
    ],
)
def test_run_that_does_not_update_the_deleted_input_removes_nothing(deleted_input, options):
    update_outputs(**options)
    assert list(read_directory("out")) == ["a.png", "b.png", "icons/c.png"]


def test_dry_run_counts_the_output_that_would_be_removed(deleted_input):
    assert "1 stale output would be removed" in update_outputs(dry_run=True).summary()


def test_source_may_be_named_by_another_path(deleted_input):
    update_outputs(os.path.abspath("in"), "./out/")
    assert list(read_directory("out")) == ["a.png", "b.png"]


def test_outputs_of_another_source_stay(deleted_input):
    write_images("other/d.png")
    update_outputs("other")
    update_outputs("in")
    assert list(read_directory("out")) == ["a.png", "b.png", "d.png"]


def test_output_stays_if_its_input_is_behind_a_link(deleted_input):
    write_images("elsewhere/c.png")
    os.rmdir("in/icons")
    os.symlink("../elsewhere", "in/icons")
    update_outputs()
    assert Path("out/icons/c.png").exists()


def test_output_that_a_renamed_input_writes_again_stays(deleted_input):
    os.rename("in/a.png", "in/a.jpg")
    update_outputs()
    assert list(read_directory("out")) == ["a.png", "b.png"]


def test_entry_without_an_origin_as_in_0_3_0_is_never_removed(deleted_input):
    path = Path("out", MANIFEST_NAME)
    entries = json.loads(path.read_text())
    del entries["icons/c.png"]["origin"]
    path.write_text(json.dumps(entries))
    update_outputs()
    assert Path("out/icons/c.png").exists()


def test_copy_of_a_deleted_file_is_removed():
    write_images("in/a.png")
    Path("in/style.css").write_text("a{}")
    update_outputs(copy_others=True)
    os.remove("in/style.css")
    update_outputs(copy_others=True)
    assert list(read_directory("out")) == ["a.png"]


def test_all_masks_of_a_deleted_input_are_removed(plots):
    imgquant.segment_files("in", "out", k=2, write="masks,labels", jobs=1).run()
    plots[0].unlink()
    imgquant.segment_files("in", "out", k=2, write="masks,labels", jobs=1, update=True).run()
    assert {name.partition("-")[0] for name in read_directory("out")} == {"week2", "week3"}


@pytest.mark.parametrize(
    "options",
    [
        {"widths": [32], "format": "png,gif"},
        {"widths": [16, 32], "format": "gif"},
        {"format": "gif,webp"},
        {"format": "png"},
    ],
)
def test_update_of_variants_equals_a_fresh_run(options):
    write_images("in/icons/a.png")
    update_outputs(widths=[16, 32], format="png,gif")
    predicted_paths = update_outputs(dry_run=True, **options).totals.removed_paths
    assert update_outputs(**options).totals.removed_paths == predicted_paths
    update_outputs(output="fresh", **options)
    assert read_directory("out") == read_directory("fresh")


def test_runs_with_one_format_each_may_share_a_directory():
    write_images("in/a.png")
    update_outputs(format="webp")
    update_outputs(format="gif")
    assert list(read_directory("out")) == ["a.gif", "a.webp"]


def test_another_job_does_not_supersede_variants():
    write_images("in/a.png")
    update_outputs(widths=[16])
    imgquant.palette_files("in", "out", update=True).run()
    assert Path("out/a-16w.png").exists()


def test_variants_of_a_failed_input_stay():
    write_images("in/a.png")
    update_outputs(widths=[16, 32])
    Path("in/a.png").write_bytes(b"damaged")
    update_outputs(widths=[16])
    assert list(read_directory("out")) == ["a-16w.png", "a-32w.png"]


def test_build_manifest_holds_no_absolute_path(tmp_path):
    write_images("in/a.png")
    update_outputs(tmp_path / "in", tmp_path / "out", widths=[16])
    assert tmp_path.name not in Path("out", MANIFEST_NAME).read_text()
