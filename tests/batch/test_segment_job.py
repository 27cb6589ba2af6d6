"""Tests of imgquant.batch.segment_job."""

from pathlib import Path

import pytest
import tifffile

import imgquant
from tests.helpers import make_noise


@pytest.mark.parametrize(
    ("kind", "name"), [("labels", "a-labels.tif"), ("masks", "a-mask-2.tif"), ("image", "a-segments.tif")]
)
def test_tiff_output_of_a_stack_does_not_replace_another_input(kind, name):
    Path("data").mkdir()
    tifffile.imwrite("data/a.tif", make_noise(5, 16, 16), photometric="minisblack")
    tifffile.imwrite(f"data/{name}", make_noise(16, 16))
    with pytest.raises(imgquant.OptionError, match="could be overwritten"):
        imgquant.segment_files(["data/a.tif", f"data/{name}"], "data/", k=2, write=kind, force=True).run()
