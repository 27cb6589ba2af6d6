"""Directories of 0.4 MP photos and of icons against `xargs -P2 pngquant`, and `--update` on an unchanged one."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from benchmarks.common import (
    IMGQUANT_COMMAND,
    PNGQUANT,
    format_milliseconds,
    limit_images,
    list_corpus_files,
    print_table,
    time_command,
)
from benchmarks.draw_icons import write_icons

ICON_COUNT = 900
ICONS_PER_PNGQUANT_CALL = 50
PHOTO_COPY_COUNT = 2
UPDATE_COPY_COUNT = 6
DEFAULT_COLOR_COUNT = 256  # At this k, imgquant runs with no -k option.
PNGQUANT_SCRIPT = 'cd "$1" && ls | xargs -P2 -n"$2" "$3" --ext .out "$4"'


def copy_photos(directory: Path, copy_count: int) -> None:
    """Create `directory`, with `copy_count` copies of each photo of the corpus."""
    directory.mkdir()
    for index, path in enumerate(limit_images(list_corpus_files("photos/*.png")) * copy_count):
        shutil.copyfile(path, directory / f"{index}.png")


def sum_file_sizes(paths: Iterable[Path]) -> int:
    """Return the total size of `paths` in bytes."""
    return sum(path.stat().st_size for path in paths)


def measure_directory(input_directory: Path, k: int, files_per_call: int) -> list[object]:
    """Return the table row for one directory. Each pngquant process gets `files_per_call` files."""
    output_directory = input_directory.with_name("output")
    flags = [] if k == DEFAULT_COLOR_COUNT else ["-k", k]
    command = (*IMGQUANT_COMMAND, "compress", input_directory, *flags, "-o", output_directory)
    seconds = time_command(*command, repeat_count=2, output_path=output_directory)
    size = sum_file_sizes(output_directory.glob("*.png"))

    peer_command = ("sh", "-c", PNGQUANT_SCRIPT, "sh", input_directory, files_per_call, PNGQUANT, k)
    peer_seconds = time_command(*peer_command, repeat_count=1)
    peer_paths = list(input_directory.glob("*.out"))
    peer_size = sum_file_sizes(peer_paths)
    for path in peer_paths:
        path.unlink()

    return [
        f"{len(peer_paths)} {input_directory.name}",
        k,
        format_milliseconds(seconds),
        format_milliseconds(peer_seconds),
        f"{peer_seconds / seconds:.2f}x",
        size / peer_size,
    ]


def measure_update(icon_directory: Path) -> list[object]:
    """Return the table row of a first and a second `--update` run over copies of `icon_directory`."""
    input_directory = icon_directory.with_name("copies")
    output_directory = icon_directory.with_name("updated")
    for index in range(UPDATE_COPY_COUNT):
        shutil.copytree(icon_directory, input_directory / str(index))
    file_count = len(list(input_directory.rglob("*.png")))
    command = (*IMGQUANT_COMMAND, "compress", input_directory, "-o", output_directory, "--effort", "fast", "--update")
    first_seconds = time_command(*command, repeat_count=1)
    unchanged_seconds = time_command(*command, repeat_count=1)
    return [file_count, format_milliseconds(first_seconds), format_milliseconds(unchanged_seconds)]


def main() -> None:
    """Print the times and sizes of whole directories."""
    with tempfile.TemporaryDirectory() as directory:
        photo_directory = Path(directory, "photos")
        icon_directory = Path(directory, "icons")
        copy_photos(photo_directory, PHOTO_COPY_COUNT)
        write_icons(icon_directory, ICON_COUNT)
        rows = [
            measure_directory(photo_directory, 8, files_per_call=1),
            measure_directory(photo_directory, DEFAULT_COLOR_COUNT, files_per_call=1),
            measure_directory(icon_directory, DEFAULT_COLOR_COUNT, ICONS_PER_PNGQUANT_CALL),
        ]
        print_table("Directories", ["Files", "k", "imgquant", "xargs -P2 pngquant", "Speed-up", "Bytes"], rows)
        print_table("--update", ["Files", "First run", "Unchanged"], [measure_update(icon_directory)])
