"""Classes that are learned from scribbles and from label rasters."""

import numpy as np
import pytest
import tifffile
from PIL import Image

import imgquant
from benchmarks.scribbles import compute_accuracy, draw_strokes, make_field, make_mosaic
from imgquant.segmentation.scribbles import Annotations
from imgquant.segmentation.supervised import FOLD_COUNT, assign_folds
from tests.segmentation.helpers import add_noise

HALVES = 1 + (np.arange(120) >= 60) * np.ones((120, 1), int)


def make_layer(*strokes):
    """Return transparent 120x120 RGBA with each (index, color) of `strokes` drawn on it."""
    layer = np.zeros((120, 120, 4), np.uint8)
    for index, color in strokes:
        layer[index] = (*color, 255)
    return layer


@pytest.mark.parametrize(("smooth", "min_accuracy"), [("auto", 0.97), (0, 0.83)])
def test_overlapping_normal_classes_reach_the_accuracy_of_kmeans(smooth, min_accuracy):
    values = add_noise(60 + 40 * HALVES, 20)
    labels = imgquant.segment(values, teach=draw_strokes(HALVES, 0), smooth=smooth).labels
    assert compute_accuracy(labels, HALVES) > min_accuracy


def test_texture_is_chosen_for_a_mosaic_and_survives_saving():
    image, labels = make_mosaic(0)
    taught = imgquant.segment(image, teach=draw_strokes(labels, 0))
    assert taught.estimates["features"] == "texture"
    taught.classes.save("c.json")
    np.testing.assert_array_equal(imgquant.segment(image, palette="c.json").labels, taught.labels)
    other_image, other_labels = make_mosaic(1)
    assert compute_accuracy(imgquant.segment(other_image, palette="c.json").labels, other_labels) > 0.8


def test_color_is_chosen_for_plants_on_soil():
    image, labels = make_field(0)
    assert imgquant.segment(image, teach=draw_strokes(labels, 0)).estimates["features"] == "color"


def test_class_of_several_colors_keeps_its_rare_one():
    levels = np.repeat([20, 60, 100, 140, 230], [40, 20, 8, 22, 30]) * np.ones((120, 1))
    labels = np.where(np.isin(levels, (60, 140)), 2, 1)
    raster = np.uint8(labels * (np.arange(120)[:, None] % 20 == 0))
    assert compute_accuracy(imgquant.segment(add_noise(levels, 2), teach=raster).labels, labels) > 0.99


@pytest.mark.parametrize(("dot", "color"), [(np.s_[90:93, 90:93], (0, 255, 0)), (np.s_[90:93, 90:93], (99, 0, 99))])
def test_separate_scribble_of_9_pixels_is_a_class(dot, color):
    values = 100.0 * HALVES
    values[80:100, 80:100] = 400
    layer = make_layer((np.s_[:40, :50], (255, 0, 0)), (np.s_[:40, 70:], (0, 0, 255)), (dot, color))
    assert imgquant.segment(add_noise(values, 3), teach=layer).stats[1]["pixels"] == 400


def test_blend_where_strokes_touch_is_not_a_class():
    layer = make_layer((np.s_[:40, :60], (255, 0, 0)), (np.s_[:40, 60:], (0, 0, 255)), (np.s_[:5, 60], (99, 0, 99)))
    assert imgquant.segment(100.0 * HALVES, teach=layer).count == 2


@pytest.mark.parametrize("kind", ["gray", "indexed", "int32", "float"])
def test_label_raster_gives_classes_in_the_order_of_its_values(kind):
    raster = np.uint8([0, 7, 3])[draw_strokes(HALVES, 0)]
    path = "labels.png" if kind in ("gray", "indexed") else "labels.tif"
    if kind == "gray":
        Image.fromarray(raster).save(path)
    elif kind == "indexed":
        indexed = Image.fromarray(raster)
        indexed.putpalette(list(range(255, 231, -1)))
        indexed.save(path)
    else:
        tifffile.imwrite(path, raster.astype(kind))
    result = imgquant.segment(add_noise(100 * HALVES, 3), teach=path)
    np.testing.assert_array_equal(result.labels, 3 - HALVES)
    assert [row["name"] for row in result.stats] == ["3", "7"]


def test_raster_with_one_label_is_rejected():
    with pytest.raises(imgquant.InputError, match="1 label other than 0"):
        imgquant.segment(1.0 * HALVES, teach=np.uint8(HALVES == 1))


def test_missing_data_do_not_change_the_texture_classes_beside_them():
    values = add_noise(np.zeros(HALVES.shape), 1) * HALVES**2 + 500
    values[50:70, 10:30] = np.nan
    labels = imgquant.segment(values, teach=draw_strokes(HALVES, 0), features="texture").labels
    np.testing.assert_array_equal(labels[:, :45], np.isfinite(values[:, :45]))


def test_each_stroke_lies_in_one_fold():
    rows, columns = np.nonzero(np.arange(40)[:, None] % 5 == np.zeros(30))
    folds = assign_folds(Annotations((rows, columns), np.zeros_like(rows), np.uint32([1]), ("",)), (40, 30))
    assert not np.ptp(folds.reshape(8, 30), axis=1).any()
    assert set(folds) == set(range(FOLD_COUNT))


def test_labels_do_not_depend_on_the_tile_size(monkeypatch):
    image, labels = make_mosaic(0)
    taught = imgquant.segment(image, teach=draw_strokes(labels, 0), features="texture", smooth=3)
    monkeypatch.setattr("imgquant.features.windows.MIN_TILE_SIZE", 100)
    np.testing.assert_array_equal(imgquant.segment(image, palette=taught.classes).labels, taught.labels)
