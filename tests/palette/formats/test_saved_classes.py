"""Tests of `imgquant.palette.formats.saved_classes`."""

import json
from dataclasses import replace

import pytest

import imgquant
from imgquant.palette.class_parameters import ClassEntry, ClassParameters, ObjectRules
from imgquant.palette.swatch import Swatch
from tests.palette.helpers import read_text

ENTRY = ClassEntry(centroids=((0.5, 2.0), (1.5, 3.0)))
PARAMETERS = ClassParameters(
    "values", (ENTRY,), bands=(1, 3), band_count=3, weights=(1.0, 0.5), knee=(10.0, 20.0), reach=0.25
)
CLASSES = imgquant.Palette((Swatch((1, 2, 3), name="soil"),), class_parameters=PARAMETERS)
DENSITY_PARAMETERS = replace(
    PARAMETERS,
    entries=(ENTRY._replace(fractions=(0.25, 0.75), is_object=True),),
    background=30.0,
    polarity="dark",
    probability_sigma=1.5,
    origin=(1.0, 2.0),
    whitening=((1.0, 0.0), (0.5, 2.0)),
    objects=ObjectRules(split=True, min_area=20.0),
)
DENSITY_CLASSES = replace(CLASSES, class_parameters=DENSITY_PARAMETERS)


@pytest.mark.parametrize("classes", [CLASSES, DENSITY_CLASSES])
def test_classes_round_trip(classes):
    assert read_text(classes.to_bytes("json").decode(), "json") == classes


@pytest.mark.parametrize(
    ("classes", "version"), [(imgquant.load_palette("pico8"), 2), (CLASSES, 2), (DENSITY_CLASSES, 3)]
)
def test_version_3_is_written_only_where_it_is_needed(classes, version):
    assert json.loads(classes.to_bytes("json"))["version"] == version


def test_sorting_keeps_each_entry_with_its_color():
    entries = ClassEntry(((9.0, 9.0),), is_object=True), ENTRY
    colors = Swatch((255, 255, 255)), Swatch((0, 0, 0))
    classes = imgquant.Palette(colors, class_parameters=replace(PARAMETERS, entries=entries))
    assert classes.sorted("lightness").class_parameters.entries == entries[::-1]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("background", -1),
        ("polarity", "up"),
        ("texture_scales", [1e9]),
        ("probability_sigma", float("nan")),
        ("origin", [1]),
        ("whitening", [[1, 0]]),
    ],
)
def test_invalid_features_are_reported_with_their_field(field, value):
    document = json.loads(DENSITY_CLASSES.to_bytes("json"))
    document["features"][field] = value
    with pytest.raises(imgquant.InputError, match=f"features.{field}"):
        read_text(json.dumps(document), "json")


@pytest.mark.parametrize(
    ("field", "value"),
    [("bands", []), ("bands", [1, 4]), ("weights", [1]), ("weights", [1, float("inf")]), ("knee", [1])],
)
def test_invalid_metric_is_reported_with_its_field(field, value):
    document = json.loads(CLASSES.to_bytes("json"))
    document["metric"][field] = value
    with pytest.raises(imgquant.InputError, match=f"metric.{field}"):
        read_text(json.dumps(document), "json")


@pytest.mark.parametrize("centroids", [[], [[1]], [[1, float("nan")]]])
def test_invalid_centroids_are_rejected(centroids):
    document = json.loads(CLASSES.to_bytes("json"))
    document["colors"][0]["centroids"] = centroids
    with pytest.raises(imgquant.InputError, match="class 1 needs centroids of 2"):
        read_text(json.dumps(document), "json")
