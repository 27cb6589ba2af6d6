"""The batch job of `imgquant palette`."""

import os
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypedDict

from imgquant.batch.jobs import Job, JobResult, OutputFile, OutputPlan, PlannedOutput, PreviewSource
from imgquant.color import COLOR_SPACES
from imgquant.core.image import Image
from imgquant.errors import check_choice
from imgquant.features.histogram import Histogram, compute_histogram
from imgquant.io.loader import load_image
from imgquant.palette.builtin import find_builtin_palette
from imgquant.palette.extraction import (
    check_palette_options,
    extract_palette,
    fit_opaque_colors,
    load_foreground,
    sum_nearest_alpha,
)
from imgquant.palette.files import read_palette
from imgquant.palette.formats.palette_json import write_minimal_json
from imgquant.palette.formats.registry import PALETTE_FORMATS, READABLE_FORMATS, get_palette_format
from imgquant.palette.lookup import read_swatch_strip
from imgquant.palette.palette import Palette
from imgquant.storage import get_extension


class PaletteOptions(NamedTuple):
    """The arguments of `palette_files` that determine a palette and its file."""

    k: int | str | None
    space: str
    sort: str | None
    format: str
    seed: int
    max_pixels: int
    ignore_background: bool
    prefix: str
    ramps: bool


class PixelCountDetails(TypedDict):
    """The intermediate details of one input under a shared palette, which `SharedPaletteBatch` turns into shares."""

    counts: list[int]  # The total alpha of the pixels that are nearest to each color of the shared palette.


type PaletteDetails = dict[str, Any]  # The object of the palette JSON format, from `Palette.to_dict`.


class PaletteJob(Job[Image | Palette, Histogram]):
    """Extract a palette from each image, and convert each palette file.

    Raises
    ------
    OptionError
        If one of the `options` is invalid.
    """

    name = "palette"
    extensions = frozenset(PALETTE_FORMATS)
    empty_details = frozendict(colors=None)
    multiple_inputs_hint = "give a directory, or add --shared-palette"
    writes_by_default = False

    def __init__(self, options: PaletteOptions) -> None:
        super().__init__(options.max_pixels)
        check_palette_options(options.k, options.space, options.sort or "share", options.seed)
        self.options = options
        self.format = get_palette_format(f"name.{options.format}")
        check_choice("format", self.format, PALETTE_FORMATS)
        self.output_extension = "tokens.json" if self.format == "tokens" else self.format

    def get_builtin_input(self, name: str) -> bytes | None:
        """Return the built-in palette called `name` as palette JSON, unless a file has that name."""
        palette = None if os.path.exists(name) else find_builtin_palette(name)
        return write_minimal_json(palette) if palette else None

    def plan_outputs(self, stem: str, input_extension: str, *, add_suffix: bool) -> OutputPlan:
        """Plan one palette file."""
        return {"palette": PlannedOutput(f"{stem}.{self.output_extension}")}

    def get_fingerprint(self) -> object:
        """Return the options and the shared palette."""
        return self.options, self.shared_palette

    def sample_input(self, source: str | bytes) -> Histogram:
        """Return the reduced color histogram of one input."""
        foreground = load_foreground(source, self.max_pixels, self.options.ignore_background)
        return compute_histogram(foreground).reduce_for_transfer()

    def fit_shared_palette(self, samples: Iterator[Histogram]) -> Palette:
        """Fit one set of swatches to the merged histograms."""
        options = self.options
        histogram = Histogram.merge_all(samples)
        colors = fit_opaque_colors(histogram, options.k, COLOR_SPACES[options.space], "swatches", options.seed)
        return Palette.from_pixels(colors)

    def load_input(self, source: str | bytes, input_path: str) -> Image | Palette:
        """Parse a palette file or a built-in palette, or else decode an image."""
        input_format = "json" if self.get_builtin_input(input_path) else get_extension(input_path)
        if input_format in READABLE_FORMATS:
            return read_palette(source, input_format)
        return load_image(source, self.max_pixels)

    def process_input(
        self, loaded_input: Image | Palette, outputs: OutputPlan, /
    ) -> JobResult[PaletteDetails] | JobResult[PixelCountDetails]:
        """Return the input's palette or, under a shared palette, an image's pixel count for each shared color."""
        if isinstance(loaded_input, Palette):
            return self._build_result(self._reduce_palette(loaded_input), outputs)._replace(notes=loaded_input.notes)

        image = loaded_input
        foreground = load_foreground(image, self.max_pixels, self.options.ignore_background)
        views = [{"before": PreviewSource(lambda: image)}]
        if self.shared_palette is not None:
            counts = sum_nearest_alpha(foreground, self.shared_palette.pixels, COLOR_SPACES[self.options.space])
            return JobResult(PixelCountDetails(counts=counts.tolist()), foreground.notes, preview_views=views)
        result = self._build_result(self._extract_palette(foreground), outputs)
        return result._replace(notes=foreground.notes, preview_views=views)

    def _reduce_palette(self, palette: Palette) -> Palette:
        """Reduce a parsed palette to `k` colors, by treating it as an image of one row."""
        options = self.options
        if options.k is None:
            return palette
        return extract_palette(
            palette[None],
            options.k,
            space=options.space,
            seed=options.seed,
            ignore_background=options.ignore_background,
        )

    def _extract_palette(self, foreground: Image) -> Palette:
        """Read the colors of a swatch strip in their order, or else fit colors to the image."""
        options = self.options
        if options.k is None and not options.ignore_background:
            swatches = read_swatch_strip(foreground)
            if swatches:
                return swatches
        return extract_palette(foreground, options.k, space=options.space, seed=options.seed)

    def _build_result(self, palette: Palette, outputs: OutputPlan) -> JobResult[PaletteDetails]:
        if self.options.sort:
            palette = palette.sorted(self.options.sort)
        # Encoding is deferred, so that a result keeps its details if the format cannot hold the palette.
        files = (
            OutputFile(key, output.path, self.encode_palette(palette, output.path)) for key, output in outputs.items()
        )
        return JobResult(palette.to_dict(ramps=self.options.ramps), notes=(), files=files)

    def encode_palette(self, palette: Palette, path: str | None) -> bytes:
        """Encode `palette` in the format of the extension of `path`, or else in that of the `format` option."""
        format_name = get_palette_format(path or "") or self.format
        return palette.to_bytes(format_name, self.options.prefix, ramps=self.options.ramps)

    def get_report_fields(self, details: Mapping[str, Any]) -> dict[str, Any]:
        """Return the colors, with the input's own shares if the palette is shared."""
        colors = details.get("colors") or []
        if "input_shares" in details:
            colors = [color | {"share": share} for color, share in zip(colors, details["input_shares"], strict=True)]
        return {"colors": colors}
