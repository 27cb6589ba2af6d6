"""Run a batch while printing its results, a progress bar and its totals."""

import gc
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import typer
lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TimeRemainingColumn

from imgquant.batch.options import STANDARD_STREAM
from imgquant.batch.results import TaskResult
from imgquant.batch.run import Batch
from imgquant.cli.exit_codes import EXIT_FAILURE
from imgquant.cli.terminal import escape_unprintable, print_error, print_json, supports_color, write_stdout_bytes
from imgquant.segmentation.tiled.progress import progress_callback

MAX_LISTED_FAILURES = 10  # Each failure already has an error line, so the totals repeat only the first few.

type ResultFormatter = Callable[[TaskResult], str]


def run_batch(batch: Batch, format_result: ResultFormatter, *, as_json: bool, quiet: bool) -> None:
    """Process every input of a batch, and print each result as it arrives.

    Parameters
    ----------
    batch : Batch
        The planned batch.
    format_result : callable
        Returns the escaped text for a processed input, or "" to print nothing.
    as_json : bool
        Print one JSON object for each input in place of text.
    quiet : bool
        Print no text other than errors, and no progress bar.

    Raises
    ------
    typer.Exit
        With exit code 1, after the whole batch, if any input failed.
    """
    # `main` disabled the collector for the imports. Freezing excludes their objects from every later collection.
    gc.freeze()
    gc.enable()

    batch.command_words = sys.argv[1:]
    prints_text = not quiet and not as_json
    failed_inputs = []
    with _show_progress(batch, quiet) as advance_progress:
        for result in batch:
            if result.data is not None:
                write_stdout_bytes(result.data)
            if as_json:
                print_json(result.to_dict())
            if result.error:
                failed_inputs.append(result.input)
                print_error(f"{result.input}: {result.error}")
            elif prints_text:
                _print_text(batch, _format_success(batch, result, format_result))
            advance_progress()

    removed_paths = batch.totals.removed_paths
    has_several_files = len(batch) > 1 or bool(batch.others) or bool(removed_paths)
    if prints_text and has_several_files:
        for path in removed_paths:
            verb = "would be removed" if batch.settings.dry_run else "removed"
            _print_text(batch, escape_unprintable(f"{path}: {verb} (stale output)"))
        _print_text(batch, _format_totals(batch, failed_inputs))
    if failed_inputs:
        raise typer.Exit(EXIT_FAILURE)


def append_notes(line: str, result: TaskResult) -> str:
    """Return `line` followed by the result's notes in parentheses, with unprintable characters escaped."""
    if result.notes:
        line += f" ({'; '.join(result.notes)})"
    return escape_unprintable(line)


def _format_success(batch: Batch, result: TaskResult, format_result: ResultFormatter) -> str:
    """Return the text for an input that did not fail."""
    # The stored segments or palette of a skipped input are still of interest. Its compression figures are not.
    if result.status == "skipped" and (batch.job.name == "compress" or not any(result.details.values())):
        outputs = ", ".join(record["path"] for record in result.output_records) or result.output or "nothing"
        return escape_unprintable(f"{result.input} -> {outputs} ({result.notes[0]})")
    return format_result(result)


def _format_totals(batch: Batch, failed_inputs: list[str]) -> str:
    """Return the batch's summary line, followed by the first failed inputs."""
    line = batch.summary()
    if failed_inputs:
        line += f"; failed: {', '.join(failed_inputs[:MAX_LISTED_FAILURES])}"
    if len(failed_inputs) > MAX_LISTED_FAILURES:
        line += ", ..."
    return escape_unprintable(line)


def _print_text(batch: Batch, text: str) -> None:
    """Print nonempty `text` on standard output, or on standard error if the batch writes a file to standard output."""
    if not text:
        return
    shared_palette_path = getattr(batch, "path", None)
    writes_to_stdout = STANDARD_STREAM in (batch.settings.target, shared_palette_path)
    print(text, file=sys.stderr if writes_to_stdout else sys.stdout)


@contextmanager
def _show_progress(batch: Batch, quiet: bool) -> Iterator[Callable[[], None]]:
    """On a terminal, show the progress over the inputs and over tiles. Yield the function that counts one input."""
    if quiet or not sys.stderr.isatty():
        yield lambda: None
        return
    if len(batch) <= 1:
        with _show_tile_progress(_create_progress):
            yield lambda: None
        return

    pass_count = 2 if batch.fits_shared_palette else 1  # A shared palette is fitted in an additional pass.
    with _create_progress() as progress, _show_tile_progress(lambda: progress):
        task_id = progress.add_task("", total=len(batch) * pass_count)
        advance_progress = partial(progress.update, task_id, advance=1, refresh=True)
        batch.on_sample = advance_progress
        yield advance_progress


@contextmanager
def _show_tile_progress(get_progress: Callable[[], Progress]) -> Iterator[None]:
    """Show a bar during each pass over the tiles of a large raster that this process reads."""
    process_id = os.getpid()
    bars: list[tuple[Progress, TaskID]] = []

    def remove_bar() -> None:
        for progress, task_id in bars:
            progress.remove_task(task_id)
            if not progress.tasks:
                progress.stop()
        bars.clear()

    def update_bar(stage: str, completed_count: int, tile_count: int) -> None:
        if os.getpid() != process_id:  # A forked worker inherits this function, but must not draw.
            return
        if completed_count in (0, tile_count):
            remove_bar()
        if completed_count == tile_count:
            return
        if not bars:
            progress = get_progress()
            progress.start()
            bars.append((progress, progress.add_task("", total=tile_count)))
        [(progress, task_id)] = bars
        description = f"({stage} tile {completed_count + 1:,} of {tile_count:,})"
        progress.update(task_id, completed=completed_count, description=description, refresh=True)

    with progress_callback.set(update_bar):
        try:
            yield
        finally:
            remove_bar()


def _create_progress() -> Progress:
    console = Console(stderr=True, soft_wrap=True, color_system="truecolor", no_color=not supports_color(sys.stderr))
    return Progress(
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        "left {task.description}",
        console=console,
        auto_refresh=False,  # A refresh thread would make it unsafe to fork the workers.
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )
