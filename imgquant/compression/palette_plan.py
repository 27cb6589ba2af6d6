"""Select the palette that the options ask for, and put its entries in order."""

from typing import NamedTuple

import numpy as np

from imgquant.arrays import Array
from imgquant.color import (
    COLOR_SPACES,
    DITHER_OKLAB,
    LUMINANCE_WEIGHTS,
    MIN_VISIBLE,
    OPAQUE,
    SRGB_TO_LINEAR,
    ColorSpace,
    unpack_rgba,
)
from imgquant.compression.options import CompressOptions
from imgquant.core.image import MAX_COLORS
from imgquant.core.indexed_image import count_indices, remap_indices
from imgquant.errors import OptionError, TargetError
from imgquant.features.content_statistics import ContentStatistics, compute_content_statistics
from imgquant.features.histogram import Histogram
from imgquant.palette.fit_problem import (
    NO_COLORS,
    FitProblem,
    SampleWeighting,
    build_fit_problem,
    remove_duplicate_colors,
)
from imgquant.palette.fitting import FittedPalette, fit_palette
from imgquant.reconstruction.rdo.parameters import build_search_space
lazy from imgquant.palette.subset import select_palette_subset

PIXELS_PER_ENTRY = 17  # An entry costs four bytes, which it recovers only if it serves this many non-flat pixels.
MIN_DEFAULT_COLORS = 64


class PalettePlan(NamedTuple):
    """Everything about an image's palette that does not depend on its size."""

    options: CompressOptions
    histogram: Histogram
    space: ColorSpace  # For fitting, and for mapping pixels to entries.
    problem: FitProblem
    fixed_colors: Array | None  # The user's palette, packed, with the transparent entry that it needs.
    is_animated: bool

    @property
    def statistics(self) -> ContentStatistics:
        """The kind of content."""
        return self.problem.statistics

    @property
    def uses_whole_fixed_palette(self) -> bool:
        """Whether there is a fixed palette, and `k` does not ask for a subset of it."""
        return self.fixed_colors is not None and len(self.fixed_colors) <= self.options.max_colors

    @property
    def default_color_count(self) -> int:
        """The palette size without a quality or size target. A small image gets fewer than 256 entries."""
        is_free = self.options.dither == "auto" and not self.options.requires_palette and not self.is_animated
        if not is_free or self.statistics.color_count <= MAX_COLORS:
            return self.options.max_colors
        return int(min(max(self.statistics.non_flat_pixel_count / PIXELS_PER_ENTRY, MIN_DEFAULT_COLORS), MAX_COLORS))


def plan_palette(
    histogram: Histogram, options: CompressOptions, *, is_animated: bool = False, marker_colors: Array = NO_COLORS
) -> PalettePlan:
    """Prepare the selection of palettes. `marker_colors` are packed colors that the image needs to keep exact."""
    statistics = compute_content_statistics(histogram)
    space = _select_space(options, statistics)
    problem = build_fit_problem(
        histogram,
        space,
        _select_weighting(options, is_animated),
        pinned_colors=_collect_pinned_colors(options, marker_colors),
        seed=options.seed,
        statistics=statistics,
    )
    fixed_colors = None
    if options.palette is not None:
        fixed_colors = _add_transparent_entry(options.palette.pixels, histogram, options)
    return PalettePlan(options, histogram, space, problem, fixed_colors, is_animated)


def _select_space(options: CompressOptions, statistics: ContentStatistics) -> ColorSpace:
    if options.dither == "auto" and options.palette is None:
        return build_search_space(options.space, statistics)
    if options.space == "oklab" and options.dither != "none":
        return DITHER_OKLAB
    return COLOR_SPACES[options.space]


def _select_weighting(options: CompressOptions, is_animated: bool) -> SampleWeighting:
    if options.dither != "auto":
        return "least_squares" if (options.space, options.dither) == ("rgb", "none") else "nearest"
    return "animation" if is_animated else "dithered"


def _collect_pinned_colors(options: CompressOptions, marker_colors: Array) -> Array:
    free_count = max(options.max_colors - len(options.pin) - 2, 0)  # Leaves a transparent and a visible entry.
    colors = [*options.pin, *marker_colors[:free_count].tolist()]
    if options.transparent_index is not None:
        colors.append(0)
    return np.array(colors, np.uint32)


