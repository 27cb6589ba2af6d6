"""Draw the figures of the README and the manual from samples/. Run: python -m benchmarks.draw_figures."""

import io
import math
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps
from playwright.sync_api import sync_playwright

import imgquant
from benchmarks.common import ROOT
from benchmarks.peers import encode_with_pngquant
from benchmarks.scores import compute_score

SAMPLES_DIRECTORY = ROOT / "samples"
DOCS_DIRECTORY = ROOT / "docs"
COLOR_COUNT = 64
FONT = ImageFont.load_default(14)

# The layout, in pixels. Each figure has three columns of panels.
PANEL_WIDTH = 300
GAP = 6
FIGURE_WIDTH = 3 * PANEL_WIDTH + 2 * GAP
CAPTION_HEIGHT = 26
CAPTION_MARGIN = 4
CROP_HEIGHT = 150
OVERLAY_HEIGHT = 200
THUMBNAIL_WIDTH = 180
SWATCH_HEIGHT = 120
SWATCH_WIDTH = 121
SWATCH_TEXT_OFFSET = (8, 58)
REPORT_VIEWPORT = {"width": 1100, "height": 680}


def paste_panel(figure: Image.Image, panel: Image.Image, caption: str, row: int, column: int) -> None:
    """Paste `panel` into a grid cell of `figure`, with `caption` below it."""
    left = column * (PANEL_WIDTH + GAP)
    top = row * (panel.height + CAPTION_HEIGHT)
    figure.paste(panel, (left, top))
    ImageDraw.Draw(figure).text((left, top + panel.height + CAPTION_MARGIN), caption, "black", FONT)


def encode_sample(name: str, *, match_score: bool) -> dict[str, bytes]:
    """Return a sample as a PNG, pngquant's result and ours, by caption.

    Ours has pngquant's score if `match_score` is true, and otherwise its number of colors.
    """
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "source.png")
        Image.open(SAMPLES_DIRECTORY / name).save(path, icc_profile=None)
        original_data = path.read_bytes()
        peer_data = encode_with_pngquant(path, COLOR_COUNT)
    results = {f"pngquant {COLOR_COUNT}": peer_data}
    if match_score:
        quality = math.ceil(compute_score(original_data, peer_data))
        results[f"imgquant --quality {quality}"] = imgquant.quantize(original_data, quality=quality).to_bytes()
    else:
        results[f"imgquant -k {COLOR_COUNT}"] = imgquant.quantize(original_data, COLOR_COUNT).to_bytes()
    files = {f"Original PNG: {len(original_data) / 1000:.0f} KB": original_data}
    for title, data in results.items():
        files[f"{title}: {len(data) / 1000:.0f} KB, score {compute_score(original_data, data):.0f}"] = data
    return files


def draw_compression_figure() -> Image.Image:
    """Draw crops of two samples, next to pngquant's results and ours."""
    rows = [
        (encode_sample("photo.jpg", match_score=False), (150, 30)),
        (encode_sample("rocket.jpg", match_score=True), (170, 150)),
    ]
    figure = Image.new("RGB", (FIGURE_WIDTH, len(rows) * (CROP_HEIGHT + CAPTION_HEIGHT)), "white")
    for row, (files, (left, top)) in enumerate(rows):
        for column, (caption, data) in enumerate(files.items()):
            panel = Image.open(io.BytesIO(data)).crop((left, top, left + PANEL_WIDTH, top + CROP_HEIGHT))
            paste_panel(figure, panel, caption, row, column)
    return figure


def draw_segmentation_figure() -> Image.Image:
    """Draw the overlays of objects, of taught classes and of regions."""
    segmentations = {
        "Nuclei, split and counted": imgquant.segment(SAMPLES_DIRECTORY / "nuclei.tif", 2, split=True),
        "Plants, from scribbles": imgquant.segment(
            SAMPLES_DIRECTORY / "field" / "day1.png", teach=SAMPLES_DIRECTORY / "strokes.png"
        ),
        "Regions of a photo": imgquant.segment(SAMPLES_DIRECTORY / "photo.jpg", regions="auto"),
    }
    figure = Image.new("RGB", (FIGURE_WIDTH, OVERLAY_HEIGHT + CAPTION_HEIGHT), "white")
    for column, (caption, segmentation) in enumerate(segmentations.items()):
        panel = ImageOps.fit(segmentation.overlay().convert("RGB"), (PANEL_WIDTH, OVERLAY_HEIGHT))
        paste_panel(figure, panel, caption, row=0, column=column)
    return figure


def draw_palette_figure() -> Image.Image:
    """Draw a photo next to the swatches of its palette."""
    photo_path = SAMPLES_DIRECTORY / "photo.jpg"
    figure = Image.new("RGB", (FIGURE_WIDTH, SWATCH_HEIGHT), "white")
    figure.paste(Image.open(photo_path).resize((THUMBNAIL_WIDTH, SWATCH_HEIGHT)))
    draw = ImageDraw.Draw(figure)
    text_left, text_top = SWATCH_TEXT_OFFSET
    for index, color in enumerate(imgquant.extract_palette(photo_path).colors):
        left = THUMBNAIL_WIDTH + GAP + index * SWATCH_WIDTH
        draw.rectangle((left, 0, left + SWATCH_WIDTH - 1, SWATCH_HEIGHT), color.hex)
        draw.text((left + text_left, text_top), f"{color.label}\n{color.hex}\n{color.share:.0%}", color.text[0], FONT)
    return figure


def capture_report() -> Image.Image:
    """Return a screenshot of the HTML report on the samples."""
    with tempfile.TemporaryDirectory() as directory, chdir(directory), sync_playwright() as playwright:
        shutil.copytree(SAMPLES_DIRECTORY, "samples")
        imgquant.compress_files("samples", "dist", k=16, exclude="*.tif", report="report.html").run()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport=REPORT_VIEWPORT)
        page.goto(Path("report.html").resolve().as_uri())
        page.click("#zoom-in")
        return Image.open(io.BytesIO(page.screenshot()))


def main() -> None:
    """Write the figures to docs/."""
    # This figure is not quantized, because it must show each tool's own pixels.
    draw_compression_figure().save(DOCS_DIRECTORY / "side-by-side.png", optimize=True)
    figures = {"segments": draw_segmentation_figure(), "palette": draw_palette_figure(), "report": capture_report()}
    for name, figure in figures.items():
        imgquant.quantize(figure).save(DOCS_DIRECTORY / f"{name}.png")


if __name__ == "__main__":
    main()
