"""`compress_files`: compress files and directories."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from imgquant.batch.api.arguments import drop_default_arguments
from imgquant.batch.options import DEFAULT_OUTPUT_DIRECTORY, STANDARD_STREAM, BatchOptions
from imgquant.batch.planning import is_file_target
from imgquant.batch.rules import parse_rules
from imgquant.batch.run import Batch, Inputs
from imgquant.batch.summaries import SummaryFile
from imgquant.compression.options import DEFAULT_MIN_QUALITY
from imgquant.core.image import MAX_PIXELS
from imgquant.errors import OptionError
from imgquant.storage import FilePath, get_extension, normalize_path
lazy from imgquant.batch.compress_job import CompressJob
lazy from imgquant.batch.site_manifest import encode_site_manifest
lazy from imgquant.compression.variants import WidthsLike
lazy from imgquant.palette.lookup import ColorLike, PaletteLike

# The keyword arguments that may differ between inputs, so that a rule can set them.
IMAGE_OPTION_NAMES = (
    "k",
    "space",
    "dither",
    "dither_strength",
    "effort",
    "seed",
    "quality",
    "min_quality",
    "lossless",
    "max_size",
    "palette",
    "pin",
    "background",
    "format",
    "widths",
    "max_pixels",
    "renumber",
    "resize",
    "fit",
    "no_upscale",
    "resample",
    "transparent_index",
    "hard_alpha",
    "bits",
)


def compress_files(
    inputs: Inputs,
    output: FilePath | None = None,
    *,
    k: int | None = None,
    space: str = "oklab",
    dither: str = "auto",
    dither_strength: float = 1.0,
    effort: str = "default",
    seed: int = 0,
    quality: float | None = None,
    min_quality: float = DEFAULT_MIN_QUALITY,
    lossless: bool = False,
    max_size: int | str | None = None,
    palette: PaletteLike | None = None,
    pin: str | Sequence[ColorLike] = (),
    background: ColorLike | None = None,
    format: str | Sequence[str] | None = None,
    widths: WidthsLike | None = None,
    max_pixels: int = MAX_PIXELS,
    renumber: bool = False,
    resize: str | int | tuple[int | None, int | None] | None = None,
    fit: str = "contain",
    no_upscale: bool = False,
    resample: str = "auto",
    transparent_index: int | None = None,
    hard_alpha: bool = False,
    bits: int | None = None,
    rules: Sequence[Mapping[str, Any]] = (),
    force: bool = False,
    update: bool = False,
    in_place: bool = False,
    check: bool = False,
    copy_others: bool = False,
    dry_run: bool = False,
    include: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    pattern_root: FilePath | None = None,
    shared_palette: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    report: FilePath | None = None,
    manifest: FilePath | None = None,
) -> Batch:
    """Plan the compression of files and directories, as `imgquant compress` does.

    Parameters
    ----------
    inputs : path-like or iterable of path-like
        Files, directories, fsspec URLs, or "-" for standard input. Directories are searched recursively.
    output : path-like, optional
        A file, a directory that mirrors the inputs, or "-" to return the content in the result's `data`. By
        default, the outputs go under "outputs", with a suffix such as "-k8".
    k, space, dither, dither_strength, effort, seed, quality, max_size, palette, pin, background
        See `quantize`.
    min_quality, lossless
        See `compress`.
    format : str or sequence of str, optional
        A format or "auto", as in `compress`. Several formats, as a sequence or as "avif,webp", give one file each.
    widths : int, str or sequence of int, optional
        Write NAME-400w.EXT and so on, for each width in pixels. The widths above an input's give one file at its own.
    max_pixels, renumber, resize, fit, no_upscale, resample, transparent_index, hard_alpha, bits
        See `quantize`.
    rules : sequence of mapping, optional
        Each rule has "match", one or more patterns, and values for any of the parameters from `k` to `bits`. They
        apply to the inputs whose path from the current directory matches. Later rules take precedence.
    force : bool, default False
        Replace outputs that exist with different content.
    update : bool, default False
        Skip the inputs whose outputs are up to date, and replace the outputs of the others. Remove the unmodified
        outputs of deleted inputs, and the widths and formats that are no longer requested.
    in_place : bool, default False
        Replace each input with its result.
    check : bool, default False
        Write nothing, and fail each input that `in_place` would change, unless it would only save under 1%.
    copy_others : bool, default False
        Copy the other files of the input directories to the output directory.
    dry_run : bool, default False
        Report the planned outputs, and write nothing except the report.
    include, exclude : str or sequence of str, optional
        Case-insensitive glob patterns, each matched against consecutive components of a file's relative path.
    pattern_root : path-like, optional
        The directory from which that path starts. By default it is the source in which the file was found.
    shared_palette : bool, default False
        Fit one palette to all inputs.
    jobs : int, optional
        The number of cores to use; by default all that are available. It does not affect the outputs.
    scheduler : str, optional
        The address of a Dask scheduler on which to run the tasks.
    report : path-like, optional
        The HTML report to write.
    manifest : path-like, optional
        The JSON file to write with each input's outputs, `srcset` attributes, dominant color and placeholder.

    Returns
    -------
    Batch
        The checked plan. Iterate it, or call its `run` method, to do the work and get one result for each input. A
        result's `details` has "outputs", with the path, format, width, height, bytes and quality of each file, and
        for the first file "format", "output_width", "output_height", "quality", "exact", "colors" and "psnr".

    Raises
    ------
    OptionError
        If an option is invalid, or an output would collide with an input or another output.
    InputError
        If `inputs` contains no image, or `palette` cannot be read.
    OutputError
        If `report` exists and is not a report.
    """
    settings = BatchOptions(
        output=output,
        force=force,
        update=update,
        in_place=in_place,
        check=check,
        copy_others=copy_others,
        dry_run=dry_run,
        include=include,
        exclude=exclude,
        pattern_root=pattern_root,
        shared_palette=shared_palette,
        jobs=jobs,
        scheduler=scheduler,
        report=report,
    )
    arguments: dict[str, Any] = {
        "k": k,
        "space": space,
        "dither": dither,
        "dither_strength": dither_strength,
        "effort": effort,
        "seed": seed,
        "quality": quality,
        "min_quality": min_quality,
        "lossless": lossless,
        "max_size": max_size,
        "palette": palette,
        "pin": pin,
        "background": background,
        "format": format,
        "widths": widths,
        "max_pixels": max_pixels,
        "renumber": renumber,
        "resize": resize,
        "fit": fit,
        "no_upscale": no_upscale,
        "resample": resample,
        "transparent_index": transparent_index,
        "hard_alpha": hard_alpha,
        "bits": bits,
    }
    summaries = [] if manifest is None else [_plan_site_manifest(normalize_path(manifest), settings)]
    job = CompressJob(arguments, settings, parse_rules(rules, IMAGE_OPTION_NAMES), writes_manifest=bool(summaries))
    shown_arguments = arguments | {
        "format": ",".join(job.formats) or None,
        "widths": ",".join(map(str, job.widths)) or None,
    }
    return Batch(
        inputs,
        job,
        settings,
        summaries,
        arguments=drop_default_arguments(shown_arguments | {"manifest": manifest}, compress_files),
        fits_shared_palette=shared_palette,
    )


def _plan_site_manifest(path: str, settings: BatchOptions) -> SummaryFile:
    if settings.targets_inputs or settings.target == STANDARD_STREAM:
        raise OptionError(f"manifest={path!r} lists output files; drop --in-place, --check and -o -")
    if get_extension(path) != "json":
        raise OptionError(f"manifest={path!r} must be a file name that ends in .json")
    output_directory = settings.target or DEFAULT_OUTPUT_DIRECTORY
    if is_file_target(output_directory, CompressJob.extensions):
        output_directory = os.path.dirname(output_directory)
    encode = partial(encode_site_manifest, manifest_path=path, output_directory=output_directory)
    return SummaryFile(path, "manifest", encode)
