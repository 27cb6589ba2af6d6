"""The `imgquant segment` command."""

from itertools import starmap
from typing import Annotated, Literal

import typer

from imgquant.batch.results import TaskResult
from imgquant.cli.parameters import (
    COLOR_PANEL,
    OUTPUT_PANEL,
    ColorSpaceName,
    DryRunOption,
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
    UpdateOption,
    check_stdout_conflict,
    parse_count_or_auto,
)
from imgquant.cli.progress import append_notes, run_batch
from imgquant.core.image import MAX_PIXELS
from imgquant.text import format_count
lazy from imgquant.batch.api.segment import segment_files

SPATIAL_PANEL = "Spatial coherence"
MEASUREMENT_PANEL = "Measurement"
OBJECT_PANEL = "Objects"
FEATURE_PANEL = "Features and corrections"
MAX_LISTED_SEGMENTS = 8  # The shares of more segments do not fit on a line.

LabelFormat = Literal["png", "tiff"]
PolarityName = Literal["auto", "bright", "dark"]
FeatureKind = Literal["auto", "color", "texture"]


def segment(
    inputs: InputsArgument,
    k: Annotated[
        str | None,
        typer.Option(
            "--colors",
            "-k",
            metavar="N|auto",
            description="Number of classes.",
            show_default="5",
            rich_help_panel=COLOR_PANEL,
        ),
    ] = None,
    palette: Annotated[
        str | None,
        typer.Option(
            "--palette",
            metavar="PALETTE",
            description="Use fixed classes in their order: a file such as that of --save-palette, a built-in "
            "palette or comma-separated hex colours.",
            rich_help_panel=COLOR_PANEL,
        ),
    ] = None,
    teach: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            description="Train the classes on scribbles drawn for the first input, one colour per class, "
            "or on a label raster with 0 for unlabelled pixels.",
            rich_help_panel=COLOR_PANEL,
        ),
    ] = None,
    shared_palette: SharedPaletteOption = False,
    space: Annotated[
        ColorSpaceName | None,
        typer.Option(
            "--space",
            metavar="SPACE",
            description="Colour space for distances: oklab, lab or rgb. The default is lab, or that of saved classes.",
            rich_help_panel=COLOR_PANEL,
        ),
    ] = None,
    seed: SeedOption = 0,
    spatial: Annotated[
        float,
        typer.Option(
            metavar="WEIGHT",
            description="Weight of pixel position. At 1, the image's extent equals the distance from black to white.",
            rich_help_panel=SPATIAL_PANEL,
        ),
    ] = 0.0,
    min_size: Annotated[
        int,
        typer.Option(
            metavar="PIXELS",
            description="Merge smaller connected components into an adjacent segment.",
            rich_help_panel=SPATIAL_PANEL,
        ),
    ] = 0,
    regions: Annotated[
        str | None,
        typer.Option(
            metavar="N|auto",
            description="Find connected, object-like regions instead of classes.",
            rich_help_panel=SPATIAL_PANEL,
        ),
    ] = None,
    bands: Annotated[
        str | None,
        typer.Option(
            metavar="1,3|all",
            description="Cluster the stored values of these bands, numbered from 1.",
            rich_help_panel=MEASUREMENT_PANEL,
        ),
    ] = None,
    mask: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            description="Use only the pixels where this image is nonzero.",
            rich_help_panel=MEASUREMENT_PANEL,
        ),
    ] = None,
    pixel_size: Annotated[
        str | None,
        typer.Option(
            metavar="SIZE",
            description="Pixel size with its unit, such as 0.5um, or 0.5x0.5x2um with the Z spacing. "
            "Overrides the file's metadata.",
            rich_help_panel=MEASUREMENT_PANEL,
        ),
    ] = None,
    axes: Annotated[
        str | None,
        typer.Option(
            "--axes",
            metavar="ZYX|TYX|TZYX",
            description="Meaning of a stack's pages, with Z for depth and T for time. Overrides the file's metadata.",
            rich_help_panel=MEASUREMENT_PANEL,
        ),
    ] = None,
    objects: Annotated[
        str | None,
        typer.Option(
            metavar="FILE.csv",
            description="Write the size, shape, position and intensity of each connected object.",
            rich_help_panel=OBJECT_PANEL,
        ),
    ] = None,
    objects_of: Annotated[
        str | None,
        typer.Option(
            metavar="2,3",
            description="Count objects in these classes. The default is all but the background.",
            rich_help_panel=OBJECT_PANEL,
        ),
    ] = None,
    split: Annotated[
        bool,
        typer.Option(
            "--split", description="Split touching objects, and discard very small ones.", rich_help_panel=OBJECT_PANEL
        ),
    ] = False,
    per_page: Annotated[
        bool,
        typer.Option(
            "--per-page",
            description="Find 2D objects on each page of a Z stack. By default, its objects are 3D.",
            rich_help_panel=OBJECT_PANEL,
        ),
    ] = False,
    polarity: Annotated[
        PolarityName,
        typer.Option(
            metavar="auto|bright|dark",
            description="Whether the objects are brighter or darker than the background.",
            rich_help_panel=OBJECT_PANEL,
        ),
    ] = "auto",
    diameter: Annotated[
        float | None,
        typer.Option(
            metavar="PIXELS",
            description="Diameter of a typical object. The default is estimated.",
            rich_help_panel=OBJECT_PANEL,
        ),
    ] = None,
    min_area: Annotated[
        float | None,
        typer.Option(
            metavar="PIXELS",
            description="Remove smaller objects. With --split, the default is estimated.",
            rich_help_panel=OBJECT_PANEL,
        ),
    ] = None,
    max_area: Annotated[
        float | None,
        typer.Option(
            metavar="PIXELS",
            description="Remove larger objects.",
            rich_help_panel=OBJECT_PANEL,
        ),
    ] = None,
    exclude_edge: Annotated[
        bool,
        typer.Option(
            "--exclude-edge",
            description="Remove objects that touch the border, the mask or missing data.",
            rich_help_panel=OBJECT_PANEL,
        ),
    ] = False,
    background: Annotated[
        str,
        typer.Option(
            metavar="auto|none|PIXELS",
            description="Subtract the background of a window this wide. auto applies to objects with -k 2.",
            rich_help_panel=FEATURE_PANEL,
        ),
    ] = "auto",
    smooth: Annotated[
        str,
        typer.Option(
            metavar="auto|SIGMA",
            description="Gaussian smoothing. auto applies to objects with -k 2, to texture and with --teach.",
            rich_help_panel=FEATURE_PANEL,
        ),
    ] = "auto",
    features: Annotated[
        FeatureKind,
        typer.Option(
            metavar="auto|color|texture",
            description="Add multiscale texture. auto is color, or is chosen by cross-validation with --teach.",
            rich_help_panel=FEATURE_PANEL,
        ),
    ] = "auto",
    standardize: Annotated[
        bool | None,
        typer.Option(
            "--standardize/--no-standardize",
            description="Scale each band by its spread. It is the default where bands have different units.",
            rich_help_panel=FEATURE_PANEL,
        ),
    ] = None,
    output: OutputOption = None,
    write: Annotated[
        str,
        typer.Option(
            metavar="KIND,KIND",
            description="Outputs to write: any of image, labels, overlay, masks and objects, and of the outlines "
            "geojson, rois (ImageJ) and svg; or none.",
            rich_help_panel=OUTPUT_PANEL,
        ),
    ] = "image",
    output_format: Annotated[
        LabelFormat | None,
        typer.Option(
            "--format",
            metavar="png|tiff",
            description="Format of labels, masks and objects. TIFF keeps the georeference or pixel size.",
            rich_help_panel=OUTPUT_PANEL,
        ),
    ] = None,
    stats: Annotated[
        str | None,
        typer.Option(
            metavar="FILE.csv",
            description="Write one row of statistics for each input and segment.",
            rich_help_panel=OUTPUT_PANEL,
        ),
    ] = None,
    save_palette: Annotated[
        str | None,
        typer.Option(
            metavar="FILE.json",
            description="Save the classes for later use with --palette.",
            rich_help_panel=OUTPUT_PANEL,
        ),
    ] = None,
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
    """Segment images into classes or regions, and measure them.

    Without -o, results are written under outputs/.

    For example:
    imgquant segment photo.jpg -k 4 --write image,labels
    imgquant segment photo.jpg --regions auto --write overlay
    imgquant segment nuclei.tif -k 2 --split --objects nuclei.csv
    imgquant segment plots/ -k 3 --shared-palette --stats areas.csv
    imgquant segment landcover.tif -k 3 --write geojson
    """
    check_stdout_conflict(output, as_json)
    batch = segment_files(
        inputs,
        output,
        k=parse_count_or_auto("k", k),
        palette=palette,
        teach=teach,
        shared_palette=shared_palette,
        space=space,
        seed=seed,
        spatial=spatial,
        min_size=min_size,
        regions=parse_count_or_auto("regions", regions),
        bands=bands,
        mask=mask,
        pixel_size=pixel_size,
        objects=objects,
        objects_of=objects_of,
        split=split,
        polarity=polarity,
        diameter=diameter,
        background=background,
        smooth=smooth,
        min_area=min_area,
        max_area=max_area,
        exclude_edge=exclude_edge,
        features=features,
        standardize=standardize,
        axes=axes,
        per_page=per_page,
        write=write,
        format=output_format,
        stats=stats,
        save_palette=save_palette,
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
    run_batch(batch, _format_result, as_json=as_json, quiet=quiet)


def _format_result(result: TaskResult) -> str:
    """Return the line with one input's segment count, shares or page count, object count and estimates."""
    rows = result.details["segments"]  # One row for each page and segment, in page order.
    page_count = rows[-1]["page"] if rows else 1
    parts = [format_count(len(rows) // page_count, "segment")]
    if page_count > 1:
        parts.append(format_count(page_count, "page"))
    elif len(rows) <= MAX_LISTED_SEGMENTS:
        parts.extend(f"{row['hex']} {row['share']:.1%}" for row in rows)
    if "object_count" in result.details:
        parts.append(format_count(result.details["object_count"], "object"))
    if result.details.get("filtered_count"):
        parts.append(f"{result.details['filtered_count']:,} filtered out")

    line = f"{result.input}: {', '.join(parts)}"
    if "estimates" in result.details:
        line += f" ({', '.join(starmap(_format_estimate, result.details['estimates'].items()))})"
    if result.output:
        line += f" -> {result.output}"
    return append_notes(line, result)


def _format_estimate(name: str, value: str | float) -> str:
    """Return an estimate as its option is written, without the leading dashes."""
    option = name.replace("_", "-")
    if value is True:
        return option
    return f"{option} {value}" if isinstance(value, str) else f"{option} {value:g}"
