"""`segment_files`: segment files and directories."""

from collections.abc import Sequence
from typing import Any

from imgquant.batch.api.arguments import drop_default_arguments
from imgquant.batch.options import BatchOptions
from imgquant.batch.run import Batch, Inputs
from imgquant.batch.summaries import SummaryFile
from imgquant.core.image import MAX_PIXELS
from imgquant.errors import OptionError, check_choice
from imgquant.io.loader import Source
from imgquant.storage import FilePath, fetch_if_url, get_extension, normalize_path
lazy from imgquant.batch.segment_job import SegmentJob
lazy from imgquant.batch.segment_tables import encode_object_table, encode_segment_table
lazy from imgquant.palette.formats.registry import PALETTE_FORMATS
lazy from imgquant.palette.lookup import PaletteLike
lazy from imgquant.segmentation.api import check_class_options
lazy from imgquant.segmentation.options import SegmentOptions, resolve_segment_options

NON_CSV_TABLE_EXTENSIONS = ("xlsx", "xls", "json", "tsv")  # CSV content under one of these would be misread.


def segment_files(
    inputs: Inputs,
    output: FilePath | None = None,
    *,
    k: int | str | None = None,
    space: str | None = None,
    spatial: float = 0.0,
    min_size: int = 0,
    regions: int | str | None = None,
    palette: PaletteLike | None = None,
    seed: int = 0,
    max_pixels: int = MAX_PIXELS,
    bands: str | int | Sequence[int] | None = None,
    mask: Source | None = None,
    pixel_size: str | None = None,
    objects_of: str | int | Sequence[int] | None = None,
    split: bool = False,
    teach: Source | None = None,
    polarity: str = "auto",
    diameter: float | None = None,
    background: float | str = "auto",
    smooth: float | str = "auto",
    min_area: float | None = None,
    max_area: float | None = None,
    exclude_edge: bool = False,
    features: str = "auto",
    standardize: bool | None = None,
    axes: str | None = None,
    per_page: bool = False,
    write: str | Sequence[str] = "image",
    format: str | None = None,
    stats: FilePath | None = None,
    objects: FilePath | None = None,
    save_palette: FilePath | None = None,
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
    """Plan the segmentation of files and directories, as `imgquant segment` does.

    Parameters
    ----------
    inputs, output
        See `compress_files`.
    k, space, spatial, min_size, regions, palette, seed, max_pixels, bands, mask, pixel_size, objects_of, split
        See `segment`.
    polarity, diameter, background, smooth, min_area, max_area, exclude_edge, features, standardize, axes, per_page
        See `segment`.
    teach : source, optional
        Scribbles or a label raster for the first input. The classes that they define apply to all inputs.
    write : str or sequence of str, default "image"
        The outputs of each input: any of "image", "labels", "overlay", "masks", "objects", "geojson", "rois" and
        "svg", or "none". A string separates them by commas.
    format : {"png", "tiff"}, optional
        The format of labels, masks and objects. A stack is always written as TIFF.
    stats : path-like, optional
        The CSV file to write, with one row for each input, page and segment.
    objects : path-like, optional
        The CSV file to write, with one row for each connected object.
    save_palette : path-like, optional
        The palette file in which to save the classes.
    force, update, dry_run, include, exclude, shared_palette, jobs, scheduler, report
        See `compress_files`.

    Returns
    -------
    Batch
        The checked plan. A result's `details` has "segments" and "distance", and where they apply "estimates",
        "object_count", "filtered_count" and "objects".

    Raises
    ------
    OptionError
        If an option is invalid, or an output would collide with an input or another output.
    InputError
        If `inputs` contains no image, or `palette`, `mask` or `teach` cannot be read.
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
    arguments: dict[str, Any] = {
        "k": k,
        "space": space,
        "spatial": spatial,
        "min_size": min_size,
        "regions": regions,
        "palette": palette,
        "seed": seed,
        "max_pixels": max_pixels,
        "bands": bands,
        "mask": mask,
        "pixel_size": pixel_size,
        "objects_of": objects_of,
        "split": split,
        "teach": teach,
        "polarity": polarity,
        "diameter": diameter,
        "background": background,
        "smooth": smooth,
        "min_area": min_area,
        "max_area": max_area,
        "exclude_edge": exclude_edge,
        "features": features,
        "standardize": standardize,
        "axes": axes,
        "per_page": per_page,
    }
    options = resolve_segment_options(**arguments)
    check_class_options(options)
    needs_common_classes = shared_palette or save_palette is not None
    if needs_common_classes and (options.spatial or options.regions is not None):
        raise OptionError("classes are shared and saved by colour alone; drop --spatial and --regions")
    job = SegmentJob(
        options,
        write=write,
        format=format,
        measures_objects=objects is not None,
        auxiliary_sources=(palette, mask, teach),
    )
    summaries = _plan_segment_summaries(job, stats, objects, save_palette)
    fits_shared_palette = needs_common_classes and options.classes is None and teach is None
    output_arguments = {
        "write": write if isinstance(write, str) else ",".join(write),
        "format": format,
        "stats": stats,
        "objects": objects,
        "save_palette": save_palette,
    }
    batch = Batch(
        inputs,
        job,
        settings,
        summaries,
        arguments=drop_default_arguments(arguments | output_arguments, segment_files),
        fits_shared_palette=fits_shared_palette,
    )
    if fits_shared_palette and not shared_palette and len(batch) > 1:
        raise OptionError(f"--save-palette saves one set of classes, not {len(batch)}; add --shared-palette")
    if fits_shared_palette and len(batch) > 1:
        _check_shared_background(job.options)
    job.has_one_input = len(batch) == 1
    if teach is not None and batch.tasks:
        first_task = batch.tasks[0]
        job.fit_scribbles(first_task.data or fetch_if_url(first_task.input))
    return batch


def _check_shared_background(options: SegmentOptions) -> None:
    """Raise OptionError if each input would estimate its own polarity, so that their samples could not be merged."""
    uses_detector = options.allows_detector and options.k == 2
    if isinstance(options.background, float) and options.polarity is None and not uses_detector:
        raise OptionError(
            f"background={options.background:g} with --shared-palette needs one polarity for all inputs; "
            "add --polarity bright or --polarity dark"
        )


def _plan_segment_summaries(
    job: SegmentJob, stats: FilePath | None, objects: FilePath | None, save_palette: FilePath | None
) -> list[SummaryFile]:
    summaries = []
    for path, encode_table in ((stats, encode_segment_table), (objects, encode_object_table)):
        if path is None:
            continue
        if get_extension(path) in NON_CSV_TABLE_EXTENSIONS:
            raise OptionError(f"{path}: tables are written as CSV; end the name in .csv")
        summaries.append(SummaryFile(normalize_path(path), "table", encode_table))
    if save_palette is not None:
        extension = get_extension(save_palette)
        check_choice("the extension of save_palette", extension, PALETTE_FORMATS)
        summaries.append(SummaryFile(normalize_path(save_palette), "palette", lambda _: job.encode_classes(extension)))
    return summaries
