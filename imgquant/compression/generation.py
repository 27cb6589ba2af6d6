"""Generate the candidates for one output: palette images, lossy and lossless codings, and the input itself."""

import math
from collections.abc import Iterator

import numpy as np

from imgquant.codecs.registry import CODECS
from imgquant.compression.candidates import (
    Candidate,
    IndexedCandidate,
    LosslessCandidate,
    OriginalCandidate,
    StoredCandidate,
)
from imgquant.compression.indexed import Quantizer, make_indexed_candidate
from imgquant.compression.plan import QuantizationPlan, plan_quantization
from imgquant.compression.quality_tag import is_already_reduced
from imgquant.compression.request import CompressRequest, can_hold
from imgquant.errors import TargetError
lazy from imgquant.compression.competition import run_competition

MEASUREMENT_NOTE = "16-bit grey may hold measurements or labels, so it is reduced only under -k"


def find_mandatory_candidate(request: CompressRequest) -> Candidate | None:
    """Return the only allowed result for an input that must not be reduced; raise TargetError if it is too large."""
    candidate = _find_unreduced_candidate(request)
    max_size = request.options.max_size
    if candidate is not None and max_size is not None and len(candidate.data) > max_size:
        raise TargetError(f"max_size={max_size} is below its size, {len(candidate.data)} bytes: {candidate.notes[0]}")
    return candidate


def _find_unreduced_candidate(request: CompressRequest) -> Candidate | None:
    source = request.source
    if request.in_place and source.extra_content:
        return _keep_input(request, f"not reduced in place, because it holds {source.extra_content}; use -o")
    if request.requires_palette or (request.options.lossless and request.reference is source):
        return None
    if source.kind == "measured":
        return _preserve_measurements(request)
    if request.in_place and source.kind == "deep" and not request.options.has_target:
        return _keep_input(
            request, "it has over 8 bits, so it is reduced in place only under -k, --quality or --max-size"
        )
    return None


def _keep_input(request: CompressRequest, note: str = "", *, recompress: bool = False) -> OriginalCandidate:
    return OriginalCandidate(
        request.source, request.options, in_place=request.in_place, recompress=recompress, note=note
    )


def _preserve_measurements(request: CompressRequest) -> Candidate:
    source = request.source
    if request.can_keep_input:
        return _keep_input(request, MEASUREMENT_NOTE)
    values = next(source.iterate_frames()).values
    fits_png = values.dtype == np.uint16 and values.shape[2] == 1
    if "png" not in request.formats or request.reference is not source or not fits_png:
        raise TargetError("its values have more than 8 bits and may be measurements; use `segment`, or add -k 256")
    return StoredCandidate(source, "png", request.options, MEASUREMENT_NOTE)


def generate_candidates(request: CompressRequest) -> Iterator[Candidate]:
    """Yield the possible results. The input itself comes last, so that it wins a tie."""
    reason = _find_reason_to_keep(request)
    if reason:
        original = _keep_input(request, f"its pixels are unchanged; {reason}")
        if request.constraints.find_violation(original) is None:
            return iter([original])
    if request.options.lossless:
        return _generate_exact_candidates(request)
    if request.is_palette_only:
        return _generate_palette_candidates(request)
    return _generate_competing_candidates(request)


def _find_reason_to_keep(request: CompressRequest) -> str | None:
    """Tell why the input is not encoded again, provided that it satisfies the constraints."""
    source = request.source
    if not request.can_keep_input or request.requires_palette or request.options.lossless:
        return None
    quality = request.target_quality
    if source.metadata.quality_tag and (quality is None or is_already_reduced(source, quality)):
        return "it was already reduced to a quality, and another pass would add to the loss"
    if not source.is_lossy or request.is_palette_only or len(request.formats) > 1:
        return None
    if not can_hold(CODECS[request.format], source):
        return f"its frames or its transparency cannot be written as {request.format.upper()}; use --format webp"
    has_other_codings = CODECS[request.format].writes_indexed and request.options.max_size is None
    if request.options.quality is None and not has_other_codings:
        return "the input is lossy; give --quality to encode it again, or -k for a palette image"
    return None


