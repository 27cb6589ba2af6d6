"""The batch job of `imgquant segment`."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NotRequired, TypedDict

from imgquant.batch.jobs import (
    Job,
    JobResult,
    OutputFile,
    OutputPlan,
    PlannedOutput,
    PreviewSource,
    PreviewView,
    resolve_output_format,
)
from imgquant.batch.options import STANDARD_STREAM
from imgquant.codecs.registry import SIGNATURE_BYTES, detect_format, get_path_format
from imgquant.color import unpack_rgba
from imgquant.core.image import Image
from imgquant.errors import OptionError, OutputError, check_choice
from imgquant.features.bands import VALUES_SPACE, get_band_values
from imgquant.features.extractor import FeatureExtractor
from imgquant.io.loader import Source, load_image
from imgquant.palette.class_parameters import ClassParameters
from imgquant.palette.formats.palette_json import write_json
from imgquant.palette.palette import Palette
from imgquant.segmentation.api import load_pages, sample_image, segment_image
from imgquant.segmentation.class_model import DEFAULT_SPACE
from imgquant.segmentation.options import SegmentOptions
from imgquant.segmentation.outline_export import OUTLINE_EXTENSIONS, check_outline_kind, check_outline_path
from imgquant.segmentation.rendering import render_frame
from imgquant.segmentation.result import OUTPUT_FORMATS, OUTPUT_KINDS, Segmentation
from imgquant.segmentation.training import (
    TrainingSamples,
    fit_classes,
    merge_samples,
)
from imgquant.storage import get_extension
lazy from imgquant.segmentation.supervised import fit_from_scribbles
lazy from imgquant.segmentation.tiled.outputs import check_png_size
lazy from imgquant.segmentation.tiled.result import TiledSegmentation

MASK_SUFFIX = "-mask-"  # Followed by the label.
NAME_SUFFIXES = frozendict(
    image="-segments",
    labels="-labels",
    overlay="-overlay",
    masks=f"{MASK_SUFFIX}1",
    objects="-objects",
    geojson="",
    rois="-rois",
    svg="",
)
LABEL_MAP_KINDS = ("labels", "masks", "objects")  # The output kinds to which the `format` option applies.
FULL_SIZE_KINDS = ("image", *LABEL_MAP_KINDS)  # The rasters that are never reduced.
PNG_OR_TIFF_PATTERN = "(?:png|tif)"  # An output that is planned as PNG becomes a TIFF if its input is a stack.


class SegmentDetails(TypedDict):
    """The fields that `segment` adds to a result."""

    segments: list[dict[str, Any]]  # The rows of `--stats`.
    distance: float | None  # The RMS distance of the pixels from their classes.
    estimates: NotRequired[dict[str, Any]]  # The estimated values of options.
    object_count: NotRequired[int]
    filtered_count: NotRequired[int]  # The number of objects that the filters removed.
    objects: NotRequired[list[dict[str, Any]]]  # The rows of `--objects`.


class SegmentJob(Job[Image, TrainingSamples]):
    """Segment each input, and write any of the output kinds for it. The key of a planned output is its kind.

    Parameters
    ----------
    options : SegmentOptions
        The validated options of `segment`.
    write : str or sequence of str
        The output kinds, as a sequence or separated by commas.
    format : str or None
        The format of the label maps.
    measures_objects : bool
        Whether the details include a row for each object.
    auxiliary_sources : iterable
        The `palette`, `mask` and `teach` arguments as the caller gave them.

    Raises
    ------
    OptionError
        If `write` or `format` is invalid.
    """

    name = "segment"
    extensions = frozenset({"png", "tif", "tiff", *OUTLINE_EXTENSIONS.values()})
    empty_details = frozendict(segments=None)
    stale_suffix_patterns = (rf"{MASK_SUFFIX}\d+\.\w+",)
    excludes_auxiliary_paths = True
    has_class_chart = True

    def __init__(
        self,
        options: SegmentOptions,
        *,
        write: str | Sequence[str],
        format: str | None,
        measures_objects: bool,
        auxiliary_sources: Iterable[object],
    ) -> None:
        super().__init__(options.max_pixels, auxiliary_sources)
        self.format = format
        if format:
            self.format = get_path_format(f"name.{format}") or format
        check_choice("format", self.format or "png", OUTPUT_FORMATS)
        self.kinds = _parse_output_kinds(write)
        self.measures_objects = measures_objects
        self.options = replace(options, objects=measures_objects or "objects" in self.kinds)
        self.has_one_input = False  # Its shared classes are then fitted exactly as if they were not shared.
        self.explicit_kind: str | None = None  # The kind that goes to an output file that the caller named.

    def set_output_file(self, path: str) -> OutputPlan:
        """Write a single output to `path`. Of several kinds, the image goes there and the others beside it."""
        self.format = resolve_output_format(self.format, path)
        is_single_file = len(self.kinds) == 1 and self.kinds != ["masks"]
        self.explicit_kind = self.kinds[0] if is_single_file else "image"
        if path != STANDARD_STREAM:
            check_outline_path(self.explicit_kind, path)
        if is_single_file:
            return {self.explicit_kind: PlannedOutput(path)}
        if path == STANDARD_STREAM:
            raise OptionError("standard output takes one image; --write one kind other than masks")
        stem = os.path.splitext(path)[0]
        return {kind: self._plan_output(kind, stem, path) for kind in self.kinds}

    def plan_outputs(self, stem: str, input_extension: str, *, add_suffix: bool) -> OutputPlan:
        """Plan one output for each kind."""
        image_suffix = NAME_SUFFIXES["image"] if add_suffix else ""
        return {kind: self._plan_output(kind, stem, f"{stem}{image_suffix}.png") for kind in self.kinds}

    def _plan_output(self, kind: str, stem: str, image_path: str) -> PlannedOutput:
        if kind == "image":
            return PlannedOutput(image_path, _get_image_suffix_pattern(image_path))
        extension = "tif" if self.format == "tiff" and kind in LABEL_MAP_KINDS else OUTLINE_EXTENSIONS.get(kind, "png")
        name_pattern = rf"{MASK_SUFFIX}\d+" if kind == "masks" else NAME_SUFFIXES[kind]
        extension_pattern = PNG_OR_TIFF_PATTERN if extension == "png" else extension
        return PlannedOutput(f"{stem}{NAME_SUFFIXES[kind]}.{extension}", rf"{name_pattern}\.{extension_pattern}")

    def get_fingerprint(self) -> object:
        """Return the options, the outputs requested and the classes."""
        classes_json = write_json(self.get_classes())
        return self.options.compute_fingerprint(), self.kinds, self.format, self.measures_objects, classes_json

    def fit_scribbles(self, source: Source) -> None:
        """Use, for all inputs, the classes that the `teach` option's scribbles mark in the image `source`."""
        classes = fit_from_scribbles(load_pages(source, self.options), self.options)
        self.options = self.options.replace_classes(classes)

    def sample_input(self, source: str | bytes) -> TrainingSamples:
        """Return the training samples of one input."""
        return sample_image(load_pages(source, self.options), self.options, portable=not self.has_one_input)

    def fit_shared_palette(self, samples: Iterator[TrainingSamples]) -> Palette:
        """Fit one set of classes to the merged samples."""
        return fit_classes(next(samples) if self.has_one_input else merge_samples(samples), self.options)

    def get_classes(self) -> Palette:
        """Return the classes that all inputs share, or an empty palette if each has its own."""
        empty_palette = Palette((), class_parameters=ClassParameters(self.options.space or DEFAULT_SPACE))
        return self.shared_palette or self.options.classes or empty_palette

    def encode_classes(self, format: str) -> bytes:
        """Encode the shared classes as a palette file, in a `format` that can hold them."""
        classes = self.get_classes()
        if format != "json" and classes.class_parameters and not classes.class_parameters.is_color_only:
            raise OutputError(
                f"the classes have centroids or corrections, which .{format} cannot store; save them as .json"
            )
        return classes.to_bytes(format)

    def load_input(self, source: str | bytes, input_path: str) -> Image:
        """Decode the pages, and apply the mask."""
        return load_pages(source, self.options)

    def process_input(self, image: Image, outputs: OutputPlan, /) -> JobResult[SegmentDetails]:
        """Segment and measure the image. Each output is encoded when the caller requests it."""
        for kind in outputs:  # Before any file is written.
            check_outline_kind(kind, image.frame_count)
            if image.decode_window and kind in FULL_SIZE_KINDS and self._select_format(kind, 1) == "png":
                check_png_size(image, self.max_pixels)
        segmentation = segment_image(image, self.options, self.shared_palette or self.options.classes)
        details = SegmentDetails(segments=segmentation.stats, distance=segmentation.distance)
        if segmentation.estimates:
            details["estimates"] = segmentation.estimates
        if segmentation.has_objects:
            details["object_count"] = segmentation.object_count
            details["filtered_count"] = segmentation.filtered_count
        if self.measures_objects:
            details["objects"] = segmentation.objects
        return JobResult(
            details=details,
            notes=segmentation.notes,
            files=self._encode_outputs(segmentation, outputs, image.frame_count),
            preview_views=_build_views(image, segmentation, outputs),
        )

    def _select_format(self, kind: str, page_count: int) -> str | None:
        """Return the format that the caller chose for an output, or None for the default."""
        uses_format_option = kind == self.explicit_kind or (kind in LABEL_MAP_KINDS and page_count == 1)
        return self.format if uses_format_option else None

    def _encode_outputs(self, segmentation: Segmentation, outputs: OutputPlan, page_count: int) -> Iterator[OutputFile]:
        for kind, output in outputs.items():
            format = self._select_format(kind, page_count)
            if kind == "masks":
                yield from _encode_masks(segmentation, output.path, format)
            else:
                data = segmentation.encode_output(kind, 1, format)
                yield OutputFile(kind, _correct_extension(kind, output.path, data), data)

    def load_input_preview(self, source: str | bytes) -> Source:
        """Return the first page, with measured values stretched to 8 bits. No option applies, as any may be wrong."""
        image = load_image(source, self.max_pixels, measuring=True)
        if image.kind != "measured":
            return image
        frame = next(image.iterate_frames())
        band_count = get_band_values(image, frame).shape[2]
        extractor = FeatureExtractor(VALUES_SPACE, tuple(range(1, band_count + 1)), band_count)
        return unpack_rgba(render_frame(frame, extractor))

    def restore_views(
        self, source: str | bytes, outputs: OutputPlan, output_paths: Sequence[str]
    ) -> Sequence[PreviewView]:
        """Segment the input again, which is deterministic, because its output files may not include these images."""
        return self.process_input(load_pages(source, self.options), outputs).preview_views

    def get_report_fields(self, details: Mapping[str, Any]) -> dict[str, Any]:
        """Return the segments as colors, and the numbers of objects with the estimates behind them."""
        return {
            "colors": details.get("segments") or [],
            "objectCount": details.get("object_count"),
            "filteredCount": details.get("filtered_count"),
            "estimates": details.get("estimates", {}),
        }


