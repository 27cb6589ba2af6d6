"""Corpus access, timing, caching and table output, shared by every suite.

Environment variables:

- IMGQUANT_CORPUS: the corpus directory.
- IMGQUANT_BENCHMARK_HALF: "confirming" (odd indices, the default), "tuning" (even indices) or "all".
- IMGQUANT_BENCHMARK_LIMIT: the maximum number of images in each set.
- IMGQUANT_BENCHMARK_EFFORT: the only effort to measure, in the suites that measure both "default" and "max".
- PNGQUANT: the pngquant executable.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
CORPUS_DIRECTORY = Path(os.environ.get("IMGQUANT_CORPUS", ROOT.parent / "shared" / "corpus"))
OUTPUT_DIRECTORY = ROOT / "outputs" / "benchmarks"
PNGQUANT = os.environ.get("PNGQUANT", "pngquant")
IMGQUANT_COMMAND = (sys.executable, "-m", "imgquant")

HALF_VARIABLE = "IMGQUANT_BENCHMARK_HALF"
LIMIT_VARIABLE = "IMGQUANT_BENCHMARK_LIMIT"
EFFORT_VARIABLE = "IMGQUANT_BENCHMARK_EFFORT"
HALVES = {"confirming": slice(1, None, 2), "tuning": slice(0, None, 2), "all": slice(None)}

# RUSAGE_CHILDREN is cumulative, so each measurement needs a new parent process.
PEAK_MEMORY_SCRIPT = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def list_corpus_files(pattern: str) -> list[Path]:
    """Return the sorted corpus files that match the glob `pattern`, or exit if there are none."""
    paths = sorted(CORPUS_DIRECTORY.glob(pattern))
    if not paths:
        sys.exit(f"no file matches {pattern} in {CORPUS_DIRECTORY}; set IMGQUANT_CORPUS to the corpus directory")
    return paths


def limit_images[Item](images: Sequence[Item]) -> list[Item]:
    """Return at most IMGQUANT_BENCHMARK_LIMIT of `images`, evenly spaced because similar files sort together."""
    limit = int(os.environ.get(LIMIT_VARIABLE, len(images)))
    count = min(limit, len(images))
    return [images[index * len(images) // count] for index in range(count)]


def select_images(pattern: str) -> list[Path]:
    """Return the corpus files that match `pattern`, restricted to the configured half and limit."""
    half = HALVES[os.environ.get(HALF_VARIABLE, "confirming")]
    return limit_images(list_corpus_files(pattern)[half])


def find_largest_photo() -> Path:
    """Return the widest photo of the corpus, which has 24 MP."""
    return max(list_corpus_files("large/*.jpg"), key=lambda path: Image.open(path).width)


def get_efforts() -> list[str]:
    """Return the efforts at which sizes and scores are measured."""
    if EFFORT_VARIABLE in os.environ:
        return [os.environ[EFFORT_VARIABLE]]
    return ["default", "max"]


def time_call[Result](function: Callable[[], Result], repeat_count: int = 3) -> tuple[float, Result]:
    """Return the minimum wall time of `function` in seconds, and its last result."""
    durations = []
    for _ in range(repeat_count):
        start = time.perf_counter()
        result = function()
        durations.append(time.perf_counter() - start)
    return min(durations), result


def run_command(*command: object) -> str:
    """Run `command` and return its standard output. A nonzero exit code raises an error that includes stderr."""
    arguments = [str(argument) for argument in command]
    try:
        return subprocess.run(arguments, check=True, capture_output=True, text=True).stdout
    except subprocess.CalledProcessError as error:
        error.add_note(error.stderr)
        raise


def time_command(*command: object, repeat_count: int = 3, output_path: Path | None = None) -> float:
    """Return the minimum wall time of `command` in seconds. `output_path` is deleted before each run."""
    durations = []
    for _ in range(repeat_count):
        if output_path is not None:
            remove_path(output_path)
        seconds, _ = time_call(lambda: run_command(*command), repeat_count=1)
        durations.append(seconds)
    return min(durations)


def remove_path(path: Path) -> None:
    """Delete the file or directory at `path`, if it exists."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def measure_peak_megabytes(*command: object) -> float:
    """Return the peak resident set size of the largest process of `command` (Linux only)."""
    kibibytes = int(run_command(sys.executable, "-c", PEAK_MEMORY_SCRIPT, *command))
    return kibibytes * 1024 / 1e6


def get_cached_result(key: str, image_path: Path, compute: Callable[[], Any]) -> Any:
    """Return the JSON-serializable result of `compute`, cached by `key` and the content of `image_path`.

    This is for the peers' results only. Delete outputs/benchmarks/peers after upgrading a peer.
    """
    digest = hashlib.sha256(image_path.read_bytes()).hexdigest()[:16]
    cache_path = OUTPUT_DIRECTORY / "peers" / f"{key}-{image_path.stem}-{digest}.json"
    if not cache_path.exists():
        cache_path.parent.mkdir(parents=True, exist_ok=True)
        cache_path.write_text(json.dumps(compute()))
    return json.loads(cache_path.read_text())


def compute_geometric_means(rows: Iterable[Sequence[float]]) -> list[float]:
    """Return the geometric mean of each column of `rows`."""
    return [geometric_mean(column) for column in zip(*rows, strict=True)]


def format_milliseconds(seconds: float) -> str:
    """Format a duration in milliseconds, with one decimal under 100 ms."""
    decimals = 1 if seconds < 0.1 else 0
    return f"{1000 * seconds:,.{decimals}f} ms"


def format_maximum(values: Sequence[float], paths: Sequence[Path]) -> str:
    """Format the largest of `values`, with the name of the corresponding image in `paths`."""
    value, path = max(zip(values, paths, strict=True))
    return f"{value:.2f} ({path.stem})"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, with three decimals for floats. Each row is printed as soon as `rows` yields it."""
    print(f"\n## {title}\n")
    print(f"| {' | '.join(header)} |")
    print("|" + "---|" * len(header))
    for row in rows:
        cells = [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row]
        print(f"| {' | '.join(cells)} |", flush=True)
