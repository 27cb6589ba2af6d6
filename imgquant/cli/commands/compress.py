"""The `imgquant compress` command."""

from typing import Annotated, Any, Literal

import typer

from imgquant.batch.results import TaskResult
from imgquant.cli.parameters import (
    BATCH_PANEL,
    COLOR_PANEL,
    OUTPUT_PANEL,
    DryRunOption,
    EffortName,
    ExcludeOption,
    ForceOption,
    IncludeOption,
    InputsArgument,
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
)
from imgquant.cli.progress import append_notes, run_batch
from imgquant.cli.terminal import escape_unprintable
from imgquant.compression.options import AUTO_FORMAT, DEFAULT_MIN_QUALITY, WRITABLE_FORMATS
from imgquant.core.image import MAX_PIXELS
from imgquant.palette.builtin import BUILTIN_PALETTES
from imgquant.text import format_count, format_size
lazy from imgquant.batch.api.compress import compress_files
lazy from imgquant.cli.config import apply_config, find_config

QUALITY_PANEL = "Quality and file size"
SPRITE_PANEL = "Sprites and displays"
# All other parameters of the command are keyword arguments of `compress_files`, and have the same defaults.
COMMAND_PARAMETER_NAMES = frozenset({"inputs", "config", "no_config", "as_json", "quiet"})

DitherName = Literal["auto", "none", "floyd-steinberg", "atkinson", "ordered", "blue-noise"]
FitMode = Literal["contain", "cover", "pad"]
ResampleMethod = Literal["auto", "nearest", "lanczos"]


def complete_format(incomplete: str) -> list[str]:
    """Return the formats that start with `incomplete`, for shell completion."""
    return [name for name in (AUTO_FORMAT, *WRITABLE_FORMATS) if name.startswith(incomplete)]


def compress(
    context: typer.Context,
    inputs: InputsArgument,
    k: Annotated[
        int | None,
        typer.Option(
            "--colors",
            "-k",
            metavar="N",
            description="Maximum number of colours, from 1 to 256.",
            show_default="256",
            rich_help_panel=COLOR_PANEL,
        ),
    ] = None,
    palette: Annotated[
        str | None,
        typer.Option(
            "--palette",
            metavar="PALETTE",
            description="Use a fixed palette in its order, or with -k its best k colours: a palette file, an image, "
            f"comma-separated hex colours, or one of {', '.join(BUILTIN_PALETTES)}.",
            rich_help_panel=COLOR_PANEL,
        ),
    ] = None,
    pin: Annotated[
        list[str] | None,
        typer.Option(
            metavar="HEX", description="Keep this exact colour in the palette. Repeatable.", rich_help_panel=COLOR_PANEL
        ),
    ] = None,
    background: Annotated[
        str | None,
        typer.Option(
            metavar="HEX", description="Composite transparent areas over this colour.", rich_help_panel=COLOR_PANEL
        ),
    ] = None,
    shared_palette: SharedPaletteOption = False,
    space: SpaceOption = "oklab",
    seed: SeedOption = 0,
    quality: Annotated[
        float | None,
        typer.Option(
            metavar="0..100",
            description="Find the smallest file with this SSIMULACRA2 score; 70 is good and 85 very good.",
            rich_help_panel=QUALITY_PANEL,
        ),
    ] = None,
    min_quality: Annotated[
        float,
        typer.Option(
            metavar="0..100",
            description="Lowest acceptable score, unless colours, a quality or a size are given; 0 turns it off.",
            rich_help_panel=QUALITY_PANEL,
        ),
    ] = DEFAULT_MIN_QUALITY,
    lossless: Annotated[
        bool,
        typer.Option("--lossless", description="Change no stored value.", rich_help_panel=QUALITY_PANEL),
    ] = False,
    max_size: Annotated[
        str | None,
        typer.Option(
            metavar="SIZE",
            description="Find the best quality within this file size, such as 50KB.",
            rich_help_panel=QUALITY_PANEL,
        ),
    ] = None,
    dither: Annotated[
        DitherName,
        typer.Option(
            metavar="METHOD",
            description="auto (best quality per byte), none (nearest colour), floyd-steinberg, atkinson, ordered "
            "or blue-noise.",
            rich_help_panel=QUALITY_PANEL,
        ),
    ] = "auto",
    dither_strength: Annotated[
        float,
        typer.Option(metavar="0..1", description="Amount of dithering.", rich_help_panel=QUALITY_PANEL),
    ] = 1.0,
    effort: Annotated[
        EffortName,
        typer.Option(
            metavar="LEVEL",
            description="fast, default or max. fast skips rate-distortion optimization and its dithering; "
            "max searches longer.",
            rich_help_panel=QUALITY_PANEL,
        ),
    ] = "default",
    resize: Annotated[
        str | None,
        typer.Option(
            metavar="W|xH|WxH", description="Resize first, to a width, a height or both.", rich_help_panel=SPRITE_PANEL
        ),
    ] = None,
    fit: Annotated[
        FitMode,
        typer.Option(
            metavar="MODE",
            description="How to fit WxH: contain, cover (crop to fill) or pad.",
            rich_help_panel=SPRITE_PANEL,
        ),
    ] = "contain",
    no_upscale: Annotated[
        bool,
        typer.Option("--no-upscale", description="Let --resize only reduce.", rich_help_panel=SPRITE_PANEL),
    ] = False,
    resample: Annotated[
        ResampleMethod,
        typer.Option(
            metavar="METHOD",
            description="nearest, lanczos, or auto, which is nearest for pixel art at an integer factor.",
            rich_help_panel=SPRITE_PANEL,
        ),
    ] = "auto",
    transparent_index: Annotated[
        int | None,
        typer.Option(metavar="N", description="Palette index of the transparent entry.", rich_help_panel=SPRITE_PANEL),
    ] = None,
    hard_alpha: Annotated[
        bool,
        typer.Option(
            "--hard-alpha",
            description="Make every pixel fully opaque or fully transparent.",
            rich_help_panel=SPRITE_PANEL,
        ),
    ] = False,
    bits: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            description="Bits per index in the raw and c formats (1, 2, 4 or 8), or 24 for a BMP with direct colours.",
            show_default="smallest that fits",
            rich_help_panel=SPRITE_PANEL,
        ),
    ] = None,
    output: OutputOption = None,
    format: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="FORMAT",
            description="png, gif, webp, jpeg, avif, bmp, raw or c; a list such as avif,webp for one file in each; or "
            "auto for the smallest. By default a web format is kept, but with -k a JPEG, AVIF or HEIC becomes a PNG.",
            autocompletion=complete_format,
            rich_help_panel=OUTPUT_PANEL,
        ),
    ] = None,
    widths: Annotated[
        str | None,
        typer.Option(
            metavar="W,W,...",
            description="Write NAME-400w.EXT and so on for each width, without enlarging.",
            rich_help_panel=OUTPUT_PANEL,
        ),
    ] = None,
    manifest: Annotated[
        str | None,
        typer.Option(
            metavar="FILE.json",
            description="Write each image's outputs, srcset, dominant colour and placeholder.",
            rich_help_panel=OUTPUT_PANEL,
        ),
    ] = None,
    force: ForceOption = False,
    in_place: Annotated[
        bool,
        typer.Option("--in-place", description="Replace each input with its result.", rich_help_panel=OUTPUT_PANEL),
    ] = False,
    check: Annotated[
        bool,
        typer.Option(
            "--check",
            description="Write nothing, and fail if --in-place would save 1% or more, or remove private metadata.",
            rich_help_panel=OUTPUT_PANEL,
        ),
    ] = False,
    copy_others: Annotated[
        bool,
        typer.Option(
            "--copy-others",
            description="Also copy a directory's other files to the output directory.",
            rich_help_panel=OUTPUT_PANEL,
        ),
    ] = False,
    renumber: Annotated[
        bool,
        typer.Option(
            "--renumber",
            description="Allow an indexed input's palette to be reordered and trimmed.",
            rich_help_panel=OUTPUT_PANEL,
        ),
    ] = False,
    update: UpdateOption = False,
    dry_run: DryRunOption = False,
    report: ReportOption = None,
    include: IncludeOption = None,
    exclude: ExcludeOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    config: Annotated[
        str | None,
        typer.Option(
            metavar="FILE.toml",
            description="Read options and rules by path from this file.",
            show_default="imgquant.toml",
            rich_help_panel=BATCH_PANEL,
        ),
    ] = None,
    no_config: Annotated[
        bool,
        typer.Option("--no-config", description="Ignore imgquant.toml.", rich_help_panel=BATCH_PANEL),
    ] = False,
    max_pixels: MaxPixelsOption = MAX_PIXELS,
    as_json: JsonOption = False,
    quiet: QuietOption = False,
) -> None:
    """Compress images by quantizing them to at most k colours.

    Without -o, results are written under outputs/.

    For example:
    imgquant compress photo.jpg -k 8
    imgquant compress assets/ -o dist/ --quality 80 --update
    imgquant compress photos/ -o dist/ --widths 400,800 --format avif,webp
    imgquant compress photo.jpg --palette epaper7 --resize 800x480 -o panel.png
    """
    check_stdout_conflict(output, as_json)
    arguments = _get_given_arguments(context)
    config_path = find_config(config, no_config)
    if config_path is not None:
        arguments = apply_config(config_path, arguments)
    run_batch(compress_files(inputs, **arguments), _format_result, as_json=as_json, quiet=quiet)


