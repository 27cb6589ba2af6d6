"""The names, records and totals of an input's widths and formats, and the combinations that are refused."""

import os
from pathlib import Path
from unittest import mock

import pytest
from PIL import Image

import imgquant
from imgquant.batch import compress_job
from tests.helpers import encode_image, make_photo, read_directory

VARIANT_OPTIONS = {"widths": "30,200", "format": "webp,jpeg", "jobs": 1}
VARIANT_NAMES = ["a-30w.webp", "a-90w.webp", "a-30w.jpg", "a-90w.jpg"]


@pytest.fixture(autouse=True)
def write_input(change_to_temporary_directory):
    Path("in").mkdir()
    Path("in/a.png").write_bytes(encode_image(make_photo((90, 60))))


def test_each_record_describes_its_file():
    [result] = imgquant.compress_files("in", "out", **VARIANT_OPTIONS).run()
    assert [Path(record["path"]).name for record in result.details["outputs"]] == VARIANT_NAMES
    for record in result.details["outputs"]:
        image = Image.open(record["path"])
        assert (record["format"], record["width"], record["height"]) == (image.format.lower(), *image.size)
        assert record["bytes"] == os.path.getsize(record["path"])


def test_variants_share_one_decode(monkeypatch):
    load_image = mock.Mock(wraps=compress_job.load_image)
    monkeypatch.setattr(compress_job, "load_image", load_image)
    imgquant.compress_files("in", "out", manifest="m.json", **VARIANT_OPTIONS).run()
    assert load_image.call_count == 1


def test_totals_count_every_variant():
    batch = imgquant.compress_files("in", "out", **VARIANT_OPTIONS)
    batch.run()
    assert batch.totals.output_bytes == sum(map(len, read_directory("out").values()))
    assert batch.summary().endswith("in 4 outputs")


def test_dry_run_lists_the_files_of_a_real_run():
    [result] = imgquant.compress_files("in", "out", dry_run=True, **VARIANT_OPTIONS).run()
    assert [Path(record["path"]).name for record in result.details["outputs"]] == VARIANT_NAMES
    assert not Path("out").exists()


def test_update_writes_a_missing_variant_again():
    imgquant.compress_files("in", "out", update=True, **VARIANT_OPTIONS).run()
    os.remove("out/a-90w.jpg")
    imgquant.compress_files("in", "out", update=True, **VARIANT_OPTIONS).run()
    assert read_directory("out").keys() == set(VARIANT_NAMES)


def test_auto_names_the_file_by_the_chosen_format():
    [result] = imgquant.compress_files("in", "out", format="auto").run()
    assert [Path("out", name) for name in read_directory("out")] == [Path(result.output)]
    assert Image.registered_extensions()[Path(result.output).suffix] == Image.open(result.output).format


def test_output_extension_chooses_the_coding_as_format_does():
    Path("b.webp").write_bytes(encode_image(make_photo((90, 60)), "WEBP", lossless=True))
    imgquant.compress_files("b.webp", "c.webp").run()
    assert Path("c.webp").read_bytes() == imgquant.compress("b.webp", format="webp").data


def test_bmp_of_24_bits_has_direct_colors():
    imgquant.compress_files("in/a.png", "a.bmp", palette="epaper7", bits=24).run()
    assert Image.open("a.bmp").mode == "RGB"


def test_wide_gamut_input_gives_the_bytes_of_compress(corpus):
    path = corpus / "cases" / "display_p3.png"
    imgquant.compress_files(path, "a.png", k=4).run()
    assert Path("a.png").read_bytes() == imgquant.compress(path, k=4).data


@pytest.mark.parametrize(
    ("options", "expected_name"),
    [
        ({}, "a-k256.png"),
        ({"lossless": True}, "a.png"),
        ({"format": "webp"}, "a.webp"),
        ({"format": "webp", "k": 8}, "a-k8.webp"),
        ({"format": "auto"}, "a.avif"),
        ({"quality": 70, "widths": 30}, "a-q70-30w.png"),
    ],
)
def test_default_name_has_a_color_count_only_for_a_palette(options, expected_name):
    [result] = imgquant.compress_files("in", dry_run=True, **options).run()
    assert Path(result.output) == Path("outputs", expected_name)


@pytest.mark.parametrize(
    ("other_name", "options"),
    [
        ("a.jpg", {"format": "auto"}),
        ("a.jpg", {"format": "avif,webp"}),
        ("a.jpg", {"format": "webp", "widths": 30}),
        ("a.jpg", {"format": "auto", "rules": [{"match": "*.jpg", "format": "avif"}]}),
        ("a.jpg", {"format": "webp", "widths": 30, "rules": [{"match": "*.jpg", "widths": 400}]}),
        ("a-90w.png", {"widths": 400, "include": "a.png", "copy_others": True}),
    ],
)
def test_variants_that_could_collide_are_refused(other_name, options):
    Path("in", other_name).touch()
    with pytest.raises(imgquant.OptionError, match=r"would share|could be overwritten"):
        imgquant.compress_files("in", "out", **options)


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ({"output": "a.webp", "widths": 30}, "several files"),
        ({"output": "-", "format": "avif,webp"}, "standard output"),
        ({"output": "a.png", "format": "auto"}, "conflicts with the extension"),
        ({"in_place": True, "widths": 30}, "--in-place"),
        ({"in_place": True, "format": "auto"}, "--in-place"),
        ({"check": True, "format": "png,webp"}, "--check"),
        ({"in_place": True, "rules": [{"match": "in", "widths": 30}]}, "rules for in"),
        ({"in_place": True, "manifest": "m.json"}, "manifest="),
        ({"manifest": "in/a.png"}, r"\.json"),
        ({"shared_palette": True, "format": "png,avif"}, "holds no palette"),
        ({"shared_palette": True, "rules": [{"match": "*.png", "k": 4}]}, "k=4"),
        ({"rules": [{"match": "*.png", "force": True}]}, "'force' is not an option"),
    ],
)
def test_bad_combination_is_refused_before_any_work(options, expected_message):
    with pytest.raises(imgquant.OptionError, match=expected_message):
        imgquant.compress_files("in", **options)


def test_report_compares_the_first_variant_at_its_size():
    [result] = imgquant.compress_files("in", "out", report="r.html", **VARIANT_OPTIONS).run()
    images = result.preview["views"][0]["images"]
    assert images["before"]["width"] == images["after"]["width"] == result.details["output_width"]
