"""The `imgquant cluster` command."""

import sys
from typing import Annotated, Any, Literal
lazy from importlib.util import find_spec

import typer

from imgquant.batch.options import STANDARD_STREAM
from imgquant.cli.parameters import (
    OUTPUT_PANEL,
    TERMINAL_PANEL,
    EffortName,
    ForceOption,
    JsonOption,
    QuietOption,
    check_stdout_conflict,
    parse_count_or_auto,
)
from imgquant.cli.terminal import print_json
from imgquant.errors import ImgquantError, InputError
from imgquant.storage import get_extension
lazy from imgquant.cli.cluster_plot import render_plot
lazy from imgquant.cli.cluster_text import format_summary, format_trace
lazy from imgquant.cli.files import check_output_collisions, read_input, resolve_output_path, write_file_or_stdout
lazy from imgquant.tables.clustering import TableClustering, cluster_table
lazy from imgquant.tables.reader import read_table
lazy from imgquant.tables.writer import write_labeled_csv

CLUSTERING_PANEL = "Clustering"
TABLE_PANEL = "Table parsing"
TABLE_EXTENSIONS = ("csv", "tsv", "txt")
PLOT_EXTENSIONS = ("png", "svg", "pdf")
MAX_TRACED_PLOT_ROWS = 1000  # Up to this size, a plot records every step, to draw the complete centroid trajectories.


