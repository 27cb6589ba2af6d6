"""Display images of inputs and label maps, as packed pixels."""

import numpy as np

from imgquant.arrays import Array, fill_by_strips
from imgquant.color import OKLAB, OPAQUE, unpack_rgba
from imgquant.core.image import Frame
from imgquant.features.extractor import FeatureExtractor
from imgquant.features.knee import estimate_knee
from imgquant.features.sampling import sample_valid_positions
from imgquant.io.conversion import convert_to_pixels

# A yellow line with a black shadow is visible on any color.
BOUNDARY_COLOR = 0xFF00FFFF
BOUNDARY_SHADOW_COLOR = OPAQUE
PIXELS_PER_LINE_WIDTH = 1500  # Lines grow by one pixel for this many pixels of the longer side.

DISPLAY_SAMPLE_COUNT = 50_000
DISPLAY_PERCENTILES = (0.5, 99.5)
SATURATION_CONTRAST = 3  # Objects above this multiple of the typical contrast are displayed as white.

# Generated class colors, in Oklch.
FIRST_HUE = 4.4  # Radians.
GOLDEN_ANGLE = 2.39996  # Radians.
BACKGROUND_LIGHTNESS = 0.3
BACKGROUND_CHROMA = 0.04
MAX_LIGHTNESS = 0.84
LIGHTNESS_STEP = 0.09
LIGHTNESS_LEVEL_COUNT = 4
CHROMA = 0.14


def render_frame(frame: Frame, extractor: FeatureExtractor) -> Array:
    """Return the frame's colors, or a contrast-stretched composite of the first three bands of `extractor`."""
    if not extractor.uses_bands:
        return frame.pixels
    shape = frame.values.shape[:2]
    valid = extractor.compute_valid_mask(frame)
    bands = [frame.values[..., band - 1] for band in extractor.bands[:3]]
    positions = sample_valid_positions(shape, shape[0] * shape[1] / DISPLAY_SAMPLE_COUNT, valid)
    display_ranges = [_estimate_display_range(band[positions]) for band in bands]

    def render_strip(rows: slice) -> Array:
        channels = [
            (band[rows] - low) * (255 / (high - low or 1))
            for band, (low, high) in zip(bands, display_ranges, strict=True)
        ]
        if len(channels) == 2:  # Two bands are displayed as magenta and green.
            channels.append(channels[0])
        pixels = convert_to_pixels(np.clip(np.nan_to_num(np.dstack(channels)), 0, 255).astype(np.uint8))
        return pixels if valid is None else pixels * valid[rows]

    return fill_by_strips(np.empty(shape, np.uint32), render_strip)


def draw_boundaries(pixels: Array, labels: Array) -> Array:
    """Return a copy of `pixels` with a line along each boundary of `labels`."""
    boundary = np.zeros(labels.shape, bool)
    boundary[1:] = labels[1:] != labels[:-1]
    boundary[:, 1:] |= labels[:, 1:] != labels[:, :-1]
    line_width = 1 + max(labels.shape) // PIXELS_PER_LINE_WIDTH
    for _ in range(line_width - 1):
        boundary[:-1] |= boundary[1:]
        boundary[:, :-1] |= boundary[:, 1:]
    overlay = pixels.copy()
    np.copyto(overlay[line_width:, line_width:], BOUNDARY_SHADOW_COLOR, where=boundary[:-line_width, :-line_width])
    np.copyto(overlay, BOUNDARY_COLOR, where=boundary)
    return overlay


def generate_class_colors(class_count: int) -> Array:
    """Return packed colors whose hues are a golden angle apart. The first is dark, for the background."""
    indices = np.arange(class_count)
    hue = FIRST_HUE + GOLDEN_ANGLE * indices
    lightness = MAX_LIGHTNESS - LIGHTNESS_STEP * ((indices - 1) % LIGHTNESS_LEVEL_COUNT)
    lightness[:1] = BACKGROUND_LIGHTNESS
    chroma = np.where(indices > 0, CHROMA, BACKGROUND_CHROMA)
    return OKLAB.to_pixels(np.column_stack([lightness, chroma * np.cos(hue), chroma * np.sin(hue)]) + OKLAB.black)


def unpack_channels(pixels: Array) -> Array:
    """View packed pixels as RGB if all are opaque, and otherwise as RGBA."""
    rgba = unpack_rgba(pixels)
    return rgba[..., :3] if pixels.min() >= OPAQUE else rgba


def _estimate_display_range(values: Array) -> tuple[float, float]:
    """Return the values to display as black and as white."""
    if not len(values):
        return 0, 1
    low, high = np.percentile(values.astype(np.float64), DISPLAY_PERCENTILES)
    knee = estimate_knee(values)
    if knee is not None:
        return low, min(float(high), knee.background + SATURATION_CONTRAST * knee.contrast)
    return low, high
