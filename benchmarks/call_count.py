"""The number of function calls in `compress` for one icon, which measures overhead independently of machine load."""

import cProfile
import pstats
import tempfile
from pathlib import Path
from statistics import median_low

import imgquant
from benchmarks.common import print_table
from benchmarks.draw_icons import write_icons

ICON_COUNT = 9  # The count depends on the content.


def count_calls(path: Path) -> int:
    """Return the number of calls that cProfile counts in `compress`, once imports and caches are warm."""
    imgquant.compress(path)
    with cProfile.Profile() as profile:
        imgquant.compress(path)
    return pstats.Stats(profile).total_calls


def main() -> None:
    """Print the median and the range of the call count."""
    with tempfile.TemporaryDirectory() as directory:
        counts = [count_calls(path) for path in write_icons(Path(directory, "icons"), ICON_COUNT)]
    row = [ICON_COUNT, median_low(counts), min(counts), max(counts)]
    print_table("Calls in compress for one icon", ["Icons", "Median", "Minimum", "Maximum"], [row])
