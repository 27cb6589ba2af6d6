"""The report shows only the pixels of its own run, and states where they come from."""

import base64
import io
import shutil
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import tifffile

import imgquant
from imgquant.batch.report import previews
from tests.batch.report.helpers import BLUE, RED, copy_samples, get_center_color, take_screenshot, wait_for_images
from tests.codecs.helpers import DISPLAY_P3_PROFILE, GPS_IFD, add_gps_position
from tests.helpers import make_noise, make_photo


@pytest.fixture
def no_exact_copies(monkeypatch):
    """Embed only previews, as in a report of many large files."""
    monkeypatch.setattr(previews, "TOTAL_EXACT_BYTES", 0)


def compress_to_color(color, report):
    """Write an output of one color. Its path, dimensions and file size do not depend on `color`."""
    Path("in").mkdir(exist_ok=True)
    PIL.Image.fromarray(make_photo((60, 60))).save("in/a.png")
    imgquant.compress_files("in/a.png", "out/a.png", palette=[color], force=True, report=report).run()


def decode_embedded_image(result, role, view_index=0):
    data_url = result.preview["views"][view_index]["images"][role]["dataUrl"]
    return PIL.Image.open(io.BytesIO(base64.b64decode(data_url.partition(",")[2])))


@pytest.mark.usefixtures("no_exact_copies")
def test_reloaded_report_does_not_show_the_cached_output(open_report):
    compress_to_color(RED, "r.html")
    page = open_report(is_served=True)
    assert get_center_color(page) == RED
    compress_to_color(BLUE, "r.html")
    page.reload()
    wait_for_images(page)
    assert get_center_color(page) == BLUE
    assert "verified file" in page.inner_text("#right-label")


@pytest.mark.parametrize("is_served", [False, True])
@pytest.mark.parametrize(
    ("max_bytes", "expected_origin"), [(0, "embedded preview, not the real pixels"), (10**6, "exact embedded copy")]
)
def test_older_report_shows_its_own_pixels(open_report, monkeypatch, is_served, max_bytes, expected_origin):
    monkeypatch.setattr(previews, "TOTAL_EXACT_BYTES", max_bytes)
    compress_to_color(RED, "old.html")
    compress_to_color(BLUE, "new.html")
    page = open_report("old.html", is_served=is_served)
    assert get_center_color(page) == pytest.approx(RED, abs=3)
    assert expected_origin in page.inner_text("#right-label")
    assert ("has changed" in page.inner_text("#right-label")) == is_served


@pytest.mark.usefixtures("no_exact_copies")
def test_picked_directory_is_verified_by_content(open_report):
    compress_to_color(RED, "r.html")
    shutil.copytree("out", "moved")
    compress_to_color(BLUE, "new.html")
    page = open_report()
    assert page.is_visible("#pick-directory")

    page.set_input_files("#directory", "out")
    wait_for_images(page)
    assert "not the real pixels; the file has changed" in page.inner_text("#right-label")
    for directory in ("moved", "in"):
        page.set_input_files("#directory", directory)
        wait_for_images(page)
    assert page.inner_text("#viewer").count("verified file") == 2
    assert get_center_color(page) == RED
    assert not page.is_visible("#pick-directory")


@pytest.mark.usefixtures("no_exact_copies")
def test_moved_input_falls_back_to_a_labeled_preview(open_report):
    copy_samples("photo.jpg")
    imgquant.compress_files("in", "out", k=8, report="r.html").run()
    shutil.move("in", "moved")
    page = open_report(is_served=True)
    assert "embedded preview, not the real pixels" in page.inner_text("#left-label")
    assert "embedded" not in page.inner_text("#right-label")


def test_input_that_was_replaced_in_place_is_embedded(open_report):
    copy_samples("logo.png")
    imgquant.compress_files("in", k=4, in_place=True, report="r.html").run()
    page = open_report(is_served=True)
    assert page.inner_text("#left-label").endswith("(exact embedded copy)")
    assert page.inner_text("#right-label").endswith("(verified file)")


