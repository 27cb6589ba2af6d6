"""The batch job of `imgquant compress`."""

import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import cycle
from typing import Any, TypedDict, cast

from imgquant.batch.compress_outputs import (
    IMAGE_OUTPUT_KEY,
    get_name_suffix,
    get_output_path,
    plan_variants,
)
from imgquant.batch.jobs import (
    Job,
    JobResult,
    OutputFile,
    OutputPlan,
    PlannedOutput,
    PreviewSource,
    PreviewView,
    RuleIndices,
    resolve_output_format,
)
from imgquant.batch.options import STANDARD_STREAM, BatchOptions
from imgquant.batch.patterns import make_relative_path, matches_any
from imgquant.batch.rules import Rule, merge_arguments
from imgquant.codecs.registry import CODECS, get_path_format
from imgquant.color import unpack_rgba
from imgquant.compression.api import Compressed, compress_image
from imgquant.compression.options import (
    check_bit_depth,
    check_format_holds_palette,
    choose_output_format,
)
from imgquant.compression.preprocessing import transform_image
from imgquant.compression.variants import compress_widths, limit_widths, resolve_variant_options
from imgquant.core.image import MAX_COLORS, Image
from imgquant.errors import OptionError, OutputError
from imgquant.features.histogram import Histogram, find_distinct_colors
from imgquant.io.color_management import convert_to_srgb
from imgquant.io.loader import load_image
from imgquant.palette.palette import Palette
from imgquant.storage import get_extension, get_stem, read_bytes
lazy from imgquant.batch.placeholder import encode_placeholder, find_dominant_color
lazy from imgquant.compression.shared_palette import fit_shared_palette, sample_histogram

# The options that determine a shared palette, and so cannot differ between inputs.
PALETTE_OPTION_NAMES = ("k", "palette", "pin", "space", "bits", "transparent_index")


class OutputRecord(TypedDict):
    """One output file, as `--json` and the site manifest list it. A dry run knows only some of the fields."""

    path: str
    format: str | None
    width: int | None
    height: int | None
    bytes: int | None
    quality: float | None


class CompressDetails(TypedDict, total=False):
    """The fields that `compress` adds to a result. Those above `outputs` describe the first output."""

    colors: int | None  # None if the output has more colors than a palette holds.
    psnr: float | None  # Decibels; infinite if no visible pixel changed.
    quality: float | None  # SSIMULACRA2.
    exact: bool | None  # The output stores the input's values.
    format: str | None
    output_width: int | None
    output_height: int | None
    outputs: list[OutputRecord] | None
    color: str | None  # The dominant color. It and the placeholder are present only for a site manifest.
    placeholder: str


