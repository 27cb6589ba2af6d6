"""The memory use and the atomicity of writing an image."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import imgquant
from tests.helpers import make_photo

BASE_MEMORY_BYTES = 150e6
PRINT_STATUS_SCRIPT = """
import sys
import imgquant

imgquant.quantize(sys.argv[1], 100).save(sys.argv[1])
print(open("/proc/self/status").read())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize(("format", "max_bytes_per_pixel"), [("png", 20), ("gif", 20), ("webp", 35)])
def test_peak_memory_per_pixel_is_bounded(format, max_bytes_per_pixel):
    image = Image.fromarray(make_photo((5000, 4000)))
    if format == "gif":
        image = image.convert("P")
    path = f"a.{format}"
    image.save(path, method=0, compress_level=1)
    command = [sys.executable, "-c", PRINT_STATUS_SCRIPT, path]
    status = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    peak_bytes = 1024 * int(status.partition("VmHWM:")[2].split()[0])
    assert peak_bytes < BASE_MEMORY_BYTES + max_bytes_per_pixel * image.width * image.height


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_failed_write_leaves_only_the_original_file(failure, monkeypatch):
    def raise_failure(file_descriptor):
        raise failure

    Path("a.png").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", raise_failure)
    with pytest.raises((imgquant.OutputError, KeyboardInterrupt)):
        imgquant.quantize(make_photo(), 4).save("a.png")
    assert os.listdir() == ["a.png"]
    assert Path("a.png").read_bytes() == b"old"