def _generate_competing_candidates(request: CompressRequest) -> Iterator[Candidate]:
    """Yield the best of all codings of the allowed formats, and the input."""
    original = _keep_input(request) if request.can_keep_input else None
    best = run_competition(request, original.ranking_size if original else math.inf)
    if best:
        yield from _convert_to_allowed_formats(request, best)
    if original:
        yield original


def _convert_to_allowed_formats(request: CompressRequest, candidate: Candidate) -> Iterator[Candidate]:
    """Yield the candidate and, for a palette image, the same indices in every other format that holds them."""
    yield candidate
    if isinstance(candidate, IndexedCandidate):
        for codec in request.codecs:
            if codec.writes_indexed and codec.name != candidate.format:
                yield candidate.convert_format(codec.name)


def _plan_palette_image(request: CompressRequest) -> QuantizationPlan:
    format = next(codec.name for codec in request.codecs if codec.writes_indexed)
    return plan_quantization(request.reference, request.options, format, request.shared_palette)


def _generate_palette_candidates(request: CompressRequest) -> Iterator[Candidate]:
    """Yield the palette image, and what takes its place if it is no smaller than the input or misses a score."""
    options = request.options
    plan = _plan_palette_image(request)
    is_input_valid = request.can_keep_input and not plan.must_change_colors
    is_input_feasible = is_input_valid and (request.source.file_size or 0) <= options.max_bytes
    # Where the input is within the size limit, no quality need be given up to meet it.
    constraints = request.constraints._replace(max_bytes=math.inf) if is_input_feasible else request.constraints
    candidate = make_indexed_candidate(plan, constraints, request.symbol)
    yield from _convert_to_allowed_formats(request, candidate)

    if constraints.find_violation(candidate) is None:
        if is_input_feasible:
            yield _keep_input(request)
    elif is_input_valid or _prefers_quality_to_colors(request, plan):
        yield _keep_input(request, recompress=options.has_target)
    elif constraints.min_quality is not None and plan.codec.encode_lossless:
        yield LosslessCandidate(request.reference, plan.codec.name, options)


def _prefers_quality_to_colors(request: CompressRequest, plan: QuantizationPlan) -> bool:
    """Tell whether an input with more than k colors is kept when k colors miss the quality."""
    asks_for_quality = request.options.quality is not None or request.options.lossless
    return request.can_keep_input and asks_for_quality and not plan.lacks_required_entries


def _generate_exact_candidates(request: CompressRequest) -> Iterator[Candidate]:
    """Yield the codings that may store every value as it is; the selection checks that they do."""
    source = request.source
    can_keep_input = request.can_keep_input
    if can_keep_input and source.is_lossy and not request.requires_palette:  # No lossless coding is as small.
        yield _keep_input(request)
        return
    if not any(codec.writes_indexed for codec in request.codecs):
        raise TargetError(f"lossless=True, but {request.format.upper()} is written only with loss; use PNG or WebP")

    if request.reference.kind == "display" or not any(codec.encode_lossless for codec in request.codecs):
        plan = _plan_palette_image(request)
        palette_image = Quantizer(plan, request.symbol).quantize(request.options.max_colors, 0)
        yield from _convert_to_allowed_formats(request, palette_image)
        can_keep_input = can_keep_input and not plan.lacks_required_entries
    if not request.requires_palette:
        yield from _generate_direct_color_candidates(request)
    if can_keep_input:
        yield _keep_input(request, recompress=True)


def _generate_direct_color_candidates(request: CompressRequest) -> Iterator[Candidate]:
    reference = request.reference
    codecs = [codec for codec in request.codecs if codec.encode_lossless]
    if reference.kind != "display" and len(codecs) > 1:
        codecs = [codec for codec in codecs if codec.max_sample_bits > 8]
    for codec in codecs:
        if reference.load_stored_samples is None:
            yield LosslessCandidate(reference, codec.name, request.options)
        else:
            yield StoredCandidate(reference, codec.name, request.options)
