"""Parameter types and help panels that several commands share.

The types are plain assignments because Typer does not resolve aliases declared with the `type` statement. Paths are
`str`, because `pathlib.Path` would corrupt URLs and drop the trailing slash that marks a directory. Numeric ranges are
validated by the library, so that the command and the Python API report the same errors.
"""

from typing import Annotated, Literal

import typer

from imgquant.batch.options import STANDARD_STREAM
from imgquant.errors import OptionError

COLOR_PANEL = "Colours"
OUTPUT_PANEL = "Output files"
BATCH_PANEL = "Batch processing"
TERMINAL_PANEL = "Terminal output"

ColorSpaceName = Literal["oklab", "lab", "rgb"]
EffortName = Literal["fast", "default", "max"]

InputsArgument = Annotated[
    list[str],
    typer.Argument(
        metavar="INPUT",
        description="Image files, directories, URLs such as s3://bucket/key, or - for standard input.",
    ),
]

SharedPaletteOption = Annotated[
    bool,
    typer.Option("--shared-palette", description="Fit one palette to all inputs.", rich_help_panel=COLOR_PANEL),
]
SpaceOption = Annotated[
    ColorSpaceName,
    typer.Option(
        "--space",
        metavar="SPACE",
        description="Colour space for distances: oklab, lab or rgb.",
        rich_help_panel=COLOR_PANEL,
    ),
]
SeedOption = Annotated[
    int,
    typer.Option(
        metavar="N",
        description="Random seed. Equal seeds give identical output.",
        rich_help_panel=COLOR_PANEL,
    ),
]

OutputOption = Annotated[
    str | None,
    typer.Option(
        "--output",
        "-o",
        metavar="PATH",
        description="Output file or directory, or - for standard output.",
        rich_help_panel=OUTPUT_PANEL,
    ),
]
ForceOption = Annotated[
    bool,
    typer.Option(
        "--force",
        "-f",
        description="Overwrite existing outputs whose content differs.",
        rich_help_panel=OUTPUT_PANEL,
    ),
]

UpdateOption = Annotated[
    bool,
    typer.Option(
        "--update",
        description="Rebuild stale outputs and skip those that are up to date.",
        rich_help_panel=BATCH_PANEL,
    ),
]
DryRunOption = Annotated[
    bool,
    typer.Option(
        "--dry-run",
        description="List the planned outputs, and write only the report, if any.",
        rich_help_panel=BATCH_PANEL,
    ),
]
ReportOption = Annotated[
    str | None,
    typer.Option(
        metavar="FILE.html",
        description="Write an HTML report for reviewing the results.",
        rich_help_panel=BATCH_PANEL,
    ),
]
IncludeOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="GLOB",
        description="Process only matching files. Repeatable.",
        rich_help_panel=BATCH_PANEL,
    ),
]
ExcludeOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="GLOB",
        description="Skip matching files and directories. Repeatable.",
        rich_help_panel=BATCH_PANEL,
    ),
]
JobsOption = Annotated[
    int | None,
    typer.Option(
        "--jobs",
        "-j",
        metavar="N",
        description="Number of CPU cores to use.",
        show_default="all",
        rich_help_panel=BATCH_PANEL,
    ),
]
SchedulerOption = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS",
        description="Run on the Dask cluster with this scheduler address.",
        rich_help_panel=BATCH_PANEL,
    ),
]
MaxPixelsOption = Annotated[
    int,
    typer.Option(metavar="N", description="Reject images with more than N pixels."),
]

JsonOption = Annotated[
    bool,
    typer.Option("--json", description="Print results as JSON, one object per line.", rich_help_panel=TERMINAL_PANEL),
]
QuietOption = Annotated[
    bool,
    typer.Option("--quiet", "-q", description="Print only errors.", rich_help_panel=TERMINAL_PANEL),
]


def parse_count_or_auto(name: str, text: str | None) -> int | Literal["auto"] | None:
    """Parse the value of the `N|auto` option `name`, which Typer cannot declare as a union type."""
    if text is None:
        return None
    if text.lower() == "auto":
        return "auto"
    try:
        return int(text)
    except ValueError:
        raise OptionError(f"{name}={text!r} must be an integer or auto") from None


def check_stdout_conflict(output: str | None, as_json: bool) -> None:
    """Raise `OptionError` if both an output file and the JSON records would go to standard output."""
    if as_json and output == STANDARD_STREAM:
        raise OptionError("--json and -o - both write to standard output; remove one of them")
