"""imgquant's SSIMULACRA2, which the other suites use, against PyPI's independent implementation."""

import io
from pathlib import Path

from PIL import Image
from ssimulacra2 import compute_ssimulacra2

import imgquant
from benchmarks.common import print_table, select_images
from benchmarks.peers import encode_with_pillow
from benchmarks.scores import composite_pairs, compute_score

MIN_SIDE = 225  # PyPI's implementation is wrong if the width or the height is smaller.
COLOR_COUNT = 64


def compute_reference_score(original: Path, result: bytes) -> float:
    """Return SSIMULACRA2 by PyPI's implementation."""
    scores = []
    for pair in composite_pairs(original, result):
        original_file, result_file = (io.BytesIO(encode_with_pillow(image, "PPM")) for image in pair)
        scores.append(compute_ssimulacra2(original_file, result_file))
    return float(min(scores))


def measure_image(path: Path) -> list[object]:
    """Return the table row of both scores of one quantized image."""
    data = imgquant.quantize(path, COLOR_COUNT).to_bytes()
    score = compute_score(path, data)
    reference_score = compute_reference_score(path, data)
    return [path.name, score, reference_score, score - reference_score]


def main() -> None:
    """Print both scores of each image that is large enough."""
    paths = select_images("photos/*.png") + select_images("graphics/*.png")
    valid_paths = [path for path in paths if min(Image.open(path).size) >= MIN_SIDE]
    header = ["Image", "imgquant", "PyPI", "Difference"]
    print_table(f"SSIMULACRA2 at k = {COLOR_COUNT}", header, map(measure_image, valid_paths))
