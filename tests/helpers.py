"""Images that tests generate, and ways to run the command and read what it wrote."""

import io
import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

from imgquant.color import srgb_to_linear, unpack_rgba
from imgquant.io.loader import load_image

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = ROOT / "samples"
PHOTO = SAMPLES / "photo.jpg"
COMMAND = [sys.executable, "-m", "imgquant"]
BRAND = ["#ffffff", "#1565c0", "#263238", "#e53935"]


def run_cli(*arguments, code=0, stdin=None, **options):
    process = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, input=stdin, timeout=120, **options)
    process.out, process.err = process.stdout.decode(errors="replace"), process.stderr.decode()
    assert process.returncode == code, process.err
    assert "Traceback" not in process.err
    assert "unexpected" not in process.err
    return process


def run_cli_json(*arguments, **options):
    return [json.loads(line) for line in run_cli(*arguments, "--json", **options).out.splitlines()]


def run_cli_error(*arguments, code, **options):
    """Return the command's one line of error."""
    [line] = run_cli(*arguments, code=code, **options).err.splitlines()
    return line


def run_tool(name, *arguments):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    return subprocess.run([name, *map(str, arguments)], capture_output=True, text=True, check=True, timeout=120)


def read_directory(directory):
    """Leave out the record that --update reads."""
    paths = sorted(path for path in Path(directory).rglob("*") if path.name != ".imgquant-update.json")
    return {p.relative_to(directory).as_posix(): p.read_bytes() for p in paths if p.is_file()}


def encode_image(image, format="PNG", **options):
    file = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(file, format, **options)
    return file.getvalue()


def load_frames(source):
    """Return (frames, h, w, 4), as imgquant reads it."""
    return np.array([unpack_rgba(frame.pixels) for frame in load_image(source).iterate_frames()])


def load_rgba(source):
    return load_frames(source)[0]


def get_result_rgba(result):
    return np.asarray(result.to_image().convert("RGBA"))


def compute_luminance(pixels):
    return srgb_to_linear(np.asarray(pixels)[..., :3] / 255) @ [0.2126, 0.7152, 0.0722]


def make_photo(size=(240, 160)):
    return np.array(Image.open(PHOTO).resize(size))


def make_noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def make_logo(background=BRAND[0]):
    """Four flat colours with anti-aliased edges, one of them small."""
    image = Image.new("RGBA", (960, 640), background)
    draw = ImageDraw.Draw(image)
    draw.ellipse((50, 90, 490, 530), fill=BRAND[1])
    draw.polygon([(540, 130), (910, 170), (870, 390), (560, 350)], fill=BRAND[2])
    draw.ellipse((700, 470, 790, 560), fill=BRAND[3])
    return image.reduce(4)


def make_shadow():
    """Return an opaque disc, a soft shadow, and transparent corners."""
    radius = np.hypot(*np.mgrid[-48:48, -48:48])
    image = np.zeros((96, 96, 4), np.uint8)
    image[..., 3] = np.clip((44 - radius) * 11, 0, 254)
    image[radius < 20] = (230, 90, 40, 255)
    return image


def make_moving_square(count=6, clear=False):
    """Return frames of a square that crosses a still photo, or a transparent background."""
    background = np.dstack([make_photo((72, 48)), np.full((48, 72), 255, np.uint8)]) * np.uint8(not clear)
    frames = np.repeat(background[None], count, axis=0)
    for index, frame in enumerate(frames):
        frame[31:43, 3 + 9 * index : 15 + 9 * index] = (20, 200, 250, 255)
    return frames


def encode_animation(frames, format="PNG", **options):
    first, *rest = map(Image.fromarray, frames)
    return encode_image(
        first,
        format,
        **{"save_all": True, "append_images": rest, "lossless": True, "duration": 50, "loop": 0} | options,
    )


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
