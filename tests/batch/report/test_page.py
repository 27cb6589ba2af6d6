"""The report, driven in Chromium."""

import csv
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import imgquant
from imgquant.text import format_size
from tests.batch.report.helpers import (
    BLUE,
    RED,
    copy_samples,
    get_center_color,
    get_image_offset,
    get_listed_names,
    get_texts,
    take_screenshot,
    wait_for_color,
    wait_for_images,
)
from tests.helpers import SAMPLES, make_noise, make_photo, run_cli

TIMES = "\N{MULTIPLICATION SIGN}"


@pytest.mark.parametrize(
    ("on_dask", "is_served", "expected_origin"),
    [(False, False, "exact embedded copy"), (False, True, "verified file"), (True, True, "verified file")],
)
def test_each_side_shows_the_real_pixels_under_its_own_label(open_report, request, on_dask, is_served, expected_origin):
    scheduler_options = ("--scheduler", request.getfixturevalue("cluster")[0]) if on_dask else ()
    Path("in").mkdir()
    original = make_noise(300, 400, 3)
    for name in ("a #1%.png", "b.png"):
        PIL.Image.fromarray(original).save(f"in/{name}")
    run_cli("compress", "in", "-k", 8, "-o", "out", "--report", "pages/r.html", *scheduler_options)
    output = np.asarray(PIL.Image.open("out/a #1%.png").convert("RGB"))

    page = open_report("pages/r.html", is_served=is_served)
    page.click("#zoom-actual")
    page.click("#zoom-in")
    assert page.inner_text("#zoom") == "200%"
    assert page.inner_text("#left-label").startswith("Before")
    assert page.inner_text("#viewer").count(expected_origin) == 2

    left, top = get_image_offset(page)
    screenshot = take_screenshot(page)
    for expected, x in ((original, 60), (output, 320)):
        patch = screenshot[top + 201 : top + 241 : 2, left + 2 * x : left + 2 * x + 40 : 2]
        np.testing.assert_array_equal(patch, expected[100:120, x : x + 20])
    for background, gray_level in (("dark", 17), ("light", 255)):
        page.select_option("#background", background)
        assert take_screenshot(page)[200, 4].tolist() == [gray_level] * 3


def test_pointer_pans_zooms_and_moves_the_divider(open_report):
    imgquant.compress_files(SAMPLES / "photo.jpg", k=4, report="r.html").run()
    page = open_report()
    bounds = page.locator("#viewer").bounding_box()

    def drag_horizontally(start_fraction, distance):
        x = bounds["x"] + start_fraction * bounds["width"]
        y = bounds["y"] + bounds["height"] / 2
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x + distance, y)
        page.mouse.up()

    left, top = get_image_offset(page)
    drag_horizontally(0.25, 30)
    assert get_image_offset(page) == [left + 30, top]
    drag_horizontally(0.5, bounds["width"] / 4)
    assert page.input_value("#divider") == "75"
    page.click("#zoom-actual")
    page.hover("#viewer")
    page.mouse.wheel(0, -300)
    page.locator("#zoom", has_text="200%").wait_for()


def test_failed_files_come_first_then_ascending_scores_and_names_stay_text(open_report):
    markup_name = "in/</script><img src=x onerror=alert(1)>__DATA__.png"
    copy_samples("photo.jpg", "logo.png")
    Path(markup_name).parent.mkdir()
    Path(markup_name).write_bytes(b"no")
    Path("in/notes.txt").write_text("text")
    PIL.Image.open("in/photo.jpg").save("in/photo.jpg", quality=3)
    printed = run_cli("compress", "in", "-k", 16, "-o", "out", "--report", "r.html", code=1).out

    page = open_report()
    score = imgquant.compare("in/photo.jpg", "out/photo.png").quality
    assert get_listed_names(page) == [markup_name, "in/photo.jpg", "in/logo.png", "in/notes.txt"]
    assert "larger" in page.inner_text("#row-1 .error")
    page.click("#row-1")
    assert page.inner_text("#summary") in printed
    assert f"score {score:.1f}" in page.inner_text("#details")

    page.fill("#filter", "failed")
    assert get_listed_names(page) == [markup_name]
    assert "not an image" in page.inner_text("#details")
    assert page.is_visible("#no-image")


