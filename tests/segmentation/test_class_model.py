"""The class model and its conversion to and from a palette."""

from dataclasses import replace

import numpy as np

import imgquant
from imgquant.features.extractor import FeatureExtractor
from imgquant.segmentation.api import load_pages, segment_image
from imgquant.segmentation.class_model import ClassModel, convert_model_to_palette, convert_palette_to_model
from imgquant.segmentation.options import resolve_segment_options
from tests.helpers import make_photo
from tests.segmentation.helpers import make_square_image


def test_conversion_round_trip_preserves_saved_classes():
    classes = imgquant.segment(make_square_image("u2", 200, 900), 2).classes
    assert convert_palette_to_model(classes).extractor.knee is not None
    assert convert_model_to_palette(convert_palette_to_model(classes)) == classes


def test_sorting_keeps_each_centroid_with_its_class():
    class_centroids = [np.array([[0.0], [9.0]]), np.array([[5.0]]), np.array([[20.0]])]
    model = ClassModel.from_centroids(FeatureExtractor("values", (1,), 1), class_centroids, np.uint32([1, 2, 3]))
    model = replace(model, shares=(0.2, 0.5, 0.3)).sort_by_share()
    classes, _ = model.classify_planes(np.array([[0.0, 5.0, 9.0, 20.0]]))
    assert classes.tolist() == [2, 0, 2, 1]
    assert model.colors.tolist() == [2, 3, 1]


def test_poor_fit_adds_a_note_to_the_result_but_not_to_the_image():
    options = resolve_segment_options(palette="ff00ff,00ff00")
    image = load_pages(make_photo(), options)
    [note] = segment_image(image, options, options.classes).notes
    assert "do not fit" in note
    assert not image.notes