def _add_transparent_entry(colors: Array, histogram: Histogram, options: CompressOptions) -> Array:
    """Give a fixed palette the transparent entry that it needs, without moving any other index."""
    index = options.transparent_index
    if index is None:
        if histogram.has_transparent and colors.min() >= MIN_VISIBLE:
            colors = np.append(colors, np.uint32(0))
    elif index < len(colors):
        colors = _replace_with_transparent(colors, index, histogram)
    elif index == len(colors):
        colors = np.append(colors, np.uint32(0))
    else:
        raise OptionError(
            f"transparent_index={index} is beyond the palette's {len(colors)} colours; choose a lower one"
        )
    if len(colors) > MAX_COLORS and options.k is None:
        raise TargetError("the palette has no room for a transparent entry; drop a colour, or add -k 256")
    return colors


def _replace_with_transparent(colors: Array, index: int, histogram: Histogram) -> Array:
    """Clear one entry's alpha, and append its color if the image has it and no other entry does."""
    displaced_color = colors[index]
    colors = colors.copy()
    colors[index] &= 0xFFFFFF
    if displaced_color >= MIN_VISIBLE and displaced_color in histogram.colors and displaced_color not in colors:
        return np.append(colors, displaced_color)
    return colors


def select_palette(plan: PalettePlan, k: int) -> FittedPalette:
    """Return at most `k` colors in their final order: fitted, the fixed palette, or the best subset of it."""
    options = plan.options
    if plan.fixed_colors is None:
        is_dithered_in_linear_light = options.dither not in ("auto", "none")
        k = _reserve_skip_index(plan, k)
        fitted = fit_palette(plan.problem, k, options.effort, spans_lightness=is_dithered_in_linear_light)
        colors = sort_by_luminance(fitted.colors)
    elif plan.uses_whole_fixed_palette:
        return FittedPalette(plan.fixed_colors)
    else:
        fitted = fit_palette(plan.problem, k, options.effort)
        available_colors = remove_duplicate_colors(np.where(plan.fixed_colors >= MIN_VISIBLE, plan.fixed_colors, 0))
        colors = select_palette_subset(plan.problem, fitted.colors, available_colors, k)
    return fitted._replace(colors=_move_transparent_entry(colors, options.transparent_index))


def _reserve_skip_index(plan: PalettePlan, k: int) -> int:
    """Leave an opaque animation one index to mark unchanged pixels, unless that costs it an exact palette."""
    if k < MAX_COLORS or not plan.is_animated or plan.histogram.has_transparent:
        return k
    if plan.problem.min_color_count >= k or plan.problem.find_exact_palette(k) is not None:
        return k
    return k - 1


def remove_unused_entries(plan: PalettePlan, colors: Array, indices: Array) -> Array:
    """Return the palette without unused and duplicate entries, and remap `indices` to it in place."""
    is_used = count_indices(indices)[: len(colors)] > 0
    is_required = (colors[:, None] == plan.problem.required_colors).any(axis=1)
    remaining_colors = remove_duplicate_colors(colors[is_used | is_required])
    if plan.fixed_colors is None:
        remaining_colors = sort_by_luminance(remaining_colors)
    remaining_colors = _move_transparent_entry(remaining_colors, plan.options.transparent_index)
    remap_indices(indices, (colors[:, None] == remaining_colors).argmax(axis=1))
    return remaining_colors


def _move_transparent_entry(colors: Array, index: int | None) -> Array:
    """Put the transparent entry at `index`, if one is given. Copies of the last color fill any gap before it."""
    if index is None:
        return colors
    visible_colors = colors[colors > 0] if colors.any() else np.array([OPAQUE], np.uint32)[:index]
    padding = max(index - len(visible_colors), 0)
    return np.insert(np.pad(visible_colors, (0, padding), "edge"), index, 0)


def sort_by_luminance(colors: Array) -> Array:
    """Sort packed colors by alpha and then luminance, so that the same pixels always give the same file."""
    rgba = unpack_rgba(colors)
    luminances = (SRGB_TO_LINEAR[rgba[:, :3]] * LUMINANCE_WEIGHTS).sum(axis=1)
    return colors[np.lexsort((colors, luminances, rgba[:, 3]))]