class CompressJob(Job[Image, Histogram]):
    """Compress each input to one file, or to one for each width and format.

    Parameters
    ----------
    arguments : mapping
        The keyword arguments of `compress_files` that determine the outputs of an image, as the caller gave them.
    settings : BatchOptions
        The options of the batch.
    rules : sequence of Rule
        The arguments that differ for some inputs.
    writes_manifest : bool
        Whether the details include the dominant color and the placeholder.

    Raises
    ------
    OptionError
        If an argument is invalid, or conflicts with another or with `settings`.
    """

    name = "compress"
    extensions = frozenset(
        extension for codec in CODECS.values() if codec.is_writable for extension in codec.extensions
    )
    empty_details = frozendict.fromkeys(
        ("colors", "psnr", "quality", "exact", "format", "output_width", "output_height", "outputs")
    )
    compares_sizes = True

    def __init__(
        self, arguments: Mapping[str, Any], settings: BatchOptions, rules: Sequence[Rule], writes_manifest: bool
    ) -> None:
        variants = resolve_variant_options(dict(arguments))
        palette_sources = [arguments.get("palette"), *(rule.arguments.get("palette") for rule in rules)]
        super().__init__(variants.options.max_pixels, palette_sources)
        self.options, self.formats, self.widths = variants
        self.in_place = settings.targets_inputs
        self.requires_palette = self.options.requires_palette or settings.shared_palette
        self.writes_manifest = writes_manifest
        self._variant_option = variants.describe_variant_option()
        self._arguments = dict(arguments)
        self._settings = settings
        self._rules = rules
        self._jobs_by_rules: dict[RuleIndices, CompressJob] = {}

        for format in self.formats:
            check_format_holds_palette(format, self.requires_palette)
        if self._variant_option and self.in_place:
            raise OptionError(
                f"{self._variant_option} changes file names, so it conflicts with --in-place and --check; use -o"
            )

    def match_rules(self, input_path: str) -> RuleIndices:
        """Match the rules against the path from the current directory, however the caller named the input."""
        if not self._rules:
            return ()
        path = make_relative_path(input_path, os.curdir)
        indices = tuple(index for index, rule in enumerate(self._rules) if matches_any(path, rule.patterns))
        if indices and indices not in self._jobs_by_rules:
            try:
                self._jobs_by_rules[indices] = self._create_job_for_rules(indices)
            except OptionError as error:
                raise OptionError(f"under the rules for {input_path}, {error}") from None
        return indices

    def _create_job_for_rules(self, indices: RuleIndices) -> CompressJob:
        arguments = reduce(merge_arguments, (self._rules[index].arguments for index in indices), self._arguments)
        job = CompressJob(arguments, self._settings, (), self.writes_manifest)
        for name in PALETTE_OPTION_NAMES if self._settings.shared_palette else ():
            if getattr(job.options, name) != getattr(self.options, name):
                raise OptionError(f"{name}={arguments[name]!r} conflicts with --shared-palette; set it for all inputs")
        return job

    def apply_rules(self, rule_indices: RuleIndices) -> CompressJob:
        """Return the job that `match_rules` created, with the current shared palette."""
        job = self._jobs_by_rules.get(rule_indices, self)
        job.shared_palette = self.shared_palette
        return job

    def set_output_file(self, path: str) -> OutputPlan:
        """Adopt the format of `path`, which must be able to hold a palette if one is required."""
        if self.widths or len(self.formats) > 1:
            destination = "standard output" if path == STANDARD_STREAM else path
            raise OptionError(f"{self._variant_option} writes several files, not {destination}; give -o a directory")
        format = resolve_output_format(self.options.format, path)
        check_format_holds_palette(format, self.requires_palette)
        check_bit_depth(format, self.options.bits)
        self.options = replace(self.options, format=format)
        self.formats = (format,) if format else ()
        return super().set_output_file(path)

    def plan_outputs(self, stem: str, input_extension: str, *, add_suffix: bool) -> OutputPlan:
        """Plan one file, or every file that the widths and formats may give."""
        formats = self.formats or (self._choose_default_format(get_path_format("name" + input_extension)),)
        if add_suffix:
            stem += get_name_suffix(self.options, formats, self.requires_palette)
        outputs = plan_variants(stem, input_extension, formats, self.widths)
        if self._variant_option:
            return outputs
        [output] = outputs.values()
        return {IMAGE_OUTPUT_KEY: PlannedOutput(output.path)}

    def get_fingerprint(self) -> object:
        """Return the options, the variants and the shared palette."""
        return self.options, self.formats, self.widths, self.writes_manifest, self.shared_palette

    def sample_input(self, source: str | bytes) -> Histogram:
        """Return the reduced color histogram of one input."""
        image = load_image(source, self.max_pixels)
        format = self.options.format if self.options.format in CODECS else None
        return sample_histogram(image, self.options, format or choose_output_format(image.format))

    def fit_shared_palette(self, samples: Iterator[Histogram]) -> Palette:
        """Fit one palette to the merged histograms."""
        return fit_shared_palette(samples, self.options)

    def validate_dry_run(self, input_path: str) -> None:
        """Raise OutputError if the extension shows that `in_place` would change the format."""
        self._choose_formats(get_path_format(input_path) or get_extension(input_path), input_path)

    def predict_details(self, outputs: OutputPlan, load_input: Callable[[], Image]) -> Mapping[str, object]:
        """List the planned files; for "auto", every candidate. Only `widths` makes it decode the input."""
        widths: Sequence[int | None] = limit_widths(self.widths, load_input().width) if self.widths else [None]
        paths = {get_output_path(output, width): width for output in outputs.values() for width in widths}
        records = [
            OutputRecord(path=path, format=get_path_format(path), width=width, height=None, bytes=None, quality=None)
            for path, width in paths.items()
        ]
        return {**self.empty_details, "outputs": records}

    def load_input(self, source: str | bytes, input_path: str) -> Image:
        """Decode the image, with any colors outside sRGB."""
        return load_image(source, self.max_pixels, keep_gamut=True)

    def process_input(self, image: Image, outputs: OutputPlan, /) -> JobResult[CompressDetails]:
        """Compress the image, or skip it if it is to be replaced and its format is not writable."""
        input_format = str(image.format)
        primary_path = next(iter(outputs.values())).path
        formats = self._choose_formats(input_format, primary_path)
        if self.in_place and formats != (input_format,):
            return JobResult(
                details=cast(CompressDetails, dict(self.empty_details)),
                notes=[*image.notes, f"skipped: {input_format.upper()} cannot be written in place; use -o for a PNG"],
                status="skipped",
                preview_views=[{"before": PreviewSource(lambda: image)}],
            )

        symbol = get_stem(primary_path)
        results = [result for format in formats for result in self._compress_to_format(image, format, symbol)]
        files = [self._create_output_file(result, outputs) for result in results]
        return JobResult(
            details=self._build_details(image, results, files),
            notes=list(dict.fromkeys(note for result in results for note in result.notes)),
            files=files,
            status="kept" if all(result.kept for result in results) else "written",
            preview_views=self._build_views(image, [(file.path, bytes(file.data)) for file in files]),
            is_required=self._violates_options(image, results[0]),
        )

    def _choose_default_format(self, input_format: str | None) -> str:
        return choose_output_format(input_format, self.requires_palette)

    def _choose_formats(self, input_format: str, output_path: str) -> tuple[str, ...]:
        """Choose the output formats. The default follows the input's content, so a misnamed file keeps its format."""
        formats = self.formats
        if not formats:
            path_format = get_path_format(output_path) if self.requires_palette and not self.in_place else None
            formats = (path_format or self._choose_default_format(input_format),)
        if self.in_place and formats != (input_format,) and (self.requires_palette or self.formats):
            raise OutputError(f"--in-place would convert {input_format.upper()} to {formats[0].upper()}; use -o")
        return formats

    def _compress_to_format(self, image: Image, format: str, symbol: str) -> list[Compressed]:
        # A format that was asked for chooses among all of its codings, while one that is kept keeps the coding too.
        options = replace(self.options, format=format) if self.formats else self.options
        if self.widths:
            return compress_widths(image, options, format, self.widths, self.shared_palette, symbol)
        return [compress_image(image, options, format, self.shared_palette, self.in_place, symbol)]

    def _create_output_file(self, result: Compressed, outputs: OutputPlan) -> OutputFile:
        """Assign a result to its planned output, which for a misnamed input has another format's extension."""
        key = result.format if result.format in outputs else next(iter(outputs))
        return OutputFile(key, get_output_path(outputs[key], result.width), result.data)

    def _build_details(self, image: Image, results: list[Compressed], files: list[OutputFile]) -> CompressDetails:
        records = [
            OutputRecord(
                path=file.path,
                format=result.format,
                width=result.width,
                height=result.height,
                bytes=len(result.data),
                quality=round(result.quality, 2),
            )
            for result, file in zip(results, files, strict=True)
        ]
        first = results[0]
        details = CompressDetails(
            colors=first.colors,
            psnr=round(first.psnr, 2),
            quality=records[0]["quality"],
            exact=first.exact,
            format=first.format,
            output_width=first.width,
            output_height=first.height,
            outputs=records,
        )
        if self.writes_manifest:
            reference = convert_to_srgb(transform_image(image, self.options))
            details["color"] = find_dominant_color(reference)
            details["placeholder"] = encode_placeholder(reference)
        return details

    def _violates_options(self, image: Image, result: Compressed) -> bool:
        """Return whether the input must change for another reason than to save bytes."""
        options = self.options
        if (image.file_size or 0) > options.max_bytes or (result.width, result.height) != (image.width, image.height):
            return True
        if options.background or options.hard_alpha or options.has_meaningful_indices:
            return not result.kept
        return self.requires_palette and math.isfinite(result.psnr)

    def restore_views(
        self, source: str | bytes, outputs: OutputPlan, output_paths: Sequence[str]
    ) -> Sequence[PreviewView]:
        """Compare the input with the output files of the earlier run."""
        image = load_image(source, self.max_pixels, keep_gamut=True)
        return self._build_views(image, [(path, read_bytes(path)) for path in output_paths])

    def _build_views(self, image: Image, files: Sequence[tuple[str, bytes]]) -> list[PreviewView]:
        """Pair each output's path and content, ordered by format and then by width, with the input at that width."""
        widths: Sequence[int | None] = limit_widths(self.widths, image.width) if self.widths else [None]
        references = [PreviewSource(partial(self._transform_for_width, image, width)) for width in widths]
        return [
            {"before": reference, "after": PreviewSource(partial(bytes, data), path)}
            for reference, (path, data) in zip(cycle(references), files)
        ]

    def _transform_for_width(self, image: Image, width: int | None) -> Image:
        """Return the input after the resizing, compositing and alpha thresholding of its output of `width`."""
        options = self.options if width is None else replace(self.options, resize=(width, None), no_upscale=True)
        reference = transform_image(image, options)
        return image if reference is image else replace(reference, data=b"", file_size=None)

    def measure_previews(self, images: Mapping[str, Image], details: Mapping[str, Any]) -> dict[str, Any]:
        """Return the colors of an indexed output, as RGBA hex digits in sRGB."""
        if "after" not in images or not details.get("colors"):
            return {}
        colors = find_distinct_colors(convert_to_srgb(images["after"]).get_first_pixels())
        return {"palette": unpack_rgba(colors)[:MAX_COLORS].tobytes().hex()}

    def get_report_fields(self, details: Mapping[str, Any]) -> dict[str, Any]:
        """Return the outputs, their lowest score, and the PSNR of the first."""
        outputs = details.get("outputs") or []
        scores = [output["quality"] for output in outputs if output["quality"] is not None]
        return {"outputs": outputs, "score": min(scores, default=None), "psnr": details.get("psnr")}
