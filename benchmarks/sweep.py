"""The time of every command and option on five kinds of input, as a multiple of that of plain `compress`."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

import imgquant
from benchmarks.common import (
    IMGQUANT_COMMAND,
    format_milliseconds,
    limit_images,
    list_corpus_files,
    print_table,
    time_call,
    time_command,
)
from benchmarks.draw_icons import write_icons

SIZE_4_MP = (2450, 1633)
MAX_REPEATED_WIDTH = 1000  # A wider image is timed only once.
HALF_SIZE = "HALF"  # As an option's value, it stands for half the size of the result of plain `compress`.
PATH_OPTIONS = ("report", "manifest")  # Their values are relative to the output directory.


@dataclass(frozen=True)
class SweepCase:
    """A command and its options, by their Python names."""

    command: str
    options: dict[str, Any] = field(default_factory=dict)
    is_command_only: bool = False  # True if the library's function for one image has no such option.


class Durations(NamedTuple):
    """The seconds of a case as a command, and in process unless it is command-only."""

    command: float
    in_process: float | None


COMPRESS_OPTIONS = [
    {"k": 8},
    {"space": "lab"},
    {"space": "rgb"},
    {"effort": "fast"},
    {"effort": "max"},
    {"quality": 60},
    {"min_quality": 0},
    {"min_quality": 90},
    {"lossless": True},
    {"max_size": HALF_SIZE},
    {"resize": 100},
    {"resize": 1000, "no_upscale": True},
    {"resize": 100, "resample": "nearest"},
    *({"dither": name} for name in ("none", "floyd-steinberg", "atkinson", "ordered", "blue-noise")),
    {"palette": "pico8"},
    {"palette": "websafe"},
    {"palette": "websafe", "k": 32},
    {"pin": "ff00ff"},
    *({"format": name} for name in ("png", "gif", "webp", "avif", "jpeg", "auto")),
    {"format": "bmp", "bits": 24},
]
BATCH_COMPRESS_OPTIONS = [
    {"format": "avif,webp"},
    {"widths": "400,800,1600"},
    {"manifest": "manifest.json"},
    {"shared_palette": True},
    {"report": "report.html"},
]
SEGMENT_OPTIONS = [
    {},
    {"k": "auto"},
    {"spatial": 0.5},
    {"min_size": 50},
    {"regions": "auto"},
    {"features": "texture"},
    {"standardize": True},
    {"background": 50},
    {"smooth": 2},
    {"write": "labels,overlay,masks"},
]
OBJECT_OPTIONS = [
    {},
    {"polarity": "dark"},
    {"diameter": 20},
    {"min_area": 20, "max_area": 5000, "exclude_edge": True},
]
CASES = [
    SweepCase("compress"),  # The baseline.
    *(SweepCase("compress", options) for options in COMPRESS_OPTIONS),
    *(SweepCase("compress", options, is_command_only=True) for options in BATCH_COMPRESS_OPTIONS),
    SweepCase("palette"),
    SweepCase("palette", {"k": "auto"}),
    SweepCase("palette", {"k": 64}),
    SweepCase("palette", {"ramps": True, "format": "css"}, is_command_only=True),
    *(SweepCase("segment", options) for options in SEGMENT_OPTIONS),
    *(SweepCase("segment", {"k": 2, "split": True, "write": "objects"} | options) for options in OBJECT_OPTIONS),
    SweepCase("segment", {"k": 2, "split": True, "write": "geojson,rois,svg"}, is_command_only=True),
    SweepCase("compare"),
]


def format_flags(options: dict[str, Any]) -> list[str]:
    """Return the command-line arguments that are equivalent to the keyword arguments `options`."""
    arguments = []
    for name, value in options.items():
        arguments.append("-k" if name == "k" else "--" + name.replace("_", "-"))
        if value is not True:
            arguments.append(str(value))
    return arguments


def resolve_options(options: dict[str, Any], baseline_path: Path, output_directory: Path) -> dict[str, Any]:
    """Return `options` with `HALF_SIZE` replaced by a number, and with `PATH_OPTIONS` in `output_directory`."""
    resolved_options = dict(options)
    for name, value in options.items():
        if name in PATH_OPTIONS:
            resolved_options[name] = output_directory / value
        elif value == HALF_SIZE:
            resolved_options[name] = baseline_path.stat().st_size // 2
    return resolved_options


def run_in_process(command: str, path: Path, options: dict[str, Any], baseline_path: Path) -> None:
    """Call the library's equivalent of `command`. `compare` compares `path` with `baseline_path`."""
    match command:
        case "compress":
            imgquant.compress(path, **options)
        case "palette":
            imgquant.extract_palette(path, **options)
        case "compare":
            imgquant.compare(path, baseline_path)
        case "segment":
            segment_options = dict(options)
            output_kinds = segment_options.pop("write", "image").split(",")
            segmentation = imgquant.segment(path, **segment_options)
            for kind in output_kinds:
                segmentation.to_bytes(kind)


