"""The peers' encoders. Each returns the bytes of the encoded file."""

import io
import tempfile
from pathlib import Path

from PIL import Image

from benchmarks.common import PNGQUANT, run_command


def encode_with_pngquant(path: Path, k: int, *flags: str) -> bytes:
    """Quantize the PNG at `path` to `k` colors."""
    with tempfile.TemporaryDirectory() as directory:
        output_path = Path(directory, "output.png")
        run_command(PNGQUANT, k, *flags, path, "-o", output_path)
        return output_path.read_bytes()


def encode_with_gifsicle(path: Path, k: int, lossiness: int) -> bytes:
    """Reduce the GIF at `path` to `k` colors, with ``-O3 --lossy=lossiness``."""
    with tempfile.TemporaryDirectory() as directory:
        output_path = Path(directory, "output.gif")
        run_command("gifsicle", "-O3", f"--lossy={lossiness}", "--colors", k, path, "-o", output_path)
        return output_path.read_bytes()


def encode_with_pillow(image: Image.Image, format: str, **save_options: object) -> bytes:
    """Encode `image` in `format`. `save_options` are those of Pillow's plugin for that format."""
    buffer = io.BytesIO()
    image.save(buffer, format, **save_options)
    return buffer.getvalue()
