"""The `imgquant palette` command."""

from itertools import batched
from typing import Annotated, Any, Literal

import typer

from imgquant.batch.options import STANDARD_STREAM
from imgquant.batch.results import TaskResult
from imgquant.cli.parameters import (
    COLOR_PANEL,
    OUTPUT_PANEL,
    DryRunOption,
    ExcludeOption,
    ForceOption,
    IncludeOption,
    JobsOption,
    JsonOption,
    MaxPixelsOption,
    OutputOption,
    QuietOption,
    ReportOption,
    SchedulerOption,
    SeedOption,
    SharedPaletteOption,
    SpaceOption,
    UpdateOption,
    check_stdout_conflict,
    parse_count_or_auto,
)
from imgquant.cli.progress import append_notes, run_batch
from imgquant.cli.terminal import escape_unprintable, format_color_sample
from imgquant.core.image import MAX_PIXELS
lazy from imgquant.batch.api.palette import palette_files

OPAQUE_ALPHA = 255
RAMP_STEPS_PER_LINE = 6  # Keeps a line within 80 columns.

SortOrder = Literal["share", "lightness", "hue"]


def palette(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT", description="Images, directories, URLs, palette files or names of built-in palettes."
        ),
    ],
    k: Annotated[
        str | None,
        typer.Option(
            "--colors",
            "-k",
            metavar="N|auto",
            description="Exact number of colours. The default is 6, or fewer if a graphic has fewer.",
            rich_help_panel=COLOR_PANEL,
        ),
    ] = None,
    sort: Annotated[
        SortOrder | None,
        typer.Option(
            metavar="KEY",
            description="share, lightness or hue. The default is share, but a palette file keeps its order.",
            rich_help_panel=COLOR_PANEL,
        ),
    ] = None,
    ignore_background: Annotated[
        bool,
        typer.Option(
            "--ignore-background",
            description="Exclude the uniform background around the subject.",
            rich_help_panel=COLOR_PANEL,
        ),
    ] = False,
    shared_palette: SharedPaletteOption = False,
    space: SpaceOption = "oklab",
    seed: SeedOption = 0,
    output: OutputOption = None,
    output_format: Annotated[
        str,
        typer.Option(
            "--format",
            metavar="EXTENSION",
            description="Format for a directory or standard output: json, gpl, ase, aco, act, pal, hex, txt, csv, "
            "png, css, scss, tokens or svg.",
            rich_help_panel=OUTPUT_PANEL,
        ),
    ] = "json",
    prefix: Annotated[
        str,
        typer.Option(
            metavar="NAME", description="Prefix for CSS and SCSS variable names.", rich_help_panel=OUTPUT_PANEL
        ),
    ] = "",
    ramps: Annotated[
        bool,
        typer.Option(
            "--ramps",
            description="Add the steps 50 to 950 of each colour, and a text colour that meets WCAG AA on it.",
            rich_help_panel=OUTPUT_PANEL,
        ),
    ] = False,
    force: ForceOption = False,
    update: UpdateOption = False,
    dry_run: DryRunOption = False,
    report: ReportOption = None,
    include: IncludeOption = None,
    exclude: ExcludeOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    max_pixels: MaxPixelsOption = MAX_PIXELS,
    as_json: JsonOption = False,
    quiet: QuietOption = False,
) -> None:
    """Extract the dominant colours of images, or convert a palette.

    Nothing is written without -o, whose extension selects the format.

    For example:
    imgquant palette photo.jpg
    imgquant palette logo.png --ramps -o brand.css
    imgquant palette brand.ase -o brand.gpl
    imgquant palette c64
    """
    check_stdout_conflict(output, as_json)
    batch = palette_files(
        inputs,
        output,
        k=parse_count_or_auto("k", k),
        sort=sort,
        ignore_background=ignore_background,
        shared_palette=shared_palette,
        space=space,
        seed=seed,
        format=output_format,
        prefix=prefix,
        ramps=ramps,
        force=force,
        update=update,
        dry_run=dry_run,
        report=report,
        include=include or (),
        exclude=exclude or (),
        jobs=jobs,
        scheduler=scheduler,
        max_pixels=max_pixels,
    )
    formatter = _PaletteFormatter(
        is_shared=shared_palette, ignores_background=ignore_background, writes_to_stdout=output == STANDARD_STREAM
    )
    run_batch(batch, formatter.format_result, as_json=as_json, quiet=quiet)


class _PaletteFormatter:
    """Formats each input's palette, or a shared palette once."""

    def __init__(self, *, is_shared: bool, ignores_background: bool, writes_to_stdout: bool) -> None:
        self._is_shared = is_shared
        self._empty_reason = "part of the background" if ignores_background else "transparent"
        self._is_suppressed = writes_to_stdout

    def format_result(self, result: TaskResult) -> str:
        """Return a title line and one line for each color, or "" if the palette is already on the terminal."""
        if self._is_suppressed:
            return ""
        if self._is_shared:
            self._is_suppressed = True

        title = "shared palette" if self._is_shared else result.input
        if result.output:
            title += f" -> {result.output}"
        lines = []
        for swatch in result.details["colors"]:
            lines.append(_format_swatch(swatch))
            lines.extend(_format_ramp(swatch))
        if not lines:
            lines = [f"  no colours: every pixel is {self._empty_reason}"]
        return "\n".join([append_notes(title, result), *lines])


def _format_swatch(swatch: dict[str, Any]) -> str:
    """Return the line with one color's sample, hex code, share, name, text contrast and roles."""
    sample = format_color_sample("  Aa  ", swatch["hex"], swatch["text"])
    hex_code = swatch["hex"]
    if swatch["alpha"] != OPAQUE_ALPHA:
        hex_code += f"{swatch['alpha']:02x}"
    share = "" if swatch["share"] is None else f"{swatch['share']:.1%}"
    name = escape_unprintable(swatch["name"])
    text_color = "black" if swatch["text"] == "#000000" else "white"
    contrast = f"{text_color} text {swatch['contrast']:5.2f}:1"
    roles = ", ".join(swatch["roles"])
    return f"  {sample}{hex_code} {share:>6}  {name:20} {contrast}  {roles}".rstrip()


def _format_ramp(swatch: dict[str, Any]) -> list[str]:
    """Return the lines with the steps of one color's ramp, if it has one. A step has its color in a terminal."""
    cells = []
    for step, hex_code in swatch.get("ramp", {}).items():
        label = f"{step:>3} {hex_code}"
        cells.append(format_color_sample(label, hex_code, swatch["ramp_text"][step]) or f"{label} ")
    return [f"    {''.join(row)}".rstrip() for row in batched(cells, RAMP_STEPS_PER_LINE, strict=False)]
