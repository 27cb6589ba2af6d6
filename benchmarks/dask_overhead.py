"""Dask's overhead for each image: two workers on the loopback interface, against two local processes."""

import tempfile
from pathlib import Path

from distributed import LocalCluster

from benchmarks.common import IMGQUANT_COMMAND, format_milliseconds, print_table, time_command
from benchmarks.directories import ICON_COUNT, copy_photos
from benchmarks.draw_icons import write_icons

WORKER_COUNT = 2
PHOTO_COPY_COUNT = 3


def time_compression(input_directory: Path, *flags: str) -> float:
    """Return the seconds in which `imgquant compress` processes `input_directory`."""
    output_directory = input_directory.with_name("output")
    command = (*IMGQUANT_COMMAND, "compress", input_directory, "-o", output_directory, *flags)
    return time_command(*command, repeat_count=2, output_path=output_directory)


def measure_overhead(input_directory: Path, baseline_directory: Path, scheduler_address: str) -> list[object]:
    """Return the table row of core time for each image. `baseline_directory` has one icon, to measure start-up."""
    file_count = len(list(input_directory.iterdir()))
    dask_flags = ("--scheduler", scheduler_address)
    local_startup_seconds = time_compression(baseline_directory)
    dask_startup_seconds = time_compression(baseline_directory, *dask_flags)
    local_seconds = time_compression(input_directory) - local_startup_seconds
    dask_seconds = time_compression(input_directory, *dask_flags) - dask_startup_seconds
    totals = (local_seconds, dask_seconds, dask_seconds - local_seconds)
    cells = [format_milliseconds(WORKER_COUNT * seconds / file_count) for seconds in totals]
    return [f"{file_count} {input_directory.name}", *cells, format_milliseconds(dask_startup_seconds)]


def main() -> None:
    """Print the overhead for icons and for photos."""
    with (
        tempfile.TemporaryDirectory() as directory,
        LocalCluster(n_workers=WORKER_COUNT, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
    ):
        icon_directory = Path(directory, "icons")
        photo_directory = Path(directory, "photos")
        baseline_directory = Path(directory, "baseline")
        write_icons(icon_directory, ICON_COUNT)
        copy_photos(photo_directory, PHOTO_COPY_COUNT)
        write_icons(baseline_directory, 1)
        rows = [
            measure_overhead(input_directory, baseline_directory, cluster.scheduler_address)
            for input_directory in (icon_directory, photo_directory)
        ]
    print_table("Core time for each image", ["Input", "Local", "Dask", "Overhead", "Start-up with Dask"], rows)
