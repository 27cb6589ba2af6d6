"""The file that `--manifest` writes."""

import base64
import io
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import imgquant
from imgquant.batch.placeholder import encode_placeholder
from imgquant.batch.results import TaskResult
from imgquant.batch.site_manifest import encode_site_manifest
from imgquant.io.loader import load_image
from tests.helpers import BRAND, SAMPLES, encode_image, make_logo, make_noise


def write_manifest(inputs="in", output="out/images", **options):
    options = {"widths": [40, 80], "format": "webp,png", "update": True, "jobs": 1} | options
    results = imgquant.compress_files(inputs, output, manifest="out/m.json", **options).run()
    return results, Path("out/m.json").read_text()


@pytest.fixture(autouse=True)
def write_input(change_to_temporary_directory):
    Path("in").mkdir()
    Path("in/a, b.png").write_bytes(encode_image(make_logo(BRAND[2])))


def test_manifest_lists_outputs_relative_to_itself():
    _, text = write_manifest()
    manifest = json.loads(text)
    image = manifest["images"]["in/a, b.png"]
    assert manifest["version"] == 1
    assert list(image["outputs"][0]) == ["path", "format", "width", "height", "bytes", "quality"]
    assert image["outputs"][0]["path"] == "images/a, b-40w.webp"
    assert image["srcset"]["png"] == "images/a%2C%20b-40w.png 40w, images/a%2C%20b-80w.png 80w"
    assert image["color"] == BRAND[2]


def test_manifest_is_complete_after_an_update_that_skips_every_input():
    _, expected = write_manifest()
    Path("out/m.json").unlink()
    [result], text = write_manifest(output="./out/images/")
    assert result.status == "skipped"
    assert text == expected


def test_manifest_is_complete_if_the_earlier_run_wrote_none():
    imgquant.compress_files("in", "out/images", widths=[40, 80], format="webp,png", update=True).run()
    _, text = write_manifest()
    assert json.loads(text)["images"]["in/a, b.png"]["placeholder"].startswith("data:image/webp")


def test_failed_input_does_not_keep_the_manifest_from_listing_the_others():
    write_manifest()
    Path("in/damaged.png").write_bytes(b"damaged")
    _, text = write_manifest(widths=[20])
    assert json.loads(text)["images"]["in/a, b.png"]["outputs"][0]["width"] == 20


def test_manifest_holds_no_absolute_path(tmp_path):
    _, text = write_manifest(tmp_path / "in", tmp_path / "out")
    assert tmp_path.name not in text


@pytest.mark.parametrize(
    ("manifest_path", "expected_path"), [("m.json", "a.png"), ("ftp://user:secret@host/m.json", "out/a.png")]
)
def test_manifest_holds_no_credentials(manifest_path, expected_path):
    record = {"path": "ftp://user:secret@host/out/a.png", "format": "png", "width": 8}
    details = {"outputs": [record], "color": None, "placeholder": ""}
    result = TaskResult("https://user:secret@host/a.png?token=secret", details=details, relative_path="a.png")
    data = encode_site_manifest([result], manifest_path, "ftp://user:secret@host/out")
    assert b"secret" not in data
    assert json.loads(data)["images"]["a.png"]["outputs"][0]["path"] == expected_path


def test_transparent_image_has_no_color():
    Path("in/a, b.png").write_bytes(encode_image(np.zeros((8, 8, 4), np.uint8)))
    _, text = write_manifest()
    assert json.loads(text)["images"]["in/a, b.png"]["color"] is None


@pytest.mark.parametrize("shape", [(24, 24, 4), (16, 16, 4), (8, 8, 4), (300, 300, 3), (1, 900, 3)])
def test_placeholder_is_an_image_under_400_bytes(shape):
    data_uri = encode_placeholder(load_image(make_noise(*shape)))
    assert len(data_uri) < 400
    assert Image.open(io.BytesIO(base64.b64decode(data_uri.partition(",")[2]))).format == "WEBP"


@pytest.mark.parametrize("content", ['{"name": "site", "version": 1}', "[]", "not JSON"])
def test_update_does_not_replace_another_json_file(content):
    Path("package.json").write_text(content)
    with pytest.raises(imgquant.OutputError, match="is not a manifest"):
        imgquant.compress_files(SAMPLES / "logo.png", "out", manifest="package.json", update=True).run()
