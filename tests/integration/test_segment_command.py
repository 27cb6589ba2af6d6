"""The files that `imgquant segment` writes, checked with independent readers."""

from pathlib import Path

import numpy as np
import pytest
import skimage.data
import tifffile
from PIL import Image
from skimage.measure import regionprops

import imgquant
from benchmarks.draw_samples import field, land_cover, strokes, write_geotiff
from tests.helpers import (
    PHOTO,
    SAMPLES,
    encode_image,
    make_noise,
    make_photo,
    make_shadow,
    read_directory,
    run_cli,
    run_cli_error,
    run_cli_json,
)
from tests.segmentation.helpers import make_square_image, read_csv_rows


def test_outputs_and_statistics_agree_with_regionprops():
    photo = make_photo((96, 96))
    alpha = make_shadow()[..., 3]
    Path("=a.png").write_bytes(encode_image(np.dstack([photo, alpha])))
    run_cli("segment", "=a.png", "-k", 3, "--write", "image,labels,overlay,masks", "--stats", "s.csv")
    suffixes = "segments", "labels", "overlay", "mask-1", "mask-2", "mask-3"
    assert set(read_directory("outputs")) == {f"=a-{suffix}.png" for suffix in suffixes}

    with Image.open("outputs/=a-labels.png") as label_image:
        assert label_image.mode == "I;16"
        labels = np.asarray(label_image)
    assert np.array_equal(labels == 0, alpha == 0)
    rendered = np.asarray(Image.open("outputs/=a-segments.png").convert("RGBA"))
    for row, region in zip(read_csv_rows("s.csv"), regionprops(labels, photo), strict=True):
        mask = labels == region.label
        assert row["input"] == "'=a.png"
        assert int(row["label"]) == region.label
        assert int(row["pixels"]) == region.area
        assert float(row["share"]) == pytest.approx(region.area / np.count_nonzero(labels))
        assert (float(row["center_y"]), float(row["center_x"])) == pytest.approx(region.centroid, abs=0.006)
        assert (int(row["min_y"]), int(row["min_x"]), int(row["max_y"]) + 1, int(row["max_x"]) + 1) == region.bbox
        assert (rendered[mask] == [*np.rint(region.intensity_mean), 255]).all()
        assert np.array_equal(Image.open(f"outputs/=a-mask-{region.label}.png"), np.where(mask, 255, 0))


def test_saved_shared_classes_reproduce_the_outputs():
    command = "segment", SAMPLES / "plots", "--write", "labels"
    fit_arguments = "-k", "auto", "--shared-palette", "--space", "oklab", "--save-palette", "classes.json"
    run_cli(*command, *fit_arguments, "--stats", "a.csv", "-o", "a")
    shares = np.reshape([float(row["share"]) for row in read_csv_rows("a.csv")], (3, 3))
    assert np.abs(shares - [[0.6, 0.3, 0.1], [0.35, 0.6, 0.05], [0.55, 0.45, 0]]).max() < 0.005

    apply_arguments = "--palette", "classes.json", "--stats", "b.csv", "-o", "b"
    run_cli(*command, *apply_arguments)
    assert read_directory("b") == read_directory("a")
    assert read_csv_rows("b.csv") == read_csv_rows("a.csv")
    run_cli(*command, *apply_arguments, "--update")
    assert read_csv_rows("b.csv") == read_csv_rows("a.csv")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--regions", 3, "-k", 3), "drop -k"),
        (("--shared-palette", "--spatial", 1), "colour alone"),
        (("--write", "lables"), "one of image"),
    ],
)
def test_invalid_options_are_usage_errors(arguments, message):
    assert message in run_cli_error("segment", PHOTO, *arguments, code=2)


def test_stack_has_one_set_of_classes_and_is_written_as_tiff():
    square_page = make_square_image("u2", 200, 900)
    empty_page = square_page[50:].repeat(2, 0)
    metadata = {"axes": "ZYX", "unit": "micron"}
    tifffile.imwrite("a.tif", np.stack([empty_page, square_page]), imagej=True, metadata=metadata, resolution=(4, 4))
    arguments = "-k", 2, "-o", ".", "--write", "image,labels,masks", "--stats", "s.csv", "--update"
    for _ in range(2):
        [record] = run_cli_json("segment", "a.tif", *arguments)
        assert record["output"].endswith("a-segments.tif")
    square_rows = read_csv_rows("s.csv")[1::2]
    assert [(row["page"], row["pixels"], row["area"], row["unit"]) for row in square_rows] == [
        ("1", "0", "0.0", "um"),
        ("2", "900", "56.25", "um"),
    ]
    assert (tifffile.imread("a-labels.tif") == 2).sum(axis=(1, 2)).tolist() == [0, 900]
    assert imgquant.segment("a-labels.tif", 2).pixel_size == (0.25, 0.25, "um")


