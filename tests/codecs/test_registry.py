"""Tests of imgquant.codecs.registry."""

import pickle
import subprocess
import sys

import pytest

from imgquant.codecs.registry import CODECS, detect_format, get_path_format
from tests.codecs.helpers import PILLOW_FORMATS
from tests.helpers import SAMPLES, encode_image, make_photo


@pytest.mark.parametrize("format", PILLOW_FORMATS)
def test_format_is_detected_from_content(format):
    assert detect_format(encode_image(make_photo((16, 16)), format)) == format.lower()


def test_extension_lookup_ignores_case():
    assert get_path_format("directory/photo.JPE") == "jpeg"


@pytest.mark.parametrize("codec", CODECS.values(), ids=CODECS)
def test_codec_has_a_decoder_exactly_if_it_has_a_signature(codec):
    assert (codec.decode is None) == (codec.signature is None)


def test_codec_is_pickled_by_name():
    assert pickle.loads(pickle.dumps(CODECS["gif"])) is CODECS["gif"]


def test_loading_a_png_imports_no_other_format():
    script = (
        "import sys; from imgquant.io.loader import load_image;"
        f"load_image({str(SAMPLES / 'logo.png')!r}); print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    other_formats = [f"imgquant.codecs.{name}" for name in ("gif", "jpeg", "webp", "heif", "tiff", "bmp", "pnm", "raw")]
    assert [name for name in modules if name.startswith((*other_formats, "PIL", "tifffile"))] == []