def test_animation_plays(open_report):
    first_frame, second_frame = (PIL.Image.new("RGB", (60, 60), color) for color in (RED, BLUE))
    first_frame.save("a.gif", save_all=True, append_images=[second_frame], duration=70, loop=0)
    run_cli("compress", "a.gif", "-o", "b.gif", "--report", "r.html")
    page = open_report()
    observed_colors = set()
    for _ in range(100):
        observed_colors.add(tuple(take_screenshot(page)[150, 500].tolist()))
        if observed_colors >= {RED, BLUE}:
            break
    assert observed_colors >= {RED, BLUE}


@pytest.fixture
def segmentation_page(open_report):
    """Open the report of two striped images, of which 25% and 75% are red."""
    Path("in").mkdir()
    for name, colors in {"a": ("red", "white", "white", "blue"), "b": ("red", "white", "red", "red")}.items():
        stripes = np.hstack([PIL.Image.new("RGB", (20, 40), color) for color in colors])
        PIL.Image.fromarray(stripes).save(f"in/{name}.png")
    tables = ("--stats", "s.csv", "--objects", "o.csv")
    run_cli("segment", "in", "-k", 3, "--shared-palette", *tables, "--report", "r.html")
    return open_report()


def test_segmentation_details_agree_with_the_statistics(segmentation_page):
    segmentation_page.click("#row-1")
    rows = [row for row in csv.DictReader(Path("s.csv").read_text().splitlines()) if row["input"] == "in/b.png"]
    assert len(rows) == 3
    assert "#0000ff 0.00%" in segmentation_page.inner_text("#details")
    assert "object" in segmentation_page.inner_text("#details")
    for row, text in zip(rows, get_texts(segmentation_page, ".colors li"), strict=True):
        assert f"Class {row['label']} {row['hex']} {float(row['share']):.2%}" in text


def test_overlay_can_be_selected(segmentation_page):
    segmentation_page.select_option("#result", "overlay")
    assert segmentation_page.inner_text("#right-label").startswith("Overlay")


def test_chart_shows_the_class_fractions(segmentation_page):
    bar_height = 112
    bars = take_screenshot(segmentation_page, "#chart")[:bar_height, [20, -20]]
    red_fractions = (bars == RED).all(axis=2).mean(axis=0)
    assert red_fractions == pytest.approx([0.25, 0.75], abs=0.03)


def test_palette_is_text_and_no_file_is_called_written(open_report):
    run_cli("palette", SAMPLES / "photo.jpg", "-k", 4, "--report", "r.html")
    page = open_report()
    colors = imgquant.extract_palette(SAMPLES / "photo.jpg", 4).colors
    for color, text in zip(colors, get_texts(page, ".colors li"), strict=True):
        assert f"{color.hex} {color.share:.2%}" in text
    assert "written" not in page.inner_text("body")


def test_later_run_replaces_the_report_and_skipped_rows_keep_their_measurements(open_report):
    copy_samples("photo.jpg", "logo.png")
    arguments = ("compress", "in", "-k", 8, "-o", "out", "--report", "r.html")
    run_cli(*arguments, "--dry-run")
    page = open_report()
    assert page.inner_text("#summary").startswith("Dry run")
    assert not page.is_visible("#right-label")

    run_cli(*arguments)
    expected_rows = get_texts(open_report(), ".row")
    printed = run_cli(*arguments, "--update").out
    page = open_report()
    assert get_texts(page, ".row") == expected_rows
    assert "2 skipped" in page.inner_text("#summary")
    assert page.inner_text("#summary") in printed
    assert page.inner_text("#command") == "imgquant compress in -k 8 -o out --report r.html --update"


