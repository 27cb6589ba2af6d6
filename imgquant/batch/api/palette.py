"""`palette_files`: extract or convert the palettes of files and directories."""

from collections.abc import Sequence

from imgquant.batch.api.arguments import drop_default_arguments
from imgquant.batch.options import BatchOptions
from imgquant.batch.run import Batch, Inputs
from imgquant.core.image import MAX_PIXELS
from imgquant.palette.palette import Palette
from imgquant.storage import FilePath
lazy from imgquant.batch.palette_job import PaletteJob, PaletteOptions
lazy from imgquant.batch.shared_palette import SharedPaletteBatch


def palette_files(
    inputs: Inputs,
    output: FilePath | None = None,
    *,
    k: int | str | None = None,
    space: str = "oklab",
    sort: str | None = None,
    format: str = "json",
    seed: int = 0,
    max_pixels: int = MAX_PIXELS,
    ignore_background: bool = False,
    prefix: str = "",
    ramps: bool = False,
    force: bool = False,
    update: bool = False,
    dry_run: bool = False,
    include: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    shared_palette: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    report: FilePath | None = None,
) -> Batch:
    """Plan the extraction or conversion of palettes, as `imgquant palette` does.

    Parameters
    ----------
    inputs : path-like or iterable of path-like
        Images, directories, fsspec URLs, palette files, names of built-in palettes, or "-" for standard input.
    output : path-like, optional
        A palette file, whose extension sets the format, a directory, or "-". By default nothing is written.
    k, space, seed, max_pixels, ignore_background
        See `extract_palette`.
    sort : str, optional
        See `extract_palette`. By default, an image's colors are sorted by share and a palette file keeps its order.
    format : str, default "json"
        The palette format, as an extension, if `output` is a directory or "-".
    prefix : str, optional
        The prefix of CSS and SCSS variable names.
    ramps : bool, default False
        Whether to add each color's steps 50 to 950 and text color, to the results and to CSS, SCSS, design tokens or
        JSON.
    force, update, dry_run, include, exclude, shared_palette, jobs, scheduler, report
        See `compress_files`.

    Returns
    -------
    Batch
        The checked plan. A result's `details` is its palette's `to_dict()`. With `shared_palette`, it also has
        "input_shares", the share of each color in that input.

    Raises
    ------
    OptionError
        If an option is invalid, or an output would collide with an input or another output.
    InputError
        If `inputs` contains no image.
    OutputError
        If `report` exists and is not a report.
    """
    settings = BatchOptions(
        output=output,
        force=force,
        update=update,
        dry_run=dry_run,
        include=include,
        exclude=exclude,
        shared_palette=shared_palette,
        jobs=jobs,
        scheduler=scheduler,
        report=report,
    )
    options = PaletteOptions(k, space, sort, format, seed, max_pixels, ignore_background, prefix, ramps)
    job = PaletteJob(options)
    if prefix or ramps:  # Encoding an empty palette rejects, before any work, a format that does not accept them.
        job.encode_palette(Palette(()), settings.target)
    arguments = drop_default_arguments(options._asdict(), palette_files)
    if shared_palette:
        return SharedPaletteBatch(inputs, job, settings, arguments)
    return Batch(inputs, job, settings, arguments=arguments)
