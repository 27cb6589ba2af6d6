"""The color space and the weights of the distortion model, by the kind of content and the number of colors.

`python -m benchmarks.tune_search` fits those that it names. The others are limits, or were chosen by inspection.
"""

import itertools
import math
from functools import cache
from typing import NamedTuple

import numpy as np

from imgquant.color import COLOR_SPACES, XYB, ColorSpace, pack_rgba
from imgquant.core.effort import SearchEffort
from imgquant.features.content_statistics import ContentStatistics
from imgquant.features.histogram import ALL, SMOOTH, Histogram
from imgquant.palette.matcher import PaletteMatcher
from imgquant.reconstruction.rdo.distortion import DistortionParameters

# The search space.
RED_GREEN_WEIGHT = 0.53  # Of XYB's X, beside Y's 1.
BLUE_YELLOW_WEIGHT = 0.73  # Of XYB's B - Y.
# Each pair is for most images, and for a vivid gradient, where nothing masks an error in hue.
OPSIN_MIXING = (0.55, 0.015)  # 0 is pure red, green and blue; 1 is XYB's mix, in which a weak channel hardly counts.
OPSIN_BIASES = (0.003, 0.017)  # Added before the cube root, so that the darkest steps do not count too much.
ALPHA_WEIGHT = 0.89  # Alpha shows less on the grays of a page than between black and white.
MAX_COORDINATE = 0.48  # The search holds colors in fixed point, within 0.5 of 0.

# The error feedback.
SMOOTH_RESIDUAL_DECAY = 0.06  # The fraction that is not passed on, in an image that is all smooth.
LEFT_WEIGHT = 2.0  # Beside the pixel above. More from the left penalizes horizontal streaks.
INVISIBLE_ERROR = 0.0035  # Steps as small as those of 8-bit color need no dither, so it fades below this RMS error.

# Each of the following tuples has a value for each of these palette sizes.
COLOR_COUNTS = (8, 16, 64, 256)
RESIDUAL_DECAYS = (0.28, 0.28, 0.33, 0.33)  # In a textured image. A small palette must mix more of its colors.
PIXEL_ERROR_WEIGHTS = (0.75, 0.88, 0.67, 0.94)
LAMBDA_FRACTIONS = (1.1, 1.4, 1.5, 2.1)  # Lambda over the mean squared error of the nearest mapping.
TEXTURE_ERROR_WEIGHT = 0.17  # How much of that error counts in an image without smooth areas, which masks it.
MIN_ERROR = 0.0008  # A bit is worth at least about this RMS error, so that lambda is positive for an exact palette.
GRAPHIC_LAMBDA_SCALES = (0.47, 0.47, 0.9, 0.3)
SMOOTH_LAMBDA_SCALE = 0.3  # In an image that is all smooth, where matches would show as streaks.
# LZW stores a dither at several times the cost of flat areas, so a GIF dithers less and gives more for a bit.
LZW_LAMBDA_SCALES = (5.2, 5.2, 3.3, 2.5)
LZW_FEEDBACK_SCALES = (0.05, 0.05, 0.35, 0.8)
EFFORT_PIXEL_ERROR_EXPONENT = 0.85  # The effort's factor of lambda applies to the pixel error weight to this power.

# In a vivid gradient these replace the values above.
OUTLIER_PENALTIES = (0.02, 0.35)
VIVID_LAMBDA_FRACTION = 0.071
VIVID_RESIDUAL_DECAY = 0.13
VIVID_PIXEL_ERROR_WEIGHT = 0.4

COARSE_PALETTE_ERROR = 0.012  # Above this RMS error, a dither gains from a palette that is refitted to it.
ERROR_SAMPLES = 8000


def build_search_space(name: str, statistics: ContentStatistics) -> ColorSpace:
    """Return the space in which a palette of any size is fitted and searched, for a `space` option."""
    return _build_scaled_space(name, statistics.vivid_gradient_weight)


@cache
def _build_scaled_space(name: str, vivid_weight: float) -> ColorSpace:
    space = _build_opsin_space(vivid_weight) if name == "oklab" else COLOR_SPACES[name]
    cube_corners = pack_rgba(np.array(list(itertools.product((0, 255), (0, 255), (0, 255), [255]))))
    scale = min(MAX_COORDINATE / np.abs(space.to_vectors(cube_corners)).max(), 1)
    return space.scale_axes(scale, ALPHA_WEIGHT)


def _build_opsin_space(vivid_weight: float) -> ColorSpace:
    """Return a relative of XYB with less mixing of the channels, which measures as XYB does near gray."""
    assert XYB.input_matrix is not None
    mixing = np.eye(3) + _interpolate(OPSIN_MIXING, vivid_weight) * (XYB.input_matrix - np.eye(3))
    axis_weights = np.array([1, RED_GREEN_WEIGHT, BLUE_YELLOW_WEIGHT])
    opponents = axis_weights[:, None] * XYB.output_matrix @ XYB.input_matrix @ np.linalg.inv(mixing)
    return ColorSpace(opponents, mixing, _interpolate(OPSIN_BIASES, vivid_weight))


