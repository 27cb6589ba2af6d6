"""The ways to store an image that compete for one output, and how each is driven to a target."""

from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

from imgquant.codecs.encode import check_dimensions
from imgquant.compression.candidates import Candidate, LosslessCandidate, LossyCandidate
from imgquant.compression.indexed import Quantizer
from imgquant.compression.lossy import guess_encoder_quality, search_lossy_target
from imgquant.compression.plan import plan_quantization
from imgquant.compression.quality_tag import format_quality_tag
from imgquant.compression.rate_control import search_indexed_target
from imgquant.compression.request import CompressRequest
from imgquant.compression.targets import RateTarget


class Coding(NamedTuple):
    """One format with one method of coding its pixels."""

    format: str
    kind: Literal["indexed", "lossy", "lossless"]
    chroma_subsampling: str = ""  # Of a lossy coding.
    start_quality: int | None = None  # The encoder quality that a sample predicts for the target.


def list_codings(request: CompressRequest) -> list[Coding]:
    """Return the codings that can hold the image, with those that usually win first."""
    codecs = request.codecs
    # The formats with a palette share the deflate search, whose result is then written in each.
    codings = [Coding(codec.name, "indexed") for codec in codecs if codec.writes_indexed][:1]
    for codec in codecs:
        codings += [Coding(codec.name, "lossy", subsampling) for subsampling in codec.chroma_subsamplings]
    codings += [Coding(codec.name, "lossless") for codec in codecs if codec.encode_lossless][:1]
    return codings


def encode_to_target(
    request: CompressRequest, coding: Coding, target: RateTarget, max_cost: float, *, is_sample: bool = False
) -> Candidate | None:
    """Return the coding's best candidate for `target`, or its nearest if the target is infeasible.

    A lossy coding gives None, and a palette its first trial, if that shows that it cannot get below `max_cost`.
    """
    quality_tag = format_quality_tag(request.target_quality)
    reference = request.reference
    tagged = replace(reference, metadata=replace(reference.metadata, quality_tag=quality_tag))
    if coding.kind == "lossless":  # Without the tag, a second run in place would take the result for an original.
        return LosslessCandidate(tagged if request.in_place else reference, coding.format, request.options)
    if coding.kind == "indexed":
        plan = plan_quantization(reference, request.options, coding.format)
        quantize = Quantizer(plan, quality_tag=quality_tag).quantize
        return search_indexed_target(plan, quantize, target, max_cost)
    check_dimensions(reference.width, reference.height, coding.format)
    encode = partial(LossyCandidate, tagged, coding.format, request.options, coding.chroma_subsampling)
    start_quality = (
        guess_encoder_quality(coding.format, target) if coding.start_quality is None else coding.start_quality
    )
    return search_lossy_target(encode, target, start_quality, max_cost, is_sample=is_sample)