def time_case(case: SweepCase, path: Path, baseline_path: Path) -> Durations | None:
    """Time one case on the image at `path`. If the command fails, print its error and return None."""
    output_directory = baseline_path.with_name("output")
    options = resolve_options(case.options, baseline_path, output_directory)
    repeat_count = 1 if Image.open(path).width > MAX_REPEATED_WIDTH else 2
    arguments = [baseline_path] if case.command == "compare" else ["-o", output_directory, *format_flags(options)]
    command = (*IMGQUANT_COMMAND, case.command, path, *arguments)
    try:
        command_seconds = time_command(*command, repeat_count=repeat_count, output_path=output_directory)
    except subprocess.CalledProcessError as error:
        print(f"{format_case(case)} failed on {path.name}: {error.stderr.strip()}", file=sys.stderr)
        return None
    if case.is_command_only:
        return Durations(command_seconds, None)
    seconds, _ = time_call(lambda: run_in_process(case.command, path, options, baseline_path), repeat_count)
    return Durations(command_seconds, seconds)


def time_all_cases(path: Path, directory: Path) -> list[Durations | None]:
    """Time each of `CASES` on the image at `path`, with `directory` for temporary files."""
    baseline_path = directory / "baseline"
    baseline_path.write_bytes(imgquant.compress(path).data)
    return [time_case(case, path, baseline_path) for case in CASES]


def prepare_inputs(directory: Path) -> dict[str, Path]:
    """Return the input of each table column, after writing the generated ones to `directory`."""
    large_path = directory / "large.png"
    Image.open(list_corpus_files("large/louvre.jpg")[0]).resize(SIZE_4_MP).save(large_path)
    inputs = [
        ("Icon", write_icons(directory / "icons", 1)[0]),
        ("0.4 MP", list_corpus_files("photos/kodim07.png")[0]),
        ("Screenshot", list_corpus_files("graphics/gb82_windows.png")[0]),
        ("4 MP", large_path),
        ("Animation", list_corpus_files("animations/icos4d.apng")[0]),
    ]
    return dict(limit_images(inputs))


def format_case(case: SweepCase) -> str:
    """Return the command line of `case`, without its paths."""
    return " ".join([case.command, *format_flags(case.options)])


def format_ratios(durations: Durations | None, baseline: Durations) -> str:
    """Return the table cell of `durations` over `baseline`."""
    if durations is None:
        return "error"
    command_ratio = durations.command / baseline.command
    if durations.in_process is None:
        return f"{command_ratio:.1f}"
    return f"{command_ratio:.1f} / {durations.in_process / baseline.in_process:.1f}"


def generate_rows(columns: list[list[Durations | None]]) -> Iterator[list[object]]:
    """Yield the baseline's row in milliseconds, and then each other case's row as multiples of it."""
    baselines = [column[0] for column in columns]
    yield [format_case(CASES[0]), *(" / ".join(map(format_milliseconds, baseline)) for baseline in baselines)]
    for index, case in enumerate(CASES[1:], start=1):
        yield [format_case(case), *(format_ratios(column[index], column[0]) for column in columns)]


def main() -> None:
    """Print the time of each case on each input."""
    with tempfile.TemporaryDirectory() as directory:
        inputs = prepare_inputs(Path(directory))
        columns = [time_all_cases(path, Path(directory)) for path in inputs.values()]
    print_table("Sweep: as a command / in process", ["Case", *inputs], generate_rows(columns))