@pytest.mark.parametrize("width", [390, 920])
def test_5000_files_fit_the_window_and_the_keyboard_reaches_the_controls(open_report, width):
    batch = imgquant.compress_files(SAMPLES / "logo.png", report="r.html")
    [result] = batch.run()
    results = [
        replace(result, input=f"{'long-' * 20}{index}.png", preview=result.preview | {"score": 90 - index / 100})
        for index in range(5000)
    ]
    Path("r.html").write_bytes(batch.render_report(results))

    page = open_report(width=width)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert len(get_listed_names(page)) < 40
    assert page.locator("#viewer").bounding_box()["y"] < 300
    for key in ("Tab", "Tab", "Tab", "End", "ArrowUp", "Tab", "ArrowLeft"):
        page.keyboard.press(key)
    assert "-1.png" in page.inner_text("h2")
    assert page.input_value("#divider") == "49"


def test_long_path_shows_its_file_name(open_report):
    name = "product-hero-banner-desktop-0001.png"
    directory = Path("in/marketing/campaign-2026/product-photography/final")
    directory.mkdir(parents=True)
    shutil.copy(SAMPLES / "logo.png", directory / name)
    imgquant.compress_files("in", "out", k=4, report="r.html").run()
    cell = open_report().locator(".path")
    name_bounds = cell.evaluate(
        """(cell, length) => {
            const text = cell.firstChild.firstChild;
            const range = new Range();
            range.setStart(text, text.length - length);
            range.setEnd(text, text.length);
            return range.getBoundingClientRect().toJSON();
        }""",
        len(name),
    )
    cell_bounds = cell.bounding_box()
    assert name_bounds["left"] >= cell_bounds["x"]
    assert name_bounds["right"] <= cell_bounds["x"] + cell_bounds["width"] + 1


def test_resized_input_is_labeled_with_both_sizes(open_report):
    PIL.Image.fromarray(make_photo((240, 160))).save("a.png")
    [result] = imgquant.compress_files("a.png", "b.png", k=8, resize="120", report="r.html").run()
    page = open_report()
    expected_label = f"Before, {format_size(result.input_bytes)} at 240 {TIMES} 160, shown resized to 120 {TIMES} 80"
    assert page.inner_text("#left-label").startswith(expected_label)
    assert f"240 {TIMES} 160 → 120 {TIMES} 80" in page.inner_text("#details")


def test_each_variant_can_be_shown_with_its_own_figures(open_report):
    PIL.Image.fromarray(make_photo((240, 160))).save("a.png")
    options = {"widths": [60, 120], "format": "webp,jpeg", "update": True, "report": "r.html"}
    for _ in ("first run", "up to date"):
        [result] = imgquant.compress_files("a.png", "out", **options).run()
        page = open_report(is_served=True)
        assert "4 outputs" in page.inner_text(".row")
        for output in result.details["outputs"]:
            page.click(f".outputs button:text-is('{Path(output['path']).name}')")
            wait_for_images(page)
            assert page.inner_text("#right-label") == f"After, {format_size(output['bytes'])} (verified file)"
            shown_score = re.search(r"score ([\d.]+)", page.inner_text("#details"))[1]
            assert float(shown_score) == pytest.approx(output["quality"], abs=0.051)
            widths = page.locator("#viewer img").evaluate_all("images => images.map(image => image.naturalWidth)")
            assert widths == [output["width"]] * 2


def test_dry_run_lists_the_planned_variants(open_report):
    PIL.Image.fromarray(make_photo((240, 160))).save("a.png")
    imgquant.compress_files("a.png", "out", widths=[60, 120], dry_run=True, report="r.html").run()
    assert get_texts(open_report(), ".outputs td") == ["a-60w.png", "a-120w.png"]


def test_failed_file_shows_its_input(open_report):
    PIL.Image.new("RGB", (60, 60), RED).save("a.png")
    Path("b.png").write_bytes(b"another file")
    imgquant.compress_files("a.png", "b.png", report="r.html").run()
    page = open_report()
    assert "exists with different content" in page.inner_text("#details")
    assert "score" not in page.inner_text("body").replace("Lowest score", "")
    assert get_center_color(page) == RED


def test_animation_that_plays_once_can_be_replayed(open_report):
    first_frame, second_frame = (PIL.Image.new("RGB", (60, 60), color) for color in (RED, BLUE))
    first_frame.save("a.gif", save_all=True, append_images=[second_frame], duration=[1500, 100])
    imgquant.compress_files("a.gif", "b.gif", report="r.html").run()
    page = open_report()
    wait_for_color(page, BLUE)
    page.click("#replay")
    wait_for_color(page, RED)
    wait_for_color(page, BLUE)