@pytest.fixture
def dim_image():
    """Write a 16-bit image whose values are nearly black without a contrast stretch."""
    values = np.full((40, 40), 100, np.uint16)
    values[10:30, 10:30] = 900
    tifffile.imwrite("a.tif", values)
    return "a.tif"


@pytest.mark.parametrize("write", ["image", "labels", "overlay", "none"])
def test_second_segment_update_has_the_same_images(dim_image, write):
    options = {"k": 2, "write": write, "stats": "s.csv", "update": True, "report": "r.html"}
    [first_result] = imgquant.segment_files(dim_image, **options).run()
    [second_result] = imgquant.segment_files(dim_image, **options).run()
    assert second_result.status == "skipped"
    assert list(second_result.preview["views"][0]["images"]) == ["before", "after", "overlay"]
    assert second_result.preview == first_result.preview


@pytest.mark.parametrize("options", [{"dry_run": True}, {"bands": [2]}], ids=["dry run", "failed"])
def test_unprocessed_measurement_is_contrast_stretched(dim_image, options):
    [result] = imgquant.segment_files(dim_image, k=2, report="r.html", **options).run()
    assert np.asarray(decode_embedded_image(result, "before").convert("L"))[20, 20] > 200


def test_long_stack_is_sampled_from_its_first_page_to_its_last(monkeypatch):
    monkeypatch.setattr(previews, "MAX_VIEW_COUNT", 3)
    tifffile.imwrite("a.tif", make_noise(9, 16, 16), photometric="minisblack")
    [result] = imgquant.segment_files("a.tif", k=2, report="r.html").run()
    assert [view["index"] for view in result.preview["views"]] == [0, 4, 8]
    assert result.preview["viewCount"] == 9


def test_embedded_input_has_no_location():
    exif = PIL.Image.Exif()
    add_gps_position(exif)
    PIL.Image.fromarray(make_photo()).save("a.jpg", exif=exif)
    [result] = imgquant.compress_files("a.jpg", k=4, report="r.html").run()
    embedded_image = decode_embedded_image(result, "before")
    assert embedded_image.format == "JPEG"
    assert not embedded_image.getexif().get_ifd(GPS_IFD)


@pytest.mark.parametrize("max_bytes", [0, 10**6])
def test_wide_gamut_image_is_shown_in_its_color_space(open_report, monkeypatch, max_bytes):
    monkeypatch.setattr(previews, "TOTAL_EXACT_BYTES", max_bytes)
    image = PIL.Image.new("RGB", (120, 120), (200, 80, 60))
    image.paste(RED, (0, 0, 120, 20))  # Outside sRGB.
    image.save("a.png", icc_profile=DISPLAY_P3_PROFILE)
    imgquant.compress_files("a.png", "b.png", k=8, resize="60", report="r.html").run()
    screenshot = take_screenshot(open_report())
    center_y, center_x = screenshot.shape[0] // 2, screenshot.shape[1] // 2
    expected_srgb = (217, 69, 50)
    for x in (center_x - 50, center_x + 50):
        assert screenshot[center_y, x].tolist() == pytest.approx(expected_srgb, abs=4)


@pytest.mark.parametrize("size", [(20_000, 1), (1, 900)])
def test_thin_image_has_a_preview(size):
    PIL.Image.new("RGB", size, RED).save("a.bmp")
    [result] = imgquant.compress_files("a.bmp", "b.png", report="r.html").run()
    assert min(decode_embedded_image(result, "before").size) == 1


def test_error_in_a_preview_is_shown_and_does_not_fail_the_input(open_report, monkeypatch):
    def raise_memory_error(*arguments):
        raise MemoryError

    monkeypatch.setattr(previews, "embed_image", raise_memory_error)
    compress_to_color(RED, "r.html")
    page = open_report()
    assert "1 written" in page.inner_text("#summary")
    assert "could not be rendered: out of memory" in page.inner_text("#details")
