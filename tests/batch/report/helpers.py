"""Helpers for the tests of the report."""

import io
import json
import re
import shutil
import time
from pathlib import Path

import numpy as np
import PIL.Image

from tests.helpers import SAMPLES

RED = (255, 0, 0)
BLUE = (0, 0, 255)
TIMEOUT_SECONDS = 20


def copy_samples(*names):
    Path("in").mkdir()
    for name in names:
        shutil.copy(SAMPLES / name, "in")


def get_texts(page, selector):
    return page.locator(selector).all_inner_texts()


def get_listed_names(page):
    return get_texts(page, ".row > :nth-child(2)")


def take_screenshot(page, selector="#viewer"):
    return np.asarray(PIL.Image.open(io.BytesIO(page.locator(selector).screenshot())).convert("RGB"))


def get_image_offset(page):
    return page.locator("#left img").evaluate("image => [image.offsetLeft, image.offsetTop]")


def get_center_color(page):
    """Return the color just right of the divider's handle."""
    screenshot = take_screenshot(page)
    return tuple(screenshot[screenshot.shape[0] // 2, screenshot.shape[1] // 2 + 30].tolist())


def wait_for_color(page, expected_color):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while get_center_color(page) != expected_color:
        assert time.monotonic() < deadline, f"the viewer never showed {expected_color}"


def wait_for_images(page):
    page.locator(".side[aria-busy=true]").first.wait_for(state="detached")


def read_report_data(path="r.html"):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', Path(path).read_text())[1])
