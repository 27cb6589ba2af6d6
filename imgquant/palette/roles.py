"""Theme roles: the dominant, vibrant, muted, dark and light colors of a palette, in OKLCH."""

from collections.abc import Sequence
from operator import itemgetter

from imgquant.palette.swatch import Swatch

ROLE_NAMES = ("dominant", "vibrant", "muted", "dark", "light")
MIN_VIBRANT_CHROMA = 0.1
MUTED_LIGHTNESS_RANGE = (0.35, 0.85)
MAX_DARK_LIGHTNESS = 0.5
MIN_LIGHT_LIGHTNESS = 0.7
DOMINANT_BONUS = 1  # The largest possible share, so that the designated color outranks the others.


def assign_roles(colors: Sequence[Swatch], dominant_hex: str = "") -> dict[str, Swatch]:
    """Return the best color for each role, omitting a role for which no color qualifies.

    `dominant_hex` designates the dominant color, which by default has the largest share. The first color wins a tie.
    """
    candidates: dict[str, list[tuple[float, Swatch]]] = {role: [] for role in ROLE_NAMES}
    for color in colors:
        for role, score in _compute_role_scores(color, dominant_hex).items():
            candidates[role].append((score, color))
    return {role: max(scored, key=itemgetter(0))[1] for role, scored in candidates.items() if scored}


def _compute_role_scores(color: Swatch, dominant_hex: str) -> dict[str, float]:
    """Return the score of `color` for each role that it qualifies for. Higher is better."""
    lightness, chroma, _ = color.oklch
    scores = {}
    if color.share is not None:
        scores["dominant"] = color.share
        if color.hex == dominant_hex:
            scores["dominant"] += DOMINANT_BONUS
    if chroma >= MIN_VIBRANT_CHROMA:
        scores["vibrant"] = chroma
    elif MUTED_LIGHTNESS_RANGE[0] <= lightness <= MUTED_LIGHTNESS_RANGE[1]:
        scores["muted"] = color.share or 0
    if lightness < MAX_DARK_LIGHTNESS:
        scores["dark"] = -lightness
    if lightness > MIN_LIGHT_LIGHTNESS:
        scores["light"] = lightness
    return scores
