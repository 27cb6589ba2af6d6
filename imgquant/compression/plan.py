"""The part of quantization that does not depend on k or lambda, so that rate control can try many of each."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from imgquant.arrays import Array
from imgquant.codecs.animation import find_transparent_index
from imgquant.codecs.encode import check_dimensions
from imgquant.codecs.registry import CODECS, Codec
from imgquant.compression.options import CompressOptions
from imgquant.compression.palette_plan import PalettePlan, plan_palette
from imgquant.compression.preprocessing import restrict_alpha, restrict_gamut
from imgquant.core.image import MAX_COLORS, Image, Metadata
from imgquant.core.indexed_image import IndexedImage
from imgquant.features.histogram import compute_histogram
from imgquant.io import convert_to_srgb
from imgquant.palette.fit_problem import NO_COLORS
from imgquant.palette.palette import Palette
lazy from imgquant.codecs.png.chunks import read_bit_depth

NINE_PATCH_COLORS = frozenset((0xFF000000, 0xFF0000FF))  # Opaque black and red.


class QuantizationPlan(NamedTuple):
    """One image, analyzed for one output format."""

    reference: Image  # What scores are measured against.
    image: Image  # The same, with only the colors and alpha values that the output can hold.
    options: CompressOptions
    codec: Codec
    palette_plan: PalettePlan
    prescribed_colors: Array | None  # A shared or whole fixed palette, to be written with no entry changed.
    metadata: Metadata  # For the output.
    source_indices: IndexedImage | None = None  # An indexed input, if its own indices satisfy the options.

    @property
    def uses_search(self) -> bool:
        """Whether the indices are chosen by the rate-distortion search."""
        return self.options.dither == "auto" and self.options.palette is None and self.codec.index_coder is not None

    @property
    def is_photo(self) -> bool:
        """Whether the image is a still whose texture masks an error of a level or two."""
        statistics = self.palette_plan.statistics
        return self.image.frame_count == 1 and not statistics.is_graphic and not statistics.is_gradient

    @property
    def must_change_colors(self) -> bool:
        """Whether the input fails the options, because they ask for colors or indices that it does not have."""
        if self.source_indices:
            return False
        k = self.options.k
        return self.lacks_required_entries or (k is not None and self.palette_plan.statistics.color_count > k)

    @property
    def lacks_required_entries(self) -> bool:
        """Whether the input fails a fixed palette, a pin or a transparent index."""
        if self.source_indices:
            return False
        options = self.options
        if self.prescribed_colors is not None or options.has_meaningful_indices:
            return True
        return bool(options.pin) and not set(options.pin) <= set(self.palette_plan.histogram.colors[:MAX_COLORS])


def plan_quantization(
    reference: Image, options: CompressOptions, format: str, shared_palette: Palette | None = None
) -> QuantizationPlan:
    """Count and classify the colors of `reference`, which `transform_image` returned.

    Raises
    ------
    OutputError
        If `format` cannot hold an image of this size.
    """
    check_dimensions(reference.width, reference.height, format)
    image = restrict_gamut(reference, options, format) if shared_palette is None else convert_to_srgb(reference)
    image = restrict_alpha(image, options, format)
    palette_plan = plan_palette(
        compute_histogram(image, options.effort),
        options,
        is_animated=image.frame_count > 1,
        marker_colors=find_nine_patch_colors(image),
    )
    prescribed_colors = None
    if shared_palette is not None:
        prescribed_colors = shared_palette.pixels
    elif palette_plan.uses_whole_fixed_palette:
        prescribed_colors = palette_plan.fixed_colors

    metadata = replace(select_orientation(image, format), quality_tag="")
    plan = QuantizationPlan(reference, image, options, CODECS[format], palette_plan, prescribed_colors, metadata)
    return plan._replace(source_indices=_load_source_indices(plan))


def select_orientation(image: Image, format: str) -> Metadata:
    """Return the image's metadata for an output in `format`.

    An orientation that browsers ignore stays a tag only in the same format, where the same viewers will read it.
    """
    return image.metadata if format == image.format else replace(image.metadata, unapplied_orientation=None)


def find_nine_patch_colors(image: Image) -> Array:
    """Return the colors of the markers in the transparent border of an Android nine-patch, which must stay exact."""
    if image.frame_count > 1 or min(image.width, image.height) < 3:
        return NO_COLORS
    pixels = image.get_first_pixels()
    if pixels[0, 0]:
        return NO_COLORS
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    border_colors = set(border.tolist()) - {0}
    return np.array(sorted(border_colors), np.uint32) if border_colors <= NINE_PATCH_COLORS else NO_COLORS


def _load_source_indices(plan: QuantizationPlan) -> IndexedImage | None:
    """Return an indexed input with every pixel at its own index, if that satisfies the options."""
    load_indexed = plan.reference.load_indexed
    has_too_many_colors = plan.palette_plan.statistics.color_count > plan.options.max_colors
    if load_indexed is None or plan.options.renumber or has_too_many_colors:
        return None
    source = load_indexed()
    if source is None:
        return None
    indices, source_colors = source
    colors = source_colors if plan.prescribed_colors is None else plan.prescribed_colors
    common_count = min(len(colors), len(source_colors))
    if (colors[:common_count] != source_colors[:common_count]).any() or indices.max() >= common_count:
        return None
    if not _satisfies_color_options(plan, colors):
        return None
    durations = tuple(frame.duration for frame in plan.image.iterate_frames())
    indexed = IndexedImage(
        indices,
        colors,
        durations,
        plan.metadata,
        has_fixed_palette=True,
        allows_byte_indices=_allows_byte_indices(plan),
    )
    frame_pairs = zip(plan.image.iterate_frames(), indexed.to_image().iterate_frames(), strict=True)
    return indexed if all((expected.pixels == actual.pixels).all() for expected, actual in frame_pairs) else None


def _allows_byte_indices(plan: QuantizationPlan) -> bool:
    """Tell whether the input's indices may stay at 8 bits, so that a second run chooses the layout of the first."""
    if plan.prescribed_colors is not None or plan.options.has_meaningful_indices:
        return False
    return plan.reference.format == "png" and read_bit_depth(plan.reference.data) == 8


def _satisfies_color_options(plan: QuantizationPlan, colors: Array) -> bool:
    """Tell whether the input's color table agrees with `transparent_index`, `pin` and a subset of `palette`."""
    options = plan.options
    if options.transparent_index is not None and find_transparent_index(colors) != options.transparent_index:
        return False
    if not set(options.pin) <= set(colors.tolist()):
        return False
    if options.palette is None or plan.prescribed_colors is not None:
        return True
    return bool(np.isin(plan.palette_plan.histogram.colors, options.palette.pixels).all())
