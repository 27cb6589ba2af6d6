"""The manual's recipe gives markup from which Chromium loads each variant at the size that the manifest states."""

import json
import os
import re
from pathlib import Path
from urllib.parse import unquote

import pytest

from tests.helpers import ROOT, encode_image, make_photo

IMAGE_NAME = """sea view, "1" & <b> #2 50% é"""
MEASURE_SCRIPT = """async () => {
    const image = new Image();
    image.src = document.querySelector("img").currentSrc;
    await image.decode();
    return [image.src, image.naturalWidth, image.naturalHeight];
}"""


@pytest.mark.skipif(os.name == "nt", reason="the file name is invalid on Windows")
def test_markup_loads_each_variant_at_its_size(browser):
    Path("samples/plots").mkdir(parents=True)
    Path("samples/plots", f"{IMAGE_NAME}.png").write_bytes(encode_image(make_photo()))
    [recipe] = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs" / "sites.md").read_text(encoding="utf-8"))
    exec(recipe, {})
    [image] = json.loads(Path("site/images.json").read_text())["images"].values()
    markup = Path("site/index.html").read_text(encoding="utf-8")
    assert len(image["outputs"]) == 4

    for output in image["outputs"]:
        # A browser skips a source of an unknown type, and chooses a width by its viewport.
        page_path = Path("site", "page.html").resolve()
        page_path.write_text(re.sub(f'type="image/(?!{output["format"]})', 'type="unknown/', markup), encoding="utf-8")
        page = browser.new_page(viewport={"width": output["width"], "height": 200})
        page.goto(page_path.as_uri())
        url, width, height = page.evaluate(MEASURE_SCRIPT)
        assert unquote(url).endswith(f"/site/{output['path']}")
        assert (width, height) == (output["width"], output["height"])
        assert page.get_attribute("img", "alt") == IMAGE_NAME