def _parse_output_kinds(write: str | Sequence[str]) -> list[str]:
    """Return the distinct kinds in `write`, in their order and without "none"."""
    words = write.split(",") if isinstance(write, str) else write
    kinds = dict.fromkeys(word.strip().lower() for word in words)
    for kind in kinds:
        check_choice("write", kind, (*OUTPUT_KINDS, "none"))
    return [kind for kind in kinds if kind != "none"]


def _encode_masks(segmentation: Segmentation, planned_path: str, format: str | None) -> Iterator[OutputFile]:
    """Yield one file for each label. `planned_path` is that of label 1."""
    for label in range(1, segmentation.count + 1):
        data = segmentation.encode_output("masks", label, format)
        first_path = _correct_extension("masks", planned_path, data)
        next_path = _get_mask_path(first_path, label + 1) if label == segmentation.count else None
        yield OutputFile("masks", _get_mask_path(first_path, label), data, next_path)


def _get_mask_path(first_path: str, label: int) -> str:
    stem, extension = os.path.splitext(first_path)
    return f"{stem.removesuffix('1')}{label}{extension}"


def _get_image_suffix_pattern(planned_path: str) -> str | None:
    """Return the pattern that reserves both `planned_path` and the name that `_correct_extension` may give it."""
    suffix = NAME_SUFFIXES["image"]
    if planned_path.endswith(f"{suffix}.png"):
        return rf"{suffix}\.{PNG_OR_TIFF_PATTERN}"
    return rf"\.png|{suffix}\.tif" if planned_path.endswith(".png") else None


