"""Files that released versions wrote, which every later version must accept. stored/README.md lists their origin."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import imgquant
from imgquant.batch.build_manifest import MANIFEST_NAME
from tests.helpers import ROOT, SAMPLES

STORED = ROOT / "tests" / "stored"
OLD_MANIFEST = STORED / "imgquant-update-0.3.0.json"
# The sample that each kind of classes was fitted to.
CLASS_SAMPLES = {"color": "plots/week1.png", "taught": "field/day1.png", "bands": "landcover.tif", "knee": "nuclei.tif"}


def test_classes_from_0_2_0_keep_their_colors_and_space():
    classes = imgquant.load_palette(STORED / "classes-0.2.0.json")
    assert classes.hex == ["#705239", "#428434", "#d6c345"]
    assert classes.space == "lab"


def test_classes_from_0_2_0_give_the_stored_labels():
    classes = imgquant.load_palette(STORED / "classes-0.2.0.json")
    labels = imgquant.segment(SAMPLES / "plots" / "week1.png", palette=classes).labels
    np.testing.assert_array_equal(labels, Image.open(STORED / "week1-labels-0.2.0.png"))
    assert np.bincount(labels.ravel()).tolist() == [0, 5530, 2764, 922]


@pytest.mark.parametrize("kind", CLASS_SAMPLES)
def test_classes_from_0_3_0_give_the_stored_labels(kind):
    labels = imgquant.segment(SAMPLES / CLASS_SAMPLES[kind], palette=STORED / f"{kind}-classes-0.3.0.json").labels
    np.testing.assert_array_equal(labels, Image.open(STORED / f"{kind}-labels-0.3.0.png"))
    np.testing.assert_array_equal(labels, tifffile.imread(STORED / f"{kind}-labels-0.3.0.tif"))


def test_classes_from_0_3_0_split_the_objects_that_they_split():
    result = imgquant.segment(SAMPLES / "nuclei.tif", palette=STORED / "knee-classes-0.3.0.json", split=True)
    np.testing.assert_array_equal(result.object_labels, Image.open(STORED / "knee-objects-0.3.0.png"))


@pytest.mark.parametrize("extension", ["png", "tif"])
@pytest.mark.parametrize("kind", CLASS_SAMPLES)
def test_label_map_from_0_3_0_is_read_with_its_values(kind, extension):
    labels, pixel_counts = np.unique(Image.open(STORED / f"{kind}-labels-0.3.0.png"), return_counts=True)
    expected = {label: count for label, count in zip(labels.tolist(), pixel_counts.tolist(), strict=True) if label}
    path = STORED / f"{kind}-labels-0.3.0.{extension}"
    segmentation = imgquant.segment(path, k=len(expected), mask=path)
    assert {row["mean_1"]: row["pixels"] for row in segmentation.stats} == expected


@pytest.fixture
def output_from_0_3_0():
    """Recreate a directory in which 0.3.0 wrote a GIF beside its input, without the manifest."""
    Path("in").mkdir()
    shutil.copy(SAMPLES / "logo.png", "in")
    return Path(shutil.copy(STORED / "logo-0.3.0.gif", "in/logo.gif"))


def update_gif():
    [result] = imgquant.compress_files("in", "in", include="*.png", format="gif", k=2, update=True).run()
    return result


def test_update_replaces_an_output_that_a_manifest_from_0_3_0_lists(output_from_0_3_0):
    shutil.copy(OLD_MANIFEST, Path("in", MANIFEST_NAME))
    assert update_gif().status == "written"
    assert output_from_0_3_0.read_bytes() != (STORED / "logo-0.3.0.gif").read_bytes()


def test_update_does_not_replace_that_output_without_the_manifest(output_from_0_3_0):
    assert "logo.gif exists" in update_gif().error


def test_manifest_extends_the_layout_of_0_3_0(output_from_0_3_0):
    output_from_0_3_0.unlink()
    update_gif()
    old_entry = json.loads(OLD_MANIFEST.read_text())["logo.gif"]
    entry = json.loads(Path("in", MANIFEST_NAME).read_text())["logo.gif"]
    assert entry.keys() >= old_entry.keys()
    assert list(entry["outputs"]) == list(old_entry["outputs"])
    assert entry["details"].keys() >= old_entry["details"].keys()
