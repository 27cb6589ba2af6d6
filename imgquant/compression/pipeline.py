"""Reconstruct an image from a palette: map its pixels to entries, dither, and search for cheaper indices."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from imgquant.arrays import Array
from imgquant.compression.palette_plan import remove_unused_entries
from imgquant.compression.plan import QuantizationPlan
from imgquant.core.image import MAX_COLORS
from imgquant.core.indexed_image import IndexedImage
from imgquant.palette.fitting import FittedPalette
from imgquant.palette.matcher import PaletteMatcher
from imgquant.reconstruction.animation import map_frames_to_indices
from imgquant.reconstruction.rdo.distortion import DistortionModel
from imgquant.reconstruction.rdo.parameters import compute_distortion_parameters
from imgquant.reconstruction.rdo.refinement import refine_palette
from imgquant.reconstruction.rdo.search import optimize_indices
lazy from imgquant.codecs.gif import EncodedFrames
lazy from imgquant.io.transforms import is_pixel_art
lazy from imgquant.palette.builtin import FORBIDDEN_INDICES
lazy from imgquant.reconstruction.dithering import dither_pixels
lazy from imgquant.reconstruction.gamut_mapping import build_gamut_mapping


class Reconstruction(NamedTuple):
    """An image as indices into a palette."""

    indexed: IndexedImage
    encoded_frames: EncodedFrames | None = None  # The LZW search's own coding, which a new dictionary might not match.


def reconstruct_image(plan: QuantizationPlan, palette: FittedPalette, lambda_scale: float = 1.0) -> Reconstruction:
    """Give each pixel an entry of `palette`.

    Parameters
    ----------
    plan : QuantizationPlan
        The image and the options.
    palette : FittedPalette
        The colors in their order. The search may move those that are not exact.
    lambda_scale : float
        Multiplies lambda, the squared error that one bit is worth. At 0 the search is skipped.
    """
    problem = plan.palette_plan.problem
    matcher = PaletteMatcher(palette.colors, plan.palette_plan.space)
    solid_colors = np.append(problem.solid_colors, palette.accent_colors)
    exact_colors = np.append(problem.required_colors, solid_colors)
    dither = _select_dither(plan, palette.colors, lambda_scale)

    if dither == "auto" and lambda_scale:
        return _search_indices(plan, matcher, exact_colors, lambda_scale)
    if dither == "auto":
        map_pixels = _make_nearest_mapping(plan, matcher, exact_colors, is_searched=False)
    elif dither == "none":
        map_pixels = matcher.map_pixels
    else:
        map_pixels = _make_dither_mapping(plan, matcher, dither, solid_colors)
    return Reconstruction(_compact_palette(plan, _map_image(plan, matcher.colors, map_pixels)))


def _select_dither(plan: QuantizationPlan, colors: Array, lambda_scale: float) -> str:
    """Resolve the `dither` option for this palette; "auto" remains only where the search applies."""
    palette_plan = plan.palette_plan
    if palette_plan.problem.samples is None:
        return "none"
    is_exact = palette_plan.statistics.color_count <= len(colors) and set(palette_plan.histogram.colors) <= set(colors)
    # Above a lambda_scale of 1, rate control asks for a smaller file than the exact one.
    if is_exact and (lambda_scale <= 1 or not plan.uses_search):
        return "none"
    if plan.options.dither != "auto":
        return plan.options.dither
    if _is_pixel_art(plan):
        return "none"
    # A fixed palette's steps may be wide, and only linear light mixes those right.
    return "auto" if plan.uses_search else "floyd-steinberg"


def _is_pixel_art(plan: QuantizationPlan) -> bool:
    """Tell whether dithering would make hard edges ragged, and equal tiles unequal."""
    statistics = plan.palette_plan.statistics
    if statistics.color_count > MAX_COLORS or statistics.color_count < 2:
        return False
    return (plan.uses_search and statistics.is_pixel_art) or is_pixel_art(plan.image.get_first_pixels())


type PixelMapping = Callable[[Array, Array], None]  # Fills (h, w) indices from (h, w) packed pixels.


def _make_nearest_mapping(
    plan: QuantizationPlan, matcher: PaletteMatcher, exact_colors: Array, *, is_searched: bool
) -> PixelMapping:
    if not plan.is_photo:
        return matcher.map_pixels
    return lambda pixels, indices: matcher.map_pixels_approximately(pixels, indices, exact_colors, is_searched)


def _make_dither_mapping(
    plan: QuantizationPlan, matcher: PaletteMatcher, dither: str, solid_colors: Array
) -> PixelMapping:
    gamut = None
    if plan.options.palette is not None:
        gamut = build_gamut_mapping(matcher, plan.palette_plan.histogram, solid_colors)
    strength = plan.options.dither_strength
    return lambda pixels, indices: dither_pixels(pixels, matcher, dither, strength, indices, gamut)


def _map_image(plan: QuantizationPlan, colors: Array, map_pixels: PixelMapping) -> IndexedImage:
    options = plan.options
    indices, durations = map_frames_to_indices(plan.image, map_pixels)
    is_prescribed = plan.prescribed_colors is not None
    if is_prescribed and options.palette is not None and options.palette.name in FORBIDDEN_INDICES:
        forbidden_index, replacement_index = FORBIDDEN_INDICES[options.palette.name]
        np.copyto(indices, replacement_index, where=indices == forbidden_index)
    could_lose_pin = bool(options.pin) and options.effort.encoder.runs_oxipng  # oxipng drops unused entries.
    has_fixed_palette = is_prescribed or options.has_meaningful_indices or could_lose_pin
    return IndexedImage(indices, colors, durations, plan.metadata, has_fixed_palette)


def _compact_palette(plan: QuantizationPlan, indexed: IndexedImage) -> IndexedImage:
    if plan.prescribed_colors is not None:
        return indexed
    return replace(indexed, colors=remove_unused_entries(plan.palette_plan, indexed.colors, indexed.indices))


def _search_indices(
    plan: QuantizationPlan, matcher: PaletteMatcher, exact_colors: Array, lambda_scale: float
) -> Reconstruction:
    """Start from the nearest entries, and minimize distortion plus lambda times bits."""
    options = plan.options
    # A pinned or shared entry may be translucent. The GIF encoder changes it, which would void the search's coding.
    has_translucent_entry = matcher.colors[matcher.is_translucent].any()
    uses_lzw = plan.codec.index_coder == "lzw" and not has_translucent_entry
    parameters = compute_distortion_parameters(
        plan.palette_plan.histogram,
        plan.palette_plan.statistics,
        matcher,
        lambda_scale=lambda_scale,
        dither_strength=options.dither_strength,
        uses_lzw=uses_lzw,
        effort=options.effort.search,
    )
    model = DistortionModel(matcher, exact_colors, parameters)
    is_still = plan.image.frame_count == 1
    if is_still and plan.prescribed_colors is None:
        model = refine_palette(plan.image.get_first_pixels(), model, options.effort)

    map_pixels = _make_nearest_mapping(plan, model.matcher, exact_colors, is_searched=True)
    indexed = _map_image(plan, model.matcher.colors, map_pixels)
    indexed = replace(indexed, is_dithered_photo=plan.is_photo and not uses_lzw)
    encoded_frames = optimize_indices(
        plan.image, indexed, model, options.effort, plan.codec.name if uses_lzw else "png"
    )
    if encoded_frames and is_still:  # The coded frame holds these very indices.
        return Reconstruction(indexed, encoded_frames)
    return Reconstruction(_compact_palette(plan, indexed), encoded_frames)
