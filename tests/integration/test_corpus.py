"""Real files from other programs. These tests skip where the corpus is absent."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import imgquant
from imgquant.codecs.png.chunks import join_chunks, split_chunks
from imgquant.io.loader import load_image
from tests.helpers import get_result_rgba, load_frames, load_rgba, run_tool

UNSUPPORTED_FILES = {
    "12bit.jpg",
    "float_rgb.tif",
    "cmyk_alpha.tif",
    "pal2.bmp",
    "float_grey.tif",
    "hdr_pq_rec2020.avif",
}
LOGO_COLORS = {"#ffffff", "#1a73e8", "#202124", "#ea4335"}


def list_files(directory, pattern):
    paths = sorted(directory.glob(pattern))
    assert paths, f"no {pattern} in {directory}"
    return paths


def compute_max_difference(pixels, expected_path):
    expected = load_rgba(np.asarray(Image.open(expected_path).convert("RGBA")))
    return np.abs(pixels.astype(int) - expected).max()


def test_pngsuite_decodes_as_expected(corpus):
    paths = list_files(corpus, "formats/pngsuite/*.png")
    assert len(paths) == 161
    for path in paths:
        chunks = split_chunks(path.read_bytes())
        untagged = join_chunks(chunk for chunk in chunks if chunk.kind not in (b"gAMA", b"cHRM", b"eXIf"))
        tolerance = 1 if path.stem.endswith("16") else 0
        expected_path = corpus / "formats/pngsuite-expected" / path.name
        assert compute_max_difference(load_rgba(untagged), expected_path) <= tolerance, path.name
        assert imgquant.quantize(path).labels.size


def test_generated_files_decode_as_expected(corpus):
    for expected_path in list_files(corpus, "formats/made-expected/*.png"):
        for path in list_files(corpus, f"formats/made/{expected_path.stem}.*"):
            tolerance = 3 if path.suffix == ".jpg" else 1
            assert compute_max_difference(load_rgba(path), expected_path) <= tolerance, path.name


def test_every_file_opens_or_is_refused(corpus):
    for path in list_files(corpus, "formats/**/*.*"):
        if path.name in UNSUPPORTED_FILES or path.parent.name == "corrupt" or path.stem == "truncated":
            with pytest.raises(imgquant.InputError):
                load_image(path).get_first_pixels()
        elif path.suffix not in (".md", ".txt") and not path.name.startswith("large"):
            assert load_image(path).get_first_pixels().size, path


def test_color_profiles_are_applied(corpus):
    assert load_rgba(corpus / "formats/icc/prophoto.png")[0, 0, :3] == pytest.approx([117, 160, 210], abs=1)
    assert [0, 174, 239] in load_rgba(corpus / "formats/made/cmyk_icc.jpg")[8, :, :3].tolist()
    assert imgquant.extract_palette(corpus / "cases/icc_swapped.png", 1)[0].argmax() == 1


def test_orientation_is_applied(corpus):
    assert load_rgba(corpus / "formats/avif/alpha_rotated.avif").shape == (512, 256, 4)
    assert load_rgba(corpus / "formats/heic/iphone_rotated.heic").shape == (4032, 3024, 4)
    upright = load_rgba(corpus / "formats/orientation/landscape_1.jpg").astype(int)
    for path in list_files(corpus, "formats/orientation/landscape_*.jpg"):
        assert np.abs(load_rgba(path) - upright).mean() < 4


def test_frames_are_composited_as_in_a_browser(corpus):
    gif_alphas = load_frames(corpus / "formats/made/gif_first_frame_no_flag.gif")[..., 3]
    assert np.count_nonzero(gif_alphas, axis=(1, 2)).tolist() == [400, 25, 25]
    assert load_frames(corpus / "formats/made/apng_over_clear.png")[1, 0, 0].tolist() == [0, 0, 255, 128]
    assert load_image(corpus / "formats/apng/delay.png").frame_count == 4


@pytest.mark.parametrize("name", ["newtons_cradle.gif", "terminalizer.gif"])
def test_animation_is_smaller_and_closer_than_gifsicles(corpus, name):
    path = corpus / "animations" / name
    run_tool("gifsicle", "-O3", "--colors", 64, path, "-o", "gifsicle.gif")
    result = imgquant.quantize(path, 64)
    assert len(result.to_bytes()) <= Path("gifsicle.gif").stat().st_size
    assert result.psnr >= imgquant.compare(path, "gifsicle.gif").psnr


def test_one_palette_reads_the_same_from_each_format(corpus):
    palettes = {path.name: imgquant.load_palette(path) for path in corpus.glob("palettes/*")}
    assert len(palettes) == 20
    assert palettes["nord.ase"].hex == palettes["nord.aco"].hex == palettes["nord.gpl"].hex
    assert palettes["arne-v20-16.aco"].hex == palettes["arne-v20-16.act"].hex


def test_logo_gives_its_exact_colors(corpus):
    assert set(imgquant.quantize(corpus / "cases/logo_white.png", 4).palette.hex) == LOGO_COLORS
    assert set(imgquant.extract_palette(corpus / "cases/logo_white.png", 4).hex) == LOGO_COLORS


@pytest.mark.parametrize(("name", "patch"), [("accent.png", np.s_[10:18, 10:18]), ("map.png", np.s_[100:104, 150:154])])
def test_accent_keeps_its_color(corpus, name, patch):
    path = corpus / "cases" / name
    assert np.abs(get_result_rgba(imgquant.quantize(path, 8))[patch] - load_rgba(path)[patch].astype(int)).max() < 25


def test_alpha_ramp_uses_every_entry(corpus):
    assert len(imgquant.quantize(corpus / "cases/alpharamp.png", 256).palette) == 256


def test_class_count_of_a_plot_is_estimated(corpus):
    assert imgquant.segment(corpus / "cases/plots/plot0.png", "auto").count == 3
    assert imgquant.segment(corpus / "cases/plots/plot2.png", "auto").count == 2


def test_shared_classes_give_each_plots_true_shares(corpus):
    results = imgquant.segment_files(corpus / "cases/plots", k=3, shared_palette=True).run()
    percentages = [[100 * row["share"] for row in result.details["segments"]] for result in results]
    assert np.abs(np.subtract(percentages, [[60, 30, 10], [20, 70, 10], [50, 50, 0], [69, 30, 1]])).max() < 1
