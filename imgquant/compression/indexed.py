"""Make the palette image that the options ask for."""

import math
from dataclasses import replace

from imgquant.compression.candidates import IndexedCandidate
from imgquant.compression.palette_plan import select_palette
from imgquant.compression.pipeline import Reconstruction, reconstruct_image
from imgquant.compression.plan import QuantizationPlan
from imgquant.compression.quality_tag import format_quality_tag, is_already_reduced
from imgquant.compression.selection import Constraints
from imgquant.palette.fitting import FittedPalette
lazy from imgquant.compression.rate_control import raise_score, search_indexed_target
lazy from imgquant.compression.targets import RateTarget

# The nearest mapping is a candidate too: in a gradient, where a row filter can beat the search's matches, and in a
# small image with few colors, where dithering can lose both bytes and score.
NEAREST_TRIAL_MAX_COLORS = 64
NEAREST_TRIAL_MAX_PIXELS = 300_000
STEP_FREE_PSNR = 45  # Decibels. From here on, the steps of a gradient are about as small as those of 8-bit color.


class Quantizer:
    """Makes the candidates of one plan, and fits each palette size only once."""

    def __init__(self, plan: QuantizationPlan, symbol: str = "image", quality_tag: str = "") -> None:
        self.plan = plan
        self._symbol = symbol
        self._quality_tag = quality_tag
        self._palettes: dict[int, FittedPalette] = {}

    def quantize(self, k: int, lambda_scale: float) -> IndexedCandidate:
        """Return the image in at most `k` colors. A `lambda_scale` of 0 skips the rate-distortion search."""
        plan = self.plan
        if plan.source_indices and k >= plan.palette_plan.statistics.color_count and lambda_scale <= 1:
            reconstruction = Reconstruction(plan.source_indices)
        else:
            reconstruction = reconstruct_image(plan, self._get_palette(k), lambda_scale)
        if self._quality_tag:
            tagged = replace(reconstruction.indexed, metadata=replace(plan.metadata, quality_tag=self._quality_tag))
            reconstruction = reconstruction._replace(indexed=tagged)
        return IndexedCandidate(plan, reconstruction, self._symbol)

    def _get_palette(self, k: int) -> FittedPalette:
        if self.plan.prescribed_colors is not None:
            return FittedPalette(self.plan.prescribed_colors)
        if k not in self._palettes:
            self._palettes[k] = select_palette(self.plan.palette_plan, k)
        return self._palettes[k]


def make_indexed_candidate(plan: QuantizationPlan, constraints: Constraints, symbol: str = "image") -> IndexedCandidate:
    """Quantize the image, with rate control if there is a quality or the first result fails a constraint.

    The result is the nearest to a constraint that is infeasible. `symbol` names the image in a C header.
    """
    if constraints.quality is not None:
        return _reach_quality(plan, constraints.quality, constraints.max_bytes, symbol)
    quantizer = Quantizer(plan, symbol)
    candidate = _quantize_without_target(quantizer, has_size_limit=constraints.max_bytes < math.inf)
    if constraints.find_violation(candidate) is None:
        return candidate
    if constraints.min_quality is not None:
        return raise_score(plan, quantizer.quantize, candidate, constraints.min_quality)
    return search_indexed_target(plan, quantizer.quantize, RateTarget(None, constraints.max_bytes))


def _quantize_without_target(quantizer: Quantizer, *, has_size_limit: bool) -> IndexedCandidate:
    """Return the searched image at the usual lambda, unless the nearest mapping is smaller and looks as good."""
    plan = quantizer.plan
    k = plan.palette_plan.default_color_count
    if not plan.options.effort.searches_by_default:
        return quantizer.quantize(k, 1 if has_size_limit else 0)
    searched = quantizer.quantize(k, 1)
    is_small = k <= NEAREST_TRIAL_MAX_COLORS and plan.reference.pixel_count <= NEAREST_TRIAL_MAX_PIXELS
    is_gradient = plan.palette_plan.statistics.is_gradient
    if not plan.uses_search or not (is_small or is_gradient):
        return searched
    nearest = quantizer.quantize(k, 0)
    if nearest.estimated_size >= searched.estimated_size:
        return searched
    is_step_free = is_gradient and nearest.psnr >= STEP_FREE_PSNR
    return nearest if is_step_free or nearest.score >= searched.score else searched


def _reach_quality(plan: QuantizationPlan, quality: float, max_bytes: float, symbol: str) -> IndexedCandidate:
    if is_already_reduced(plan.reference, quality):
        copy = Quantizer(plan, symbol, plan.reference.metadata.quality_tag).quantize(plan.options.max_colors, 1)
        if math.isinf(copy.psnr) and len(copy.data) <= max_bytes:
            return copy
    quantizer = Quantizer(plan, symbol, format_quality_tag(quality))
    return search_indexed_target(plan, quantizer.quantize, RateTarget(quality))