def test_page_control_selects_the_images_and_classes_of_a_stack(open_report):
    pages = [PIL.Image.new("RGB", (40, 40), color) for color in (RED, RED, BLUE)]
    pages[0].save("a.tif", save_all=True, append_images=pages[1:])
    imgquant.segment_files("a.tif", k=2, report="r.html").run()
    page = open_report()
    assert get_texts(page, "#view option") == ["Page 1 of 3", "Page 2 of 3", "Page 3 of 3"]
    assert get_center_color(page) == RED
    page.click("#next-view")
    page.click("#next-view")
    wait_for_images(page)
    assert get_center_color(page) == BLUE
    assert all(text.startswith("Page 3") for text in get_texts(page, ".colors li"))
    assert "#0000ff 100.00%" in page.inner_text("#details")


def test_object_count_is_shown_with_its_estimates(open_report):
    rows, columns = np.mgrid[:80, :160]
    discs = np.any([np.hypot(rows - 40, columns - x) < 12 for x in (0, 60, 110)], axis=0)
    PIL.Image.fromarray(np.uint8(20 + 200 * discs)).save("a.png")
    [result] = imgquant.segment_files("a.png", k=2, split=True, exclude_edge=True, report="r.html").run()
    details = open_report().inner_text("#details")
    assert "2 objects · 1 filtered out" in details
    assert "polarity bright" in details
    assert f"diameter {result.details['estimates']['diameter']:g} px" in details


@pytest.mark.parametrize("is_served", [False, True])
def test_swatches_are_large_and_copy_on_click_or_enter(open_report, is_served):
    [result] = imgquant.palette_files(SAMPLES / "logo.png", k=3, ramps=True, report="r.html").run()
    first_color, second_color, _ = result.details["colors"]
    page = open_report(is_served=is_served)
    assert page.locator(".swatch").first.bounding_box()["height"] >= 80
    page.locator(".swatch").nth(1).click()
    assert page.inner_text("#toast") == f"Copied {second_color['hex']}"
    assert paste_text(page) == second_color["hex"]

    page.focus("#details")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert paste_text(page) == first_color["hex"]
    page.locator(".ramp button", has_text="900").first.click()
    assert paste_text(page) == first_color["ramp"]["900"]


def paste_text(page):
    """Return the text on the clipboard, by pasting it into the filter field, which is then cleared."""
    page.fill("#filter", "")
    page.keyboard.press("ControlOrMeta+V")
    text = page.input_value("#filter")
    page.fill("#filter", "")
    return text


@pytest.mark.parametrize(("width", "height"), [(360, 640), (844, 390)])
def test_phone_shows_the_whole_viewer_and_the_score(open_report, width, height):
    copy_samples("photo.jpg", "logo.png")
    imgquant.compress_files("in", "out", k=8, exclude=["long-pattern-" * 20], report="r.html").run()
    page = open_report(width=width, height=height, is_phone=True)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    for row in ("#row-0", "#row-1"):
        page.tap(row)
        bounds = page.locator("#viewer").bounding_box()
        assert bounds["height"] >= 0.4 * height
        assert 0 <= bounds["y"] <= height - bounds["height"]
        assert page.locator(f"{row} .measurement").evaluate("cell => cell.scrollWidth <= cell.clientWidth")


def test_pinch_zooms_the_images(open_report):
    imgquant.compress_files(SAMPLES / "photo.jpg", k=4, report="r.html").run()
    page = open_report(width=390, height=700, is_phone=True)
    page.tap("#zoom-actual")
    bounds = page.locator("#viewer").bounding_box()
    session = page.context.new_cdp_session(page)
    for event_type, offsets in (("touchStart", (0, 40)), ("touchMove", (-40, 80)), ("touchEnd", ())):
        points = [{"x": 195 + offset, "y": bounds["y"] + 100} for offset in offsets]  # The first is on the divider.
        session.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": points})
    page.locator("#zoom", has_text="300%").wait_for()
    assert page.input_value("#divider") == "50"
