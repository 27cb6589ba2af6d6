"""Finding the dominant color of an extracted palette.

k-means splits a shaded surface into several swatches of one hue. Their combined share can exceed that of a solid
color which has the largest single share.
"""

from dataclasses import replace

from imgquant.features.content_statistics import find_solid_colors
from imgquant.features.histogram import Histogram
from imgquant.palette.palette import GRAY_CHROMA, Palette
from imgquant.palette.swatch import Swatch

type Oklch = tuple[float, float, float]

MAX_CANDIDATE_COUNT = 24  # Only the largest swatches are candidates, which bounds the pairwise comparisons.
MAX_SHADE_HUE_DIFFERENCE = 20  # Degrees.
MAX_SHADE_CHROMA_RATIO = 3
MAX_GRAY_LIGHTNESS_DIFFERENCE = 0.2
SHARE_DECIMALS = 6  # Combined shares that are equal to this precision tie, and the larger swatch wins.


def mark_dominant_color(palette: Palette, histogram: Histogram) -> Palette:
    """Return `palette`, which is sorted by share, with `dominant` set if that color is not the first."""
    if not palette.colors:
        return palette
    shaded_colors = _find_shaded_colors(palette, histogram)
    dominant_color = max(
        palette.colors[:MAX_CANDIDATE_COUNT],
        key=lambda color: round(_compute_combined_share(color, shaded_colors), SHARE_DECIMALS),
    )
    if dominant_color is palette.colors[0]:
        return palette
    return replace(palette, dominant=dominant_color.hex)


def _find_shaded_colors(palette: Palette, histogram: Histogram) -> dict[Swatch, Oklch]:
    """Return the OKLCH coordinates of each swatch that is not a solid color of the image."""
    opaque_histogram = histogram.drop_alpha()
    solid_indices = find_solid_colors(opaque_histogram.colors, opaque_histogram.counts)
    solid_pixels = opaque_histogram.colors[solid_indices]
    colors_and_pixels = zip(palette.colors, palette.pixels, strict=True)
    return {color: color.oklch for color, pixel in colors_and_pixels if pixel not in solid_pixels}


def _compute_combined_share(color: Swatch, shaded_colors: dict[Swatch, Oklch]) -> float:
    """Return the share of `color`, plus those of its other shades unless it is a solid color."""
    if color not in shaded_colors:
        return color.share or 0
    oklch = shaded_colors[color]
    return sum(other.share or 0 for other, other_oklch in shaded_colors.items() if _are_shades(oklch, other_oklch))


def _are_shades(first: Oklch, second: Oklch) -> bool:
    """Return whether two colors could be one surface under different illumination."""
    first_lightness, first_chroma, first_hue = first
    second_lightness, second_chroma, second_hue = second
    min_chroma, max_chroma = sorted((first_chroma, second_chroma))
    if min_chroma < GRAY_CHROMA:
        lightness_difference = abs(first_lightness - second_lightness)
        return max_chroma < GRAY_CHROMA and lightness_difference < MAX_GRAY_LIGHTNESS_DIFFERENCE
    hue_difference = abs((first_hue - second_hue + 180) % 360 - 180)
    return hue_difference < MAX_SHADE_HUE_DIFFERENCE and max_chroma < MAX_SHADE_CHROMA_RATIO * min_chroma
