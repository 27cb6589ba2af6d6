"""Objects with two classes: the detector's estimates, overrides, filters and saved classes."""

import json
from pathlib import Path

import numpy as np
import pytest

import imgquant
from benchmarks.draw_samples import nuclei
from tests.helpers import SAMPLES, encode_image, run_cli, run_cli_error, run_cli_json
from tests.segmentation.helpers import add_noise, make_disc_mask, make_square_image

NUCLEI = SAMPLES / "nuclei.tif"
FOUR_DISCS = make_disc_mask((200, 200), [(50, 50, 14), (50, 150, 14), (150, 50, 14), (150, 150, 14)])
LARGE_DISCS = [(60, 60 + 100 * index, 30) for index in range(3)]
SMALL_DISCS = [(150, 30 + 40 * index, 5) for index in range(7)]
MIXED_DISCS = make_disc_mask((200, 320), LARGE_DISCS + SMALL_DISCS)


def render_mask(mask, seed=0):
    return np.uint16(add_noise(400 + 300 * mask, 10, seed))


def count_objects(values, **options):
    return imgquant.segment(values, 2, split=True, **options).object_count


def test_discs_on_poisson_noise_are_counted():
    assert count_objects(np.random.default_rng(0).poisson(0.7 + 5 * FOUR_DISCS).astype(np.uint16)) == 4


@pytest.mark.parametrize("convert", [np.uint16, lambda values: 255 - values, lambda values: 0.01 * values - 7])
def test_objects_do_not_depend_on_dtype_gain_or_inversion(convert):
    values = np.uint8((nuclei()[0] / 4).clip(0, 255))
    expected = imgquant.segment(values, 2, split=True).object_labels
    assert np.mean(imgquant.segment(convert(values), 2, split=True).object_labels != expected) < 1e-3


@pytest.mark.parametrize("k", [2, 3, "auto"])
def test_objects_that_cover_most_of_the_image_are_not_the_background(k):
    mask = make_disc_mask((200, 200), [(20 + 40 * row, 20 + 40 * column, 18) for row, column in np.ndindex(5, 5)])
    result = imgquant.segment(render_mask(mask * np.where(np.arange(200) < 40, 0.7, 1)), k, split=True)
    assert result.object_count == 25


@pytest.mark.parametrize("index", [np.s_[:, 150:], np.s_[:, 90:110], np.s_[:60, :60], np.s_[100, 20:180]])
def test_shape_that_is_not_compact_is_one_object(index):
    mask = np.zeros((200, 200), bool)
    mask[index] = True
    np.testing.assert_array_equal(imgquant.segment(render_mask(mask), 2, objects=True).object_labels, mask)


@pytest.mark.parametrize("kind", ["gradient", "photon counts"])
def test_empty_well_with_an_artifact_has_no_objects(kind):
    random = np.random.default_rng(0)
    values = {
        "gradient": render_mask(np.linspace(0, 1, 200) * np.ones((200, 1))),
        "photon counts": random.poisson(0.1, (200, 200)).astype(np.uint16),
    }
    assert count_objects(values[kind]) == 0


def test_empty_well_has_no_objects_and_a_note():
    result = imgquant.segment(render_mask(np.zeros((200, 200))), 2, split=True)
    assert result.objects == []
    assert "no objects" in result.notes[0]


@pytest.mark.parametrize("options", [{"k": 2, "split": True}, {"k": 3, "polarity": "dark"}, {"features": "texture"}])
def test_image_without_data_has_no_objects(options):
    result = imgquant.segment(np.full((20, 20), np.nan, np.float32), **options)
    assert not result.labels.any()
    assert result.objects == []


@pytest.mark.parametrize(
    ("options", "expected_counts"),
    [({"min_area": 20}, (10, 0)), ({"min_area": 200}, (3, 7)), ({"min_area": 20, "max_area": 200}, (7, 3))],
)
@pytest.mark.parametrize("split", [False, True])
def test_area_limits_select_objects_and_report_the_others(options, expected_counts, split):
    result = imgquant.segment(render_mask(MIXED_DISCS), 2, split=split, **options)
    assert (result.object_count, result.filtered_count) == expected_counts


@pytest.mark.parametrize("classes", [{"k": 2}, {"palette": "000,fff"}])
@pytest.mark.parametrize("split", [False, True])
def test_objects_with_holes_sum_to_their_class(classes, split):
    discs = make_disc_mask((120, 220), [(60, 60, 35), (60, 160, 35)])
    holes = make_disc_mask((120, 220), [(60, 60, 8), (60, 160, 12)])
    result = imgquant.segment(np.uint8(255 * (discs & ~holes)), objects=True, split=split, **classes)
    first, second = (row["pixels"] for row in result.objects)
    assert first + second == result.stats[1]["pixels"]
    assert first + second == (discs.sum() if "k" in classes else (discs & ~holes).sum())


def test_object_cut_by_the_mask_is_on_the_edge():
    mask = np.ones(FOUR_DISCS.shape, bool)
    mask[:100, 150:] = False
    objects = imgquant.segment(render_mask(FOUR_DISCS), 2, split=True, mask=mask).objects
    assert [row["center_x"] > 100 > row["center_y"] for row in objects] == [row["on_edge"] for row in objects]
    assert count_objects(render_mask(FOUR_DISCS), mask=mask, exclude_edge=True) == 3


def test_reported_means_are_those_of_the_file():
    values = render_mask(FOUR_DISCS) + np.arange(200, dtype=np.uint16)
    result = imgquant.segment(values, 2, split=True)
    expected = [values[result.object_labels == label].mean() for label in range(1, 5)]
    assert [row["mean_1"] for row in result.objects] == pytest.approx(expected)