def _get_given_arguments(context: typer.Context) -> dict[str, Any]:
    """Return the keyword arguments of `compress_files` for the options that are on the command line."""
    arguments = {}
    for name, value in context.params.items():
        source = context.get_parameter_source(name)
        if source and source.name == "COMMANDLINE" and name not in COMMAND_PARAMETER_NAMES:
            arguments[name] = value
    return arguments


def _format_result(result: TaskResult) -> str:
    """Return the line with one input's file sizes, color count and score, or a line for each of its variants."""
    if len(result.output_records) > 1:
        return _format_variants(result)
    input_bytes = result.input_bytes or 0
    output_bytes = result.output_bytes or 0
    if result.status == "kept" and input_bytes == output_bytes:
        return append_notes(f"{result.input}: kept at {format_size(output_bytes)} -> {result.output}", result)

    size_change = output_bytes / max(input_bytes, 1) - 1
    parts = [f"{format_size(input_bytes)} -> {format_size(output_bytes)} ({size_change:+.0%})"]
    color_count = result.details["colors"]
    if color_count:
        parts.append(format_count(color_count, "colour"))
    parts.append("exact" if result.details["exact"] else f"quality {result.details['quality']:.1f}")
    return append_notes(f"{result.input}: {', '.join(parts)} -> {result.output}", result)


def _format_variants(result: TaskResult) -> str:
    output_count = format_count(len(result.output_records), "output")
    lines = [append_notes(f"{result.input}: {format_size(result.input_bytes)} -> {output_count}", result)]
    for record in result.output_records:
        figures = f"{record['width']}x{record['height']}, {format_size(record['bytes'])}"
        lines.append(escape_unprintable(f"  {figures}, quality {record['quality']:.1f} -> {record['path']}"))
    return "\n".join(lines)
