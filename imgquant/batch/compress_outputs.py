"""The names of the files that `compress` writes into a directory."""

import re
from collections.abc import Sequence

from imgquant.batch.jobs import OutputPlan, PlannedOutput
from imgquant.codecs.registry import CODECS, get_path_format
from imgquant.compression.options import AUTO_FORMAT, AUTO_FORMATS, CompressOptions
from imgquant.core.image import MAX_COLORS
from imgquant.palette.builtin import BUILTIN_PALETTES

IMAGE_OUTPUT_KEY = "image"  # The key of an input's only output. Variants are keyed by their format.
WIDTH_SUFFIX_PATTERN = r"-\d+w"


def plan_variants(stem: str, input_extension: str, formats: Sequence[str], widths: Sequence[int]) -> OutputPlan:
    """Plan one output for each format that may be written, which reserves the names of all widths.

    An output keeps the spelling of `input_extension` unless the format changes.
    """
    input_format = get_path_format("name" + input_extension)
    outputs = {}
    for format in AUTO_FORMATS if AUTO_FORMAT in formats else formats:
        extension = input_extension if format == input_format else f".{CODECS[format].extensions[0]}"
        if widths:  # The input's own width may replace any of them, and is unknown until it is decoded.
            suffix_pattern = f"{WIDTH_SUFFIX_PATTERN}(?i:{re.escape(extension)})"
            outputs[format] = PlannedOutput(f"{stem}-{widths[0]}w{extension}", suffix_pattern, is_variant=True)
        else:
            outputs[format] = PlannedOutput(stem + extension, is_variant=True)
    return outputs


def get_output_path(output: PlannedOutput, width: int | None) -> str:
    """Return the path of the file that has `width`, among those that a planned output stands for."""
    if output.suffix_pattern is None:
        return output.path
    return re.sub(rf"{WIDTH_SUFFIX_PATTERN}(?=\.\w+$)", f"-{width}w", output.path)


def get_name_suffix(options: CompressOptions, formats: Sequence[str], requires_palette: bool) -> str:
    """Return the suffix that names the main option in the default directory, such as "-k8", "-pico8" or "-q70"."""
    palette = options.palette
    if options.k is None:
        if palette and palette.name in BUILTIN_PALETTES:
            return f"-{palette.name}"
        if options.quality is not None:
            return f"-q{options.quality:g}"
        if options.max_size is not None:
            return f"-max{options.max_size}"
    if not requires_palette and (options.lossless or not all(map(_is_indexed_by_default, formats))):
        return ""
    palette_size = len(palette) if palette else MAX_COLORS
    return f"-k{options.k or palette_size}"


def _is_indexed_by_default(format: str) -> bool:
    return format != AUTO_FORMAT and CODECS[format].writes_indexed and not CODECS[format].writes_lossy
