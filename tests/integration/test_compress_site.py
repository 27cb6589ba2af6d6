"""A directory of web assets comes out complete, smaller, and under the same names."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from tests.helpers import (
    encode_animation,
    encode_image,
    load_rgba,
    make_moving_square,
    make_noise,
    make_photo,
    make_shadow,
    read_directory,
    run_cli,
    run_cli_error,
    run_cli_json,
)

SPRITE_TABLE = [255, 0, 255, *[9] * 18, 200, 0, 0]


@pytest.fixture
def site():
    """Write `site/`, and return its files by name."""
    Path("site/.git").mkdir(parents=True)
    files = {
        "a.jpg": encode_image(make_photo(), "JPEG"),
        "a.png": encode_image(make_photo()),
        "b.avif": encode_image(make_photo(), "AVIF"),
        "style.css": b"a{}",
        ".htaccess": b"#",
        ".env": b"KEY=1",
        ".git/HEAD": b"ref",
    }
    for name, data in files.items():
        Path("site", name).write_bytes(data)
    return files


@pytest.fixture
def sprite_indices():
    """Write one indexed sprite as `a.png` and `a.gif`, and return its indices."""
    indices = np.uint8([7, 0, 3, 5])[make_noise(64, 64) % 4]
    sprite = Image.fromarray(indices)
    sprite.putpalette(SPRITE_TABLE)
    for name in ("a.png", "a.gif"):
        sprite.save(name, transparency=0, compress_level=0, optimize=False)
    return indices


def test_site_keeps_its_names_and_no_file_grows(site):
    assert "7 files: 2 kept, 1 written, 4 other" in run_cli("compress", "site", "-o", "dist").out
    assert "2 not copied" in run_cli("compress", "site", "-o", "dist", "--copy-others").out
    outputs = read_directory("dist")
    assert outputs.keys() == site.keys() - {".env", ".git/HEAD"}
    assert all(len(outputs[name]) <= len(site[name]) for name in outputs)
    assert len(outputs["a.jpg"]) < len(site["a.jpg"])
    assert np.array_equal(load_rgba(outputs["a.jpg"]), load_rgba(site["a.jpg"]))


@pytest.mark.parametrize("options", [(), ("--quality", 60), ("--effort", "max")])
def test_check_names_the_files_that_in_place_would_change(site, options):
    Path("site/scan.tif").write_bytes(encode_image(make_photo(), "TIFF"))
    original_files = read_directory("site")

    errors = run_cli("compress", "site", "--check", *options, code=1).err
    assert "a.jpg" in errors
    assert "a.png" in errors
    assert read_directory("site") == original_files

    run_cli("compress", "site", "--in-place", *options)
    assert not run_cli("compress", "site", "--check", *options).err
    assert read_directory("site").keys() == original_files.keys()


def test_excluding_every_input_is_a_success(site):
    assert "1 excluded" in run_cli("compress", "site/a.png", "--in-place", "--exclude", "*.png").out


def test_jpeg_output_needs_a_background_for_transparency():
    Path("a.png").write_bytes(encode_image(make_shadow()))
    assert "--background" in run_cli_error("compress", "a.png", "-o", "a.jpg", code=1)
    run_cli("compress", "a.png", "-o", "a.jpg", "--background", "#fff")
    assert Image.open("a.jpg").format == "JPEG"
    assert load_rgba("a.jpg")[0, 0].min() > 250


def test_label_map_is_reduced_only_under_k():
    labels = np.uint16(make_noise(40, 40) % 5 + 1)
    Path("a.png").write_bytes(encode_image(labels))
    run_cli("compress", "a.png", "--in-place", "--quality", 50, "--effort", "max")
    assert np.array_equal(Image.open("a.png"), labels)
    assert "exact" not in run_cli("compress", "a.png", "-k", 8).out


@pytest.mark.parametrize("format", ["png", "gif"])
@pytest.mark.parametrize("options", [(), ("-k", 8), ("--effort", "max"), ("--palette", "a.png"), ("--format", "png")])
def test_every_pixel_of_a_sprite_keeps_its_index(sprite_indices, format, options):
    [record] = run_cli_json("compress", f"a.{format}", *options)
    result = Image.open(record["output"])
    assert np.array_equal(result, sprite_indices)
    assert result.getpalette()[:24] == SPRITE_TABLE


def test_renumber_trims_the_color_table(sprite_indices):
    run_cli("compress", "a.png", "--renumber", "-o", "b.png")
    assert len(Image.open("b.png").getpalette()) == 9


def test_in_place_keeps_a_second_image_a_default_image_and_a_diagram():
    diagram = PngImagePlugin.PngInfo()
    diagram.add_text("mxfile", "%3Cmxfile%3E")
    frames = make_moving_square(3)
    Path("a.png").write_bytes(encode_image(make_photo(), pnginfo=diagram))
    Path("b.png").write_bytes(encode_animation(frames, default_image=True))
    Path("c.jpg").write_bytes(encode_animation(frames[:2, ..., :3], "MPO"))

    run_cli("compress", ".", "--in-place", "--quality", 50)

    assert "mxfile" in Image.open("a.png").text
    assert Image.open("b.png").default_image
    assert Image.open("c.jpg").n_frames == 2


def test_unused_pin_does_not_make_a_second_run_differ():
    Path("a.gif").write_bytes(encode_animation(make_moving_square(), "GIF"))
    run_cli("compress", "a.gif", "--in-place", "-k", 16, "--pin", "#ff00ff")
    assert not run_cli("compress", "a.gif", "--check", "-k", 16, "--pin", "#ff00ff").err
