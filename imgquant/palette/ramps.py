"""Tonal ramps: the steps 50 to 950 of one hue in OKLCH, as design systems number them."""

from functools import lru_cache

import numpy as np
lazy from coloraide import Color

from imgquant.core.image import MAX_COLORS
from imgquant.palette.swatch import Swatch

RAMP_STEPS = (50, 100, 200, 300, 400, 500, 600, 700, 800, 900, 950)
# Each step's OKLCH lightness, and its chroma relative to the ramp's peak. Both are close to Tailwind's scales.
STEP_LIGHTNESS = np.array([0.975, 0.94, 0.89, 0.82, 0.73, 0.64, 0.56, 0.485, 0.42, 0.36, 0.27])
STEP_CHROMA = np.array([0.07, 0.16, 0.31, 0.53, 0.8, 0.97, 1, 0.89, 0.73, 0.58, 0.4])
MAX_LIGHTNESS_SHIFT = 0.045  # Half of the largest gap between steps. Only a color near black is further from its step.
MAX_CHROMA_GAIN = 3  # Keeps the ramp of an off-white muted, although its own step has very little chroma.


def compute_ramp(color: Swatch) -> dict[int, Swatch]:
    """Compute the tonal ramp of a color.

    Parameters
    ----------
    color : Swatch
        The base color. Its alpha is ignored.

    Returns
    -------
    dict of int to Swatch
        An opaque color for each of `RAMP_STEPS`, from light to dark. The step that is nearest in lightness is `color`
        itself. The others have its hue, and their chroma is reduced as far as the sRGB gamut requires.
    """
    return dict(zip(RAMP_STEPS, _compute_steps(color.rgb), strict=True))


def describe_ramp(color: Swatch) -> dict[str, dict[str, str]]:
    """Return the JSON fields "ramp" and "ramp_text": the hex code of each step, and that of its text color."""
    ramp = compute_ramp(color)
    return {
        "ramp": {str(step): swatch.hex for step, swatch in ramp.items()},
        "ramp_text": {str(step): swatch.text[0] for step, swatch in ramp.items()},
    }


@lru_cache(MAX_COLORS)  # A ramp is needed both for the result's details and for its file.
def _compute_steps(rgb: tuple[int, int, int]) -> tuple[Swatch, ...]:
    """Return the color of each of `RAMP_STEPS`."""
    base_color = Swatch(rgb)
    lightness, chroma, hue = base_color.oklch
    base_index = int(np.abs(STEP_LIGHTNESS - lightness).argmin())
    # Shift the neighboring steps along with the base color, so that the gaps stay even, and keep both ends in place.
    shift = np.clip(lightness - STEP_LIGHTNESS[base_index], -MAX_LIGHTNESS_SHIFT, MAX_LIGHTNESS_SHIFT)
    shift_at_index = {0: 0, len(RAMP_STEPS) - 1: 0} | {base_index: shift}
    indices, shifts = zip(*sorted(shift_at_index.items()), strict=True)
    step_lightness = STEP_LIGHTNESS + np.interp(range(len(RAMP_STEPS)), indices, shifts)
    step_chroma = chroma * np.minimum(STEP_CHROMA / STEP_CHROMA[base_index], MAX_CHROMA_GAIN)
    steps = [_fit_to_srgb(*pair, hue) for pair in zip(step_lightness.tolist(), step_chroma.tolist(), strict=True)]
    steps[base_index] = base_color
    return tuple(steps)


def _fit_to_srgb(lightness: float, chroma: float, hue: float) -> Swatch:
    """Convert OKLCH to sRGB, reducing only the chroma of a color that is outside the gamut."""
    color = Color("oklch", [lightness, chroma, hue]).convert("srgb").fit(method="raytrace", pspace="oklch")
    return Swatch.from_channels([round(255 * component) for component in color.coords()])