def test_labels_keep_the_georeference():
    rasterio = pytest.importorskip("rasterio")
    bands, expected_classes = land_cover()
    write_geotiff("a.tif", bands)
    output_arguments = "--write", "labels", "--format", "tiff", "--stats", "s.csv", "--save-palette", "c.json"
    run_cli("segment", "a.tif", "-k", "auto", *output_arguments)
    with rasterio.open("a.tif") as source, rasterio.open("outputs/a-labels.tif") as output:
        assert output.crs == source.crs
        assert output.crs.to_epsg() == 32633
        assert output.transform == source.transform
        assert output.nodata == 0
        labels = output.read(1)
    assert np.array_equal(labels, np.where(bands.all(axis=2), np.array([3, 1, 2])[expected_classes], 0))
    assert float(read_csv_rows("s.csv")[0]["area"]) == 900 * np.sum(labels == 1)
    assert np.array_equal(imgquant.segment("a.tif", palette="c.json").labels, labels)
    assert "classes are for 6" in run_cli_error("segment", PHOTO, "--palette", "c.json", code=1)


def test_objects_are_measured_in_physical_units():
    values = make_square_image("u2", 200, 900)
    values[90:, :5] = 900
    Path("a.png").write_bytes(encode_image(values))
    run_cli("segment", "a.png", "-k", 2, "--objects", "o.csv", "--pixel-size", "0.5µm", "--write", "objects")
    columns = "object", "label", "pixels", "area", "perimeter", "center_x", "max_y", "on_edge"
    assert [[row[column] for column in columns] for row in read_csv_rows("o.csv")] == [
        ["1", "2", "900", "225.0", "60.0", "34.5", "39", "False"],
        ["2", "2", "50", "12.5", "15.0", "2.0", "99", "True"],
    ]
    assert np.bincount(np.asarray(Image.open("outputs/a-objects.png")).ravel()).tolist() == [9050, 900, 50]


def test_classes_from_scribbles_generalize_to_other_images():
    Path("in").mkdir()
    for seed in (1, 2):
        image, _ = field(seed, 0.1 * seed)
        Path(f"in/{seed}.png").write_bytes(encode_image(image))
    _, is_plant = field(1)
    Path("in/scribbles.png").write_bytes(encode_image(strokes(is_plant)))
    arguments = "--teach", "in/scribbles.png", "--save-palette", "c.json", "--write", "labels"
    records = run_cli_json("segment", "in", *arguments)
    assert [record["segments"][0]["hex"] for record in records] == ["#00c800", "#00c800"]
    assert [round(record["segments"][0]["share"], 2) for record in records] == [0.1, 0.2]
    assert [record["notes"] for record in records] == [[], []]
    assert np.array_equal(imgquant.segment("in/2.png", palette="c.json").labels, Image.open("outputs/2-labels.png"))
    assert "do not fit" in imgquant.segment(skimage.data.immunohistochemistry(), palette="c.json").notes[0]


def test_auto_finds_a_stain_that_occurs_in_one_image_of_four():
    Path("in").mkdir()
    for index in range(4):
        _, is_tissue = field(index, 0.4)
        slide = np.where(is_tissue[..., None], [205, 140, 185], [238, 230, 235])
        if index == 2:
            slide[:24, :32] = 150, 105, 80
        noise = make_noise(120, 160, 3, seed=index) // 16
        Path(f"in/{index}.png").write_bytes(encode_image(np.uint8(slide + noise)))
    records = run_cli_json("segment", "in", "-k", "auto", "--shared-palette", "--write", "none")
    assert [[row["share"] for row in record["segments"][2:]] for record in records] == [[0], [0], [0.04], [0]]


def test_unreadable_colors_of_a_theme_are_noted():
    Path("theme.css").write_text("a { --red: #f00; --bad: #ggg; --blue: #00f }")
    [record] = run_cli_json("segment", SAMPLES / "logo.png", "--palette", "theme.css", "--write", "none")
    assert "unreadable colour" in record["notes"][0]
