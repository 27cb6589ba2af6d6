"""The interface between the batch machinery and the operation that it applies to each input.

A job declares its outputs before the work, as `PlannedOutput` records, and returns their content after it, as
`OutputFile` records. Collision checks, `--update`, stale-file removal and temporary-file clean-up use only those.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from imgquant.batch.options import BatchOptions
from imgquant.batch.results import InputStatus
from imgquant.codecs.registry import get_path_format
from imgquant.core.image import Image
from imgquant.errors import OptionError
from imgquant.io.loader import Source, load_image
from imgquant.palette.palette import Palette


class PlannedOutput(NamedTuple):
    """An output of one input, as it is known before the work.

    Attributes
    ----------
    path : str
        The expected path. If the output is a series of files, this is the path of the first.
    suffix_pattern : str or None
        For an output whose names depend on the work: a regular expression that matches the variable end of `path`.
        The output reserves every name in which that end is replaced by another match.
    is_variant : bool
        Whether the output is one of the widths and formats of an image. The job need not write every variant, and
        `update` removes the variants of an earlier run that are not written again.
    """

    path: str
    suffix_pattern: str | None = None
    is_variant: bool = False


type RuleIndices = tuple[int, ...]  # The rules that apply to an input, in order.
type OutputPlan = Mapping[str, PlannedOutput]  # By a key of the job's choice. The first is the primary output.


class OutputFile(NamedTuple):
    """A file that a job has produced.

    Attributes
    ----------
    key : str
        The key of the planned output that the file belongs to.
    path : str
        The final path, in the directory of the planned one.
    data : bytes or memoryview
        The content. That of a large raster is a memory map of a temporary file.
    next_path : str or None
        For the last file of a numbered series: the path that would follow it. The user is told if that exists.
    """

    key: str
    path: str
    data: bytes | memoryview
    next_path: str | None = None


class PreviewSource(NamedTuple):
    """An image for the report.

    Attributes
    ----------
    load : callable
        Returns the image. It is called only if there is a report.
    path : str or None
        For an output: the path of the file with the content that `load` returns.
    """

    load: Callable[[], Source]
    path: str | None = None


type PreviewView = Mapping[str, PreviewSource]  # By role, in the order "before", "after" and "overlay".


class JobResult[Details: Mapping[str, object]](NamedTuple):
    """What a job returns for one input.

    Attributes
    ----------
    details : mapping
        The job's own fields of the JSON record, as a TypedDict.
    notes : sequence of str
        All diagnostics for the input, including those from decoding it.
    files : iterable of OutputFile
        The outputs. With an iterator, only one of them is in memory at a time.
    status : str
        "written", "kept" if the output holds the input's own pixels, or "skipped" if the input stays as it is.
    preview_views : sequence of PreviewView
        For the report: the images of each page or output.
    is_required : bool
        Whether the input violates an option, so that `check` fails it even if the output is hardly smaller.
    """

    details: Details
    notes: Sequence[str]
    files: Iterable[OutputFile] = ()
    status: InputStatus = "written"
    preview_views: Sequence[PreviewView] = ()
    is_required: bool = True


class Job[Input, Sample](ABC):
    """An operation on each input of a batch.

    A job is pickled and sent to the workers, so it holds only its options. `Input` is the type of a loaded input,
    and `Sample` is the type of one input's contribution to a shared palette.

    Attributes
    ----------
    name : str
        The name of the command.
    extensions : frozenset of str
        An output path with one of these extensions is a file, and not a directory.
    empty_details : mapping
        The details of an input that was not processed.
    multiple_inputs_hint : str
        The fix to suggest when several inputs have one output file.
    writes_by_default : bool
        Whether outputs are written when the caller names no output.
    stale_suffix_patterns : tuple of str
        Regular expressions for the ends of the file names that vary with the work. Under `update` or `force`, such
        a file is removed if an earlier run wrote it for the same input and this run does not.
    excludes_auxiliary_paths : bool
        Whether an auxiliary file that lies in an input directory is left out of the inputs.
    compares_sizes : bool
        Whether the totals and the report compare the size of each output with that of its input.
    has_class_chart : bool
        Whether the report charts the class fractions of all inputs.
    max_pixels : int
        The largest image to decode.
    auxiliary_paths : tuple of str
        The files that the options name, such as a palette. No output may replace them.
    shared_palette : Palette or None
        The palette that was fitted to all inputs. The batch sets it before it runs any task.
    """

    name: ClassVar[str]
    extensions: ClassVar[frozenset[str]]
    empty_details: ClassVar[Mapping[str, None]]
    multiple_inputs_hint: ClassVar[str] = "give a directory"
    writes_by_default: ClassVar[bool] = True
    stale_suffix_patterns: ClassVar[tuple[str, ...]] = ()
    excludes_auxiliary_paths: ClassVar[bool] = False
    compares_sizes: ClassVar[bool] = False
    has_class_chart: ClassVar[bool] = False

    def __init__(self, max_pixels: int, auxiliary_sources: Iterable[object] = ()) -> None:
        self.max_pixels = max_pixels
        self.auxiliary_paths = tuple(
            os.fspath(source)
            for source in auxiliary_sources
            if isinstance(source, str | os.PathLike) and os.path.isfile(source)
        )
        self.shared_palette: Palette | None = None

    # Planning, in the calling process.

    def match_rules(self, input_path: str) -> RuleIndices:
        """Return the rules that change the options for an input, or raise OptionError if their result is invalid."""
        return ()

    def apply_rules(self, rule_indices: RuleIndices) -> Job[Input, Sample]:
        """Return the job that plans and processes the inputs for which `match_rules` returned `rule_indices`."""
        return self

    def writes_outputs(self, settings: BatchOptions) -> bool:
        """Return whether the job writes files for each input under `settings`."""
        return settings.target is not None or self.writes_by_default

    def get_builtin_input(self, name: str) -> bytes | None:
        """Return the content of an input that is a built-in name and not a file."""
        return None

    def set_output_file(self, path: str) -> OutputPlan:
        """Adopt the format of the output file that the caller named, and plan the outputs of the only input."""
        return {"image": PlannedOutput(path)}

    def plan_in_place(self, path: str) -> OutputPlan:
        """Plan the output that replaces the input at `path`."""
        return {"image": PlannedOutput(path)}

    @abstractmethod
    def plan_outputs(self, stem: str, input_extension: str, *, add_suffix: bool) -> OutputPlan:
        """Plan the outputs of one input in the output directory.

        Parameters
        ----------
        stem : str
            The input's relative path joined to the output directory, without its extension.
        input_extension : str
            The input's extension as it is spelled, with the dot.
        add_suffix : bool
            Whether the primary output's name describes the job, as it does in the default output directory.
        """

    @abstractmethod
    def get_fingerprint(self) -> object:
        """Return a value with a stable repr that covers everything, except the input, that determines the outputs."""

    # Fitting a shared palette.

    @abstractmethod
    def sample_input(self, source: str | bytes) -> Sample:
        """Return one input's contribution to the shared palette."""

    @abstractmethod
    def fit_shared_palette(self, samples: Iterator[Sample]) -> Palette:
        """Fit the shared palette to one or more samples."""

    # Processing, in a worker.

    def validate_dry_run(self, input_path: str) -> None:  # noqa: B027
        """Raise the error that processing would raise, if it follows from `input_path` alone."""

    def predict_details(self, outputs: OutputPlan, load_input: Callable[[], Input]) -> Mapping[str, object]:
        """Return the details of an input in a dry run."""
        return self.empty_details

    @abstractmethod
    def load_input(self, source: str | bytes, input_path: str) -> Input:
        """Decode `source`, a local path or the content of the input at `input_path`."""

    @abstractmethod
    def process_input(self, loaded_input: Input, outputs: OutputPlan, /) -> JobResult[Any]:
        """Compute the details and the output files of one input. This writes nothing."""

    # Reporting.

    def load_input_preview(self, source: str | bytes) -> Source:
        """Return the image of an input that was not processed, because it failed or was skipped."""
        return load_image(source, self.max_pixels, keep_gamut=True)

    def restore_views(
        self, source: str | bytes, outputs: OutputPlan, output_paths: Sequence[str]
    ) -> Sequence[PreviewView]:
        """Return the `preview_views` of an input that is up to date. `output_paths` are its `output_records`."""
        return [{"before": PreviewSource(lambda: self.load_input_preview(source))}]

    def measure_previews(self, images: Mapping[str, Image], details: Mapping[str, Any]) -> dict[str, Any]:
        """Return the fields of the report's first view that need its decoded images, in a worker."""
        return {}

    @abstractmethod
    def get_report_fields(self, details: Mapping[str, Any]) -> dict[str, Any]:
        """Return the fields of the report's row that come from `details`, which may be `empty_details`."""


type AnyJob = Job[Any, Any]


def get_primary_path(outputs: OutputPlan) -> str | None:
    """Return the planned path of the first output, if there is one."""
    for output in outputs.values():
        return output.path
    return None


def has_variants(outputs: OutputPlan) -> bool:
    """Return whether the planned outputs are the variants of an image."""
    return any(output.is_variant for output in outputs.values())


def resolve_output_format(format: str | None, path: str) -> str | None:
    """Return the format that the `format` option or the extension of `path` requests, which must not differ."""
    path_format = get_path_format(path)
    if format and path_format not in (None, format):
        raise OptionError(f"format={format!r} conflicts with the extension of the output {path}; change one of them")
    return format or path_format
