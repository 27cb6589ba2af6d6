"""Full-reference quality metrics. With alpha, each is the worse of its values over dark and over light gray."""

import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.color import rgb2xyz, xyz2lab
from skimage.metrics import structural_similarity

from benchmarks.common import run_command
from imgquant.color import SRGB_TO_LINEAR, unpack_rgba
from imgquant.comparison import compute_image_score
from imgquant.io.loader import load_image

type ImageSource = Path | bytes

BACKGROUND_LEVELS = (26, 230)  # 10% and 90% gray, as in SSIMULACRA2's reference implementation.
CHROMA_BLUR_SIGMA = 3  # In pixels. It averages a dither out, and leaves a shift in hue.
CHROMA_PERCENTILE = 99
LINEAR_TO_XYZ = rgb2xyz(np.eye(3))  # Each row is the XYZ of one sRGB primary.
STREAK_LENGTH = 8  # In pixels.
STREAK_MASKING_VARIANCE = 16  # The variance of the green channel at which a streak counts half.
MIN_STREAK_ENERGY = 0.05  # Keeps ratios finite for exact images.


def decode_image(source: ImageSource) -> Image.Image:
    """Decode the first frame to sRGB, in mode RGB if it is opaque and otherwise in mode RGBA."""
    image = Image.fromarray(unpack_rgba(load_image(source).get_first_pixels()))
    min_alpha, _ = image.getchannel("A").getextrema()
    return image.convert("RGB") if min_alpha == 255 else image


def composite_pairs(original: ImageSource, result: ImageSource) -> Iterator[tuple[Image.Image, Image.Image]]:
    """Yield both images in mode RGB over each background, or over only one if `original` is opaque."""
    original_image = decode_image(original)
    result_image = decode_image(result)
    levels = BACKGROUND_LEVELS if original_image.mode == "RGBA" else BACKGROUND_LEVELS[:1]
    for level in levels:
        yield _composite_over_gray(original_image, level), _composite_over_gray(result_image, level)


def _composite_over_gray(image: Image.Image, level: int) -> Image.Image:
    """Return `image` in mode RGB, over a gray of the 8-bit `level`."""
    background = Image.new("RGBA", image.size, (level, level, level))
    return Image.alpha_composite(background, image.convert("RGBA")).convert("RGB")


def compute_score(original: ImageSource, result: ImageSource) -> float:
    """Return SSIMULACRA2 by imgquant's implementation, which the suite `score_check` compares with PyPI's."""
    return float(compute_image_score(load_image(original), load_image(result)))


def compute_butteraugli(original: ImageSource, result: ImageSource) -> float:
    """Return the 3-norm of the Butteraugli distance, by libjxl's `butteraugli_main`."""
    distances = []
    with tempfile.TemporaryDirectory() as directory:
        original_path = Path(directory, "original.ppm")
        result_path = Path(directory, "result.ppm")
        for original_image, result_image in composite_pairs(original, result):
            original_image.save(original_path)
            result_image.save(result_path)
            output = run_command("butteraugli_main", original_path, result_path, "--pnorm", 3)
            distances.append(float(output.split("norm:")[1].split()[0]))
    return max(distances)


def compute_luma_dissimilarity(original: ImageSource, result: ImageSource) -> float:
    """Return 1 - SSIM of the full-resolution luma ("fine"), which detects streaks that SSIMULACRA2 misses."""
    similarities = []
    for pair in composite_pairs(original, result):
        original_luma, result_luma = (np.asarray(image.convert("L")) for image in pair)
        with warnings.catch_warnings():
            # scikit-image 0.27 deprecates this function, but it is the independent reference.
            warnings.filterwarnings("ignore", message=".*structural_similarity")
            similarities.append(structural_similarity(original_luma, result_luma))
    return float(1 - min(similarities))


def compute_chroma_error(original: ImageSource, result: ImageSource) -> float:
    """Return the 99th percentile of the CIELAB (a, b) distance, after both images are blurred in linear light."""
    errors = []
    for original_image, result_image in composite_pairs(original, result):
        difference = _compute_blurred_chroma(original_image) - _compute_blurred_chroma(result_image)
        errors.append(np.percentile(np.linalg.norm(difference, axis=2), CHROMA_PERCENTILE))
    return float(max(errors))


def _compute_blurred_chroma(image: Image.Image) -> np.ndarray:
    """Return the (height, width, 2) CIELAB a and b of `image`, after a Gaussian blur in linear light."""
    linear = SRGB_TO_LINEAR[np.asarray(image)]
    blurred = ndimage.gaussian_filter(linear, CHROMA_BLUR_SIGMA, axes=(0, 1))
    return xyz2lab(blurred @ LINEAR_TO_XYZ)[..., 1:]


def compute_streak_energy(original: ImageSource, result: ImageSource) -> float:
    """Return the energy of horizontal or of vertical error lines in smooth areas, whichever is greater.

    A checkerboard dither has none. Only the dark background is measured.
    """
    pair = next(composite_pairs(original, result))
    original_levels, result_levels = (np.asarray(image, np.float32) for image in pair)
    errors = result_levels - original_levels
    horizontal_energy = _compute_row_streak_energy(original_levels, errors)
    vertical_energy = _compute_row_streak_energy(original_levels.swapaxes(0, 1), errors.swapaxes(0, 1))
    return max(horizontal_energy, vertical_energy) + MIN_STREAK_ENERGY


def _compute_row_streak_energy(levels: np.ndarray, errors: np.ndarray) -> float:
    """Return the masked mean square of the vertical second difference of `errors`, averaged along row segments."""
    height, width, _ = levels.shape
    cropped_width = width - width % STREAK_LENGTH
    segment_shape = (height, -1, STREAK_LENGTH, 3)
    level_segments = levels[:, :cropped_width].reshape(segment_shape)
    error_segments = errors[:, :cropped_width].reshape(segment_shape)
    green_variances = level_segments[1:-1, :, :, 1].var(axis=2)
    masking = 1 + green_variances[..., None] / STREAK_MASKING_VARIANCE
    second_differences = np.diff(error_segments.mean(axis=2), 2, axis=0)
    return float(np.mean(np.square(second_differences) / masking))


def compute_max_channel_error(original: ImageSource, result: ImageSource) -> int:
    """Return the largest absolute error of any channel of any pixel, in 8-bit levels."""
    errors = []
    for original_image, result_image in composite_pairs(original, result):
        difference = np.asarray(original_image, np.int16) - np.asarray(result_image, np.int16)
        errors.append(int(np.abs(difference).max()))
    return max(errors)