def _interpolate(ends: tuple[float, float], fraction: float) -> float:
    """Interpolate geometrically, from ``ends[0]`` at 0 to ``ends[1]`` at 1."""
    return float(ends[0] * (ends[1] / ends[0]) ** fraction)


def _interpolate_by_color_count(values: tuple[float, ...], color_count: int) -> float:
    return float(np.interp(math.log2(color_count), np.log2(COLOR_COUNTS), values))


class _QuantizationError(NamedTuple):
    """The error of mapping each pixel to its nearest entry."""

    mean_square: float  # Over the pixels that have any error.
    smooth_fraction: float  # The part that lies in smooth areas, where it shows as banding.


def _measure_error(histogram: Histogram, matcher: PaletteMatcher) -> _QuantizationError:
    stride = 1 + len(histogram.keys) // ERROR_SAMPLES
    colors = histogram.colors[::stride].copy()
    counts = histogram.counts[:, ::stride]
    errors = matcher.compute_squared_errors(colors)
    total_error = (errors * counts[ALL]).sum(dtype=np.float64)
    smooth_error = (errors * counts[SMOOTH]).sum(dtype=np.float64)
    return _QuantizationError(
        mean_square=float(total_error / max(counts[ALL, errors > 0].sum(), 1)),
        smooth_fraction=float(smooth_error / max(total_error, 1e-30)),
    )


def compute_distortion_parameters(
    histogram: Histogram,
    statistics: ContentStatistics,
    matcher: PaletteMatcher,
    *,
    lambda_scale: float,
    dither_strength: float,
    uses_lzw: bool,
    effort: SearchEffort,
) -> DistortionParameters:
    """Adapt the distortion model to an image and its palette.

    Parameters
    ----------
    histogram, statistics
        The image's colors and its kind of content.
    matcher : PaletteMatcher
        The palette, in the search space.
    lambda_scale : float
        Multiplies lambda, the squared error that one bit is worth.
    dither_strength : float
        Multiplies the error feedback.
    uses_lzw : bool
        Whether the indices are coded by LZW, and not by deflate.
    effort : SearchEffort
        The width of the search.
    """
    color_count = len(matcher.colors)
    scale = matcher.space.black_white_distance
    error = _measure_error(histogram, matcher)
    smooth_weight = error.smooth_fraction**2
    vivid_weight = statistics.vivid_gradient_weight
    if uses_lzw:
        lambda_scale *= _interpolate_by_color_count(LZW_LAMBDA_SCALES, color_count)
        dither_strength *= _interpolate_by_color_count(LZW_FEEDBACK_SCALES, color_count)

    visibility = 1 / (1 + ((INVISIBLE_ERROR * scale) ** 2 / max(error.mean_square, 1e-12)) ** 2)
    decay = _interpolate_by_color_count(RESIDUAL_DECAYS, color_count)
    decay = _interpolate((decay, SMOOTH_RESIDUAL_DECAY), smooth_weight)
    decay = _interpolate((decay, VIVID_RESIDUAL_DECAY), vivid_weight)
    feedback = dither_strength * visibility * (1 - decay)

    pixel_error_weight = _interpolate_by_color_count(PIXEL_ERROR_WEIGHTS, color_count)
    pixel_error_weight = _interpolate((pixel_error_weight, VIVID_PIXEL_ERROR_WEIGHT), vivid_weight)

    return DistortionParameters(
        rate_weight=effort.lambda_scale * lambda_scale * _compute_lambda(error, statistics, color_count, scale),
        left_feedback=feedback * LEFT_WEIGHT / (LEFT_WEIGHT + 1),
        above_feedback=feedback / (LEFT_WEIGHT + 1),
        outlier_penalty=_interpolate(OUTLIER_PENALTIES, vivid_weight),
        pixel_error_weight=effort.lambda_scale**EFFORT_PIXEL_ERROR_EXPONENT * pixel_error_weight,
        is_palette_coarse=error.mean_square > (COARSE_PALETTE_ERROR * scale) ** 2,
    )


def _compute_lambda(error: _QuantizationError, statistics: ContentStatistics, color_count: int, scale: float) -> float:
    """Return the squared error that one bit is worth. `scale` is the distance from black to white."""
    fraction = _interpolate_by_color_count(LAMBDA_FRACTIONS, color_count)
    fraction *= _interpolate_by_color_count(GRAPHIC_LAMBDA_SCALES, color_count) ** statistics.graphic_weight
    fraction *= SMOOTH_LAMBDA_SCALE**error.smooth_fraction**2
    visible_fraction = fraction * (TEXTURE_ERROR_WEIGHT + error.smooth_fraction)
    visible_fraction = _interpolate((visible_fraction, VIVID_LAMBDA_FRACTION), statistics.vivid_gradient_weight)
    return visible_fraction * error.mean_square + fraction * (MIN_ERROR * scale) ** 2
