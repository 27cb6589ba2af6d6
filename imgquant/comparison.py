"""Compare a result with its original, frame by frame."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from imgquant.arrays import STRIP_PIXELS, Array
from imgquant.codecs.encode import encode_indexed
from imgquant.color import pack_rgba
from imgquant.core.image import MAX_PIXELS, Frame, Image
from imgquant.core.indexed_image import IndexedImage
from imgquant.errors import InputError
from imgquant.io.color_management import convert_to_common_space
from imgquant.io.conversion import scale_to_unit_range
from imgquant.io.loader import Source, load_image
from imgquant.metrics.psnr import compute_psnr, sum_squared_error
from imgquant.metrics.ssimulacra2 import compute_ssimulacra2, estimate_ssimulacra2, select_background_levels
from imgquant.storage import FilePath, write_atomic
from imgquant.tiling import ceil_divide, split_range, split_rows
lazy from imgquant.metrics.delta_e import compute_delta_e
lazy from imgquant.metrics.ssim import compute_ssim

# The difference map's colors: black, purple, red, orange and near white.
COLORMAP_STOPS = np.array([[0, 0, 0], [70, 20, 120], [200, 50, 80], [250, 160, 20], [255, 255, 220]])
COLORMAP_SIZE = 64
COLORMAP_MAX_DELTA_E = 16  # Larger differences get the last color.

# The percentile of ΔE2000 comes from a histogram, so that memory does not grow with the number of frames.
DELTA_E_BINS_PER_UNIT = 200
DELTA_E_UPPER_BOUND = 200  # Above the difference of any two sRGB colors.
BINNING_CHUNK_SIZE = 1 << 20

MAX_SCORED_FRAMES = 6
MIN_ROUNDING_ERROR = 1e-3  # In 8-bit levels. A smaller one is floating-point noise on an exact level.


@dataclass(frozen=True)
class Comparison:
    """The measured differences between an original and a result.

    For images with alpha, SSIM, ΔE2000 and quality are each the worse of the values over a dark and a
    light gray background. For animations, they are means over the frames.

    Attributes
    ----------
    psnr : float
        The peak signal-to-noise ratio in decibels; infinite for equal images.
    ssim : float
        The structural similarity, averaged over red, green and blue; 1 for equal images.
    delta_e_mean : float
        The mean CIEDE2000 color difference.
    delta_e_95 : float
        The 95th percentile of that difference, to the nearest 0.005.
    quality : float
        The SSIMULACRA2 score; 100 for equal images.
    original_bytes, result_bytes : int or None
        The file sizes, or None for an image that is not from a file.
    differences : ndarray of shape (h, w), float32
        ΔE2000 for each pixel; for an animation, the maximum over the frames.
    """

    psnr: float
    ssim: float
    delta_e_mean: float
    delta_e_95: float
    quality: float
    original_bytes: int | None
    result_bytes: int | None
    differences: Array = field(repr=False)

    def _repr_png_(self) -> bytes:
        return self.difference_map()

    def difference_map(self) -> bytes:
        """Render `differences` as an image.

        Returns
        -------
        bytes
            A PNG that is black where the images are equal, and runs through purple and orange to near
            white at a ΔE2000 of 16.
        """
        max_index = COLORMAP_SIZE - 1
        scaled_differences = self.differences * (max_index / COLORMAP_MAX_DELTA_E)
        indices = np.ceil(np.minimum(scaled_differences, max_index)).astype(np.uint8)
        return encode_indexed(IndexedImage(indices[None], _build_colormap()))

    def save(self, path: FilePath) -> None:
        """Write the difference map as a PNG, atomically.

        Parameters
        ----------
        path : str or path-like
            The output file. An existing file is replaced.

        Raises
        ------
        OutputError
            If the file cannot be written.
        """
        write_atomic(path, self.difference_map())


def compare(original: Source, result: Source, *, max_pixels: int = MAX_PIXELS) -> Comparison:
    """Measure how much a result differs from its original.

    Parameters
    ----------
    original, result : path, bytes, binary file, PIL.Image.Image or ndarray
        Two images or animations of the same width and height. Animations with different numbers of
        frames are aligned by time. Images with colors outside sRGB are compared in a space that clips neither.
    max_pixels : int, default 250_000_000
        The most pixels that either image may have.

    Returns
    -------
    Comparison
        PSNR, SSIM, ΔE2000, the SSIMULACRA2 score and the file sizes.

    Raises
    ------
    InputError
        If an image cannot be read or exceeds `max_pixels`, or if the sizes differ.
    """
    original_image = load_image(original, max_pixels, keep_gamut=True)
    result_image = load_image(result, max_pixels, keep_gamut=True)
    _check_same_size(original_image, result_image)

    frame_metrics = []
    delta_e_counts = np.zeros(DELTA_E_UPPER_BOUND * DELTA_E_BINS_PER_UNIT, np.int64)
    max_differences = np.zeros((original_image.height, original_image.width), np.float32)
    for original_pixels, result_pixels in _iterate_frame_pairs(original_image, result_image):
        backgrounds = select_background_levels(original_pixels, result_pixels)
        differences = max(
            (compute_delta_e(original_pixels, result_pixels, level) for level in backgrounds), key=np.mean
        )
        np.maximum(max_differences, differences, out=max_differences)
        _accumulate_delta_e_counts(differences, delta_e_counts)
        squared_error = sum_squared_error(original_pixels, result_pixels)
        ssim = min(compute_ssim(original_pixels, result_pixels, level) for level in backgrounds)
        quality = compute_ssimulacra2(original_pixels, result_pixels)
        frame_metrics.append((squared_error, ssim, differences.mean(), quality))

    mean_squared_error_sum, mean_ssim, mean_delta_e, mean_quality = np.mean(frame_metrics, axis=0).tolist()
    return Comparison(
        psnr=compute_psnr(mean_squared_error_sum, max_differences.size),
        ssim=mean_ssim,
        delta_e_mean=mean_delta_e,
        delta_e_95=_find_delta_e_quantile(delta_e_counts, 0.95),
        quality=mean_quality,
        original_bytes=original_image.file_size,
        result_bytes=result_image.file_size,
        differences=max_differences,
    )


def compute_image_score(original: Image, result: Image) -> float:
    """Return the SSIMULACRA2 score; for an animation, its mean over up to six evenly spaced frames."""
    return _average_over_frames(compute_ssimulacra2, original, result)


def estimate_image_score(original: Image, result: Image) -> float:
    """Return an estimate of `compute_image_score`, at a fraction of its cost."""
    return _average_over_frames(estimate_ssimulacra2, original, result)


def _average_over_frames(compute_score: Callable[[Array, Array], float], original: Image, result: Image) -> float:
    frame_step = ceil_divide(original.frame_count, MAX_SCORED_FRAMES)
    pairs = islice(_iterate_frame_pairs(original, result), 0, None, frame_step)
    scores = [compute_score(original_pixels, result_pixels) for original_pixels, result_pixels in pairs]
    return sum(scores) / len(scores)


def compute_image_psnr(original: Image, result: Image) -> float:
    """Return the PSNR of all frames in decibels, including the error of rounding deeper samples to 8 bits."""
    pairs = _iterate_frame_pairs(original, result)
    squared_error = sum(original.map_in_threads(lambda pair: sum_squared_error(*pair), pairs))
    if original.kind != "display" and result.kind == "display":
        for frame in original.iterate_frames():
            for rows in split_rows(frame.values.shape, STRIP_PIXELS):
                squared_error += _sum_rounding_error(frame.values[rows])
    return compute_psnr(squared_error, original.pixel_count)


def _check_same_size(original: Image, result: Image) -> None:
    """Raise `InputError` unless both images have the same width and height."""
    if (original.width, original.height) != (result.width, result.height):
        raise InputError(
            f"original is {original.width}x{original.height} and result is {result.width}x{result.height}; "
            "the images must have the same size"
        )


def _iterate_frame_pairs(original: Image, result: Image) -> Iterator[tuple[Array, Array]]:
    """Yield the pixels of each original frame with those of the corresponding result frame, in one color space."""
    original, result = convert_to_common_space(original, result)
    if original.frame_count == result.frame_count:
        pairs: Iterator[tuple[Frame, Frame]] = zip(original.iterate_frames(), result.iterate_frames(), strict=True)
    else:
        pairs = _align_frames_by_time(original.iterate_frames(), result.iterate_frames())
    for original_frame, result_frame in pairs:
        yield original_frame.pixels, result_frame.pixels


def _align_frames_by_time(
    original_frames: Iterator[Frame], result_frames: Iterator[Frame]
) -> Iterator[tuple[Frame, Frame]]:
    """Pair each original frame with the result frame that is displayed at the midpoint of its duration."""
    result_frame = next(result_frames)
    result_end_time = result_frame.duration
    start_time = 0.0
    for original_frame in original_frames:
        midpoint = start_time + original_frame.duration / 2
        while result_end_time <= midpoint:
            next_frame = next(result_frames, None)
            if next_frame is None:
                break
            result_frame = next_frame
            result_end_time += next_frame.duration
        start_time += original_frame.duration
        yield original_frame, result_frame


def _accumulate_delta_e_counts(differences: Array, counts: Array) -> None:
    """Add ΔE2000 values to the histogram `counts`, rounding each to the nearest bin."""
    values = differences.ravel()
    for chunk in split_range(len(values), BINNING_CHUNK_SIZE):
        bins = (values[chunk] * DELTA_E_BINS_PER_UNIT + 0.5).astype(np.intp)
        counts += np.bincount(bins, minlength=len(counts))


def _find_delta_e_quantile(counts: Array, quantile: float) -> float:
    """Return a quantile of the ΔE2000 histogram `counts`."""
    bin_index = np.searchsorted(np.cumsum(counts), quantile * counts.sum())
    return float(bin_index) / DELTA_E_BINS_PER_UNIT


def _sum_rounding_error(values: Array) -> float:
    """Return the squared error of rounding (h, w, bands) values to 8 bits, scaled to three channels."""
    levels = scale_to_unit_range(values) * 255
    errors = np.abs(levels - np.rint(levels))
    band_count = levels.shape[2]
    return float(np.square(errors[errors > MIN_ROUNDING_ERROR]).sum()) * 3 / band_count


def _build_colormap() -> Array:
    """Interpolate `COLORMAP_STOPS` to `COLORMAP_SIZE` opaque packed pixels."""
    positions = np.linspace(0, 1, COLORMAP_SIZE)
    stop_positions = np.linspace(0, 1, len(COLORMAP_STOPS))
    channels = [np.interp(positions, stop_positions, stop_levels) for stop_levels in COLORMAP_STOPS.T]
    alpha = np.full(COLORMAP_SIZE, 255)
    return pack_rgba(np.column_stack([*channels, alpha]))