def cluster(
    path: Annotated[
        str,
        typer.Argument(
            metavar="TABLE.csv", description="A table with one row for each point, or - for standard input."
        ),
    ],
    k: Annotated[
        str | None,
        typer.Option(
            "--clusters",
            "-k",
            metavar="N|auto",
            description="Number of clusters. The default is the number of rows in --init, or auto.",
            rich_help_panel=CLUSTERING_PANEL,
        ),
    ] = None,
    init: Annotated[
        str | None,
        typer.Option(
            metavar="A1,B1,C1",
            description="Rows to use as initial centroids, or a method: split, k-means++ or random.",
            rich_help_panel=CLUSTERING_PANEL,
        ),
    ] = None,
    method: Annotated[
        Literal["lloyd", "sequential"],
        typer.Option(
            "--method",
            metavar="METHOD",
            description="lloyd updates the centroids after each round, sequential after each point.",
            rich_help_panel=CLUSTERING_PANEL,
        ),
    ] = "lloyd",
    scale: Annotated[
        bool,
        typer.Option(
            "--scale",
            description="Standardize each column to mean 0 and standard deviation 1.",
            rich_help_panel=CLUSTERING_PANEL,
        ),
    ] = False,
    effort: Annotated[
        EffortName,
        typer.Option(
            metavar="LEVEL",
            description="fast, default or max. max searches past local minima even in a large table.",
            rich_help_panel=CLUSTERING_PANEL,
        ),
    ] = "default",
    seed: Annotated[
        int,
        typer.Option(
            metavar="N",
            description="Random seed for k-means++ and random initialization.",
            rich_help_panel=CLUSTERING_PANEL,
        ),
    ] = 0,
    columns: Annotated[
        str | None,
        typer.Option(
            metavar="X,Y",
            description="Columns to use, by name or number. The default is all numeric ones except IDs.",
            rich_help_panel=TABLE_PANEL,
        ),
    ] = None,
    exclude_columns: Annotated[
        str | None,
        typer.Option(metavar="A,B", description="Columns to exclude, by name or number.", rich_help_panel=TABLE_PANEL),
    ] = None,
    skip_missing: Annotated[
        bool,
        typer.Option("--skip-missing", description="Skip rows that have a missing value.", rich_help_panel=TABLE_PANEL),
    ] = False,
    decimal: Annotated[
        Literal[".", ","] | None,
        typer.Option(metavar=".|,", description="Decimal separator, if it is ambiguous.", rich_help_panel=TABLE_PANEL),
    ] = None,
    header: Annotated[
        bool | None,
        typer.Option(
            "--header/--no-header",
            description="Whether the first row is a header, if it is ambiguous.",
            rich_help_panel=TABLE_PANEL,
        ),
    ] = None,
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE.csv",
            description="Write the rows with an added cluster column.",
            rich_help_panel=OUTPUT_PANEL,
        ),
    ] = None,
    plot: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            description="Plot the points and the centroid trajectories, as .png, .svg or .pdf.",
            rich_help_panel=OUTPUT_PANEL,
        ),
    ] = None,
    force: ForceOption = False,
    trace: Annotated[
        bool,
        typer.Option(
            "--trace",
            description="Print each round's distances, assignments and centroids.",
            rich_help_panel=TERMINAL_PANEL,
        ),
    ] = False,
    as_json: JsonOption = False,
    quiet: QuietOption = False,
) -> None:
    """Cluster the rows of a CSV table with k-means.

    For example:
    imgquant cluster samples/points.csv --init A1,B1,C1 --trace
    imgquant cluster sales.csv -k auto --scale -o groups.csv --plot groups.png
    """
    cluster_count = parse_count_or_auto("k", k)
    csv_path, plot_path = _resolve_outputs(path, output, plot, as_json)

    data = read_input(path)
    try:
        table = read_table(
            data,
            columns=_split_names(columns),
            exclude=_split_names(exclude_columns),
            decimal=decimal,
            header=header,
            skip_missing=skip_missing,
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from None

    traces_plot = plot_path is not None and len(table.values) <= MAX_TRACED_PLOT_ROWS
    clustering = cluster_table(
        table, cluster_count, init, scale=scale, method=method, effort=effort, seed=seed, trace=trace or traces_plot
    )
    output_paths = _write_outputs(clustering, path, csv_path, plot_path, force)

    stream = sys.stderr if as_json or STANDARD_STREAM in output_paths else sys.stdout
    if trace:
        print(*format_trace(clustering), sep="\n", file=stream)
    if as_json:
        print_json(_build_json_record(clustering, path, csv_path))
    elif not quiet:
        print(*format_summary(clustering, output_paths), sep="\n", file=stream)


def _split_names(text: str | None) -> list[str]:
    """Split a comma-separated list of column names."""
    if text is None:
        return []
    return [name.strip() for name in text.split(",") if name.strip()]


def _resolve_outputs(
    input_path: str, output: str | None, plot: str | None, as_json: bool
) -> tuple[str | None, str | None]:
    """Validate `--output` and `--plot` before any work is done, and return the paths of the table and the plot."""
    check_stdout_conflict(output, as_json)
    check_stdout_conflict(plot, as_json)
    csv_path = resolve_output_path(output, TABLE_EXTENSIONS, input_path, "-clusters.csv")
    plot_path = resolve_output_path(plot, PLOT_EXTENSIONS, input_path, "-clusters.png")
    check_output_collisions([input_path], [csv_path, plot_path])
    if plot_path and find_spec("matplotlib") is None:
        raise ImgquantError("--plot requires matplotlib; run: pip install 'imgquant[plot]'")
    return csv_path, plot_path


def _write_outputs(
    clustering: TableClustering, input_path: str, csv_path: str | None, plot_path: str | None, force: bool
) -> list[str]:
    """Write the labeled table and the plot, where requested, and return their paths."""
    output_paths = []
    if csv_path:
        delimiter = "\t" if get_extension(csv_path) == "tsv" else None
        csv_data = write_labeled_csv(clustering.table, clustering.result.labels, delimiter)
        write_file_or_stdout(csv_path, csv_data, force, [input_path])
        output_paths.append(csv_path)
    if plot_path:
        plot_format = get_extension(plot_path) or "png"
        write_file_or_stdout(plot_path, render_plot(clustering, plot_format), force, [input_path])
        output_paths.append(plot_path)
    return output_paths


def _build_json_record(clustering: TableClustering, input_path: str, csv_path: str | None) -> dict[str, Any]:
    """Return the object that `--json` prints. Labels are numbered from 1."""
    table = clustering.table
    result = clustering.result
    return {
        "input": input_path,
        "output": csv_path,
        "columns": table.feature_names,
        "unused": table.unused_column_names,
        "skipped": table.skipped_row_count,
        "centroids": clustering.scaling.restore_units(result.centroids).tolist(),
        "labels": (result.labels + 1).tolist(),
        "iterations": result.iterations,
        "inertia": result.inertia,
        "scores": clustering.silhouette_scores,
        "notes": table.source.notes,
    }
