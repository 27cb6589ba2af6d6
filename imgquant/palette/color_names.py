"""Descriptive color names, such as "dark brown", looked up by OKLCH coordinates."""

from bisect import bisect_right

# Each key is the exclusive upper bound of the lightness of that gray. Anything lighter is white.
GRAY_NAMES = frozendict(
    {0.17: "black", 0.36: "charcoal", 0.52: "dark gray", 0.72: "gray", 0.86: "silver", 0.965: "light gray"}
)
MAX_GRAY_CHROMA = 0.014
MIDTONE_LIGHTNESS_RANGE = (0.3, 0.9)
MIDTONE_CHROMA_MARGIN = 0.012  # A midtone needs this much more chroma before it looks tinted.
MIN_CHROMATIC_LIGHTNESS = 0.13  # A darker color looks black at any chroma.

LIGHTNESS_BIN_EDGES = (0.37, 0.53, 0.68, 0.85)  # These divide lightness into five bins.
MIN_VIVID_CHROMA_BY_BIN = (0.06, 0.075, 0.09, 0.1, 0.09)

# Each key is the exclusive upper bound of a hue range in degrees. Each value has one name for each lightness bin.
VIVID_NAMES = frozendict(
    {
        12: ("wine", "plum", "raspberry", "pink", "light pink"),
        38: ("maroon", "dark red", "red", "salmon", "light pink"),
        48: ("dark brown", "rust", "orange red", "coral", "peach"),
        72: ("dark brown", "brown", "dark orange", "orange", "peach"),
        92: ("dark brown", "brown", "ochre", "amber", "yellow"),
        118: ("dark olive", "olive", "olive", "mustard", "yellow"),
        134: ("dark green", "olive green", "leaf green", "lime green", "lime"),
        168: ("dark green", "forest green", "green", "green", "light green"),
        212: ("dark teal", "teal", "teal", "turquoise", "cyan"),
        245: ("navy", "ocean blue", "blue", "sky blue", "light blue"),
        278: ("navy", "blue", "blue", "light blue", "pale blue"),
        293: ("indigo", "indigo", "violet", "lavender", "lavender"),
        322: ("dark purple", "purple", "purple", "lilac", "lavender"),
        346: ("dark purple", "purple", "magenta", "magenta", "light pink"),
    }
)
MUTED_NAMES = frozendict(
    {
        12: ("dark plum", "plum", "dusty rose", "dusty pink", "light pink"),
        38: ("dark brown", "brown", "dusty rose", "dusty pink", "blush"),
        48: ("dark brown", "brown", "light brown", "tan", "peach"),
        72: ("dark brown", "brown", "light brown", "tan", "beige"),
        92: ("dark brown", "brown", "taupe", "tan", "cream"),
        118: ("dark olive", "olive", "olive", "khaki", "cream"),
        134: ("dark olive", "olive", "sage", "sage", "pale green"),
        168: ("dark green", "moss green", "sage", "sage", "mint"),
        212: ("dark teal", "dark teal", "gray teal", "pale teal", "pale aqua"),
        245: ("dark slate", "slate blue", "steel blue", "light blue", "pale blue"),
        278: ("navy", "slate blue", "slate blue", "light blue", "pale blue"),
        293: ("dark indigo", "dusty purple", "dusty purple", "lavender", "lavender"),
        322: ("dark purple", "dusty purple", "mauve", "lilac", "lavender"),
        346: ("dark plum", "plum", "mauve", "mauve", "light pink"),
    }
)


def get_descriptive_name(lightness: float, chroma: float, hue: float) -> str:
    """Return the descriptive name of an OKLCH color, with lightness from 0 to 1 and hue in degrees."""
    if _is_achromatic(lightness, chroma):
        return next((name for upper_bound, name in GRAY_NAMES.items() if lightness < upper_bound), "white")
    lightness_bin = bisect_right(LIGHTNESS_BIN_EDGES, lightness)
    names_by_hue = VIVID_NAMES if chroma >= MIN_VIVID_CHROMA_BY_BIN[lightness_bin] else MUTED_NAMES
    # A hue above the last bound wraps around to the first range.
    hue_bound = next((upper_bound for upper_bound in names_by_hue if hue < upper_bound), min(names_by_hue))
    return names_by_hue[hue_bound][lightness_bin]


def _is_achromatic(lightness: float, chroma: float) -> bool:
    """Return whether a color is named as black, gray or white."""
    if lightness < MIN_CHROMATIC_LIGHTNESS:
        return True
    max_chroma = MAX_GRAY_CHROMA
    if MIDTONE_LIGHTNESS_RANGE[0] < lightness < MIDTONE_LIGHTNESS_RANGE[1]:
        max_chroma += MIDTONE_CHROMA_MARGIN
    return chroma < max_chroma