def test_overrides_are_reported_in_place_of_estimates():
    overrides = {"polarity": "bright", "diameter": 20, "background": "none", "smooth": 1.5, "min_area": 30}
    assert imgquant.segment(NUCLEI, 2, split=True, **overrides).estimates.items() >= overrides.items()


@pytest.mark.parametrize(("polarity", "expected_count"), [("bright", 4), ("dark", 0)])
def test_polarity_selects_the_side_of_the_objects(polarity, expected_count):
    assert count_objects(render_mask(FOUR_DISCS), polarity=polarity) == expected_count


@pytest.mark.parametrize(("polarity", "expected_label"), [("bright", 2), ("dark", 1)])
def test_polarity_selects_the_object_class_of_a_fixed_palette(polarity, expected_label):
    objects = imgquant.segment(np.uint8(255 * FOUR_DISCS), palette="000,fff", polarity=polarity).objects
    assert {row["label"] for row in objects} == {expected_label}


def test_objects_of_overrides_polarity():
    result = imgquant.segment(render_mask(FOUR_DISCS), 2, polarity="bright", objects_of=1)
    assert [row["label"] for row in result.objects] == [1]


def test_result_line_and_json_show_the_estimates():
    arguments = "segment", NUCLEI, "-k", 2, "--split", "--exclude-edge", "--max-area", 300, "--write", "none"
    [record] = run_cli_json(*arguments)
    assert record["filtered_count"] > 0
    assert record["estimates"]["diameter"] == pytest.approx(19, rel=0.25)
    assert f"{record['filtered_count']} filtered out (polarity bright, diameter " in run_cli(*arguments).stdout.decode()


@pytest.mark.parametrize(
    "arguments",
    [("-k", 2), ("-k", 2, "--split"), ("-k", 3, "--split"), ("-k", 2, "--max-area", 400), ("-k", "auto", "--split")],
)
def test_saving_and_applying_classes_do_not_change_the_labels(arguments):
    command = "segment", NUCLEI, "--write", "labels,objects"
    run_cli(*command, *arguments, "-o", "plain")
    run_cli(*command, *arguments, "--save-palette", "c.json", "-o", "saved")
    run_cli(*command, "--palette", "c.json", "-o", "applied")
    for name in ("nuclei-labels.png", "nuclei-objects.png"):
        assert Path("saved", name).read_bytes() == Path("plain", name).read_bytes()
        assert Path("applied", name).read_bytes() == Path("plain", name).read_bytes()


@pytest.mark.parametrize(("path", "k"), [(NUCLEI, 2), (SAMPLES / "photo.jpg", 5)])
def test_save_palette_does_not_change_plain_kmeans(path, k):
    run_cli("segment", path, "-k", k, "--write", "labels", "-o", "plain.png")
    run_cli("segment", path, "-k", k, "--write", "labels", "-o", "saved.png", "--save-palette", "c.json")
    assert Path("saved.png").read_bytes() == Path("plain.png").read_bytes()


def test_study_shares_its_estimates_and_ignores_an_empty_well():
    Path("in").mkdir()
    for index, mask in enumerate([np.zeros((200, 200)), FOUR_DISCS, FOUR_DISCS * (np.arange(200) < 100)]):
        Path(f"in/{index}.png").write_bytes(encode_image(render_mask(mask, seed=index)))
    records = run_cli_json("segment", "in", "-k", 2, "--split", "--shared-palette", "--write", "none", "--jobs", 2)
    assert [record["object_count"] for record in records] == [0, 4, 2]
    assert len({record["estimates"]["diameter"] for record in records}) == 1


def test_shared_background_without_the_detector_needs_a_polarity():
    arguments = "-k", 3, "--shared-palette", "--background", 30
    assert "add --polarity" in run_cli_error("segment", SAMPLES / "plots", *arguments, code=2)


def test_sorted_classes_find_the_same_objects():
    result = imgquant.segment(NUCLEI, 2, split=True)
    reordered = imgquant.segment(NUCLEI, palette=result.classes.select_colors([1, 0]))
    np.testing.assert_array_equal(reordered.object_labels, result.object_labels)
    np.testing.assert_array_equal(reordered.labels, 3 - result.labels)


def test_option_that_contradicts_saved_classes_is_rejected():
    classes = imgquant.segment(NUCLEI, 2, split=True).classes
    with pytest.raises(imgquant.OptionError, match="polarity='dark' conflicts"):
        imgquant.segment(NUCLEI, palette=classes, polarity="dark")


@pytest.mark.parametrize(("field", "value"), [("diameter", -1), ("noise", "a"), ("band_weights", [1, 2]), ("size", 1)])
def test_invalid_saved_detector_is_reported(field, value):
    document = json.loads(imgquant.segment(make_square_image("u2", 200, 900), 2, split=True).classes.to_bytes("json"))
    document["objects"]["detector"][field] = value
    Path("c.json").write_text(json.dumps(document))
    with pytest.raises(imgquant.InputError, match="detector of the palette is invalid"):
        imgquant.segment(NUCLEI, palette="c.json")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--background", "wide"), "background='wide' must be auto, none or"),
        (("--smooth", "-1"), "smooth='-1' must be auto or"),
        (("--min-area", 9, "--max-area", 5), "max_area=5.0"),
        (("--diameter", 0), "diameter=0.0"),
        (("--regions", 3, "--features", "texture"), "drop --features"),
    ],
)
def test_invalid_option_is_a_usage_error(arguments, message):
    assert message in run_cli_error("segment", NUCLEI, *arguments, code=2)