def _correct_extension(kind: str, planned_path: str, data: bytes | memoryview) -> str:
    """Return the path for `data`. A stack or a very large raster is written as TIFF, which planning cannot know."""
    if detect_format(bytes(data[:SIGNATURE_BYTES])) != "tiff" or get_extension(planned_path) != "png":
        return planned_path
    stem = planned_path.removesuffix(".png")
    if kind == "image" and not stem.endswith(NAME_SUFFIXES["image"]):
        stem += NAME_SUFFIXES["image"]  # Without the suffix, the name could be that of the input.
    return f"{stem}.tif"


def _build_views(image: Image, segmentation: Segmentation, outputs: OutputPlan) -> list[PreviewView]:
    """Return the input, the classes and the overlay of each page. A PNG output is shown as the file's content."""
    if image.decode_window and isinstance(segmentation, TiledSegmentation):
        kinds = {"before": "input", "after": "image", "overlay": "overlay"}
        return [{role: PreviewSource(partial(segmentation.render_preview, kind)) for role, kind in kinds.items()}]
    views = [
        {
            "before": PreviewSource(partial(_render_input, image, segmentation, page)),
            "after": PreviewSource(partial(segmentation.to_image, page)),
            "overlay": PreviewSource(partial(segmentation.overlay, page)),
        }
        for page in range(image.frame_count)
    ]
    for role, kind in (("after", "image"), ("overlay", "overlay")):
        if len(views) == 1 and kind in outputs:
            views[0][role] = PreviewSource(partial(segmentation.to_bytes, kind), outputs[kind].path)
    return list(views)


def _render_input(image: Image, segmentation: Segmentation, page: int) -> Source:
    """Return a page of the input for display, with measured values stretched to 8 bits."""
    if image.kind == "display" and image.frame_count == 1:
        return image
    return unpack_rgba(segmentation.render_input(page))
