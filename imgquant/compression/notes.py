"""The notes that tell the user why a result was chosen, and what it has lost."""

import math

from imgquant.codecs.registry import CODECS
from imgquant.color import OPAQUE
from imgquant.compression.candidates import Candidate, IndexedCandidate, OriginalCandidate
from imgquant.compression.request import CompressRequest
from imgquant.compression.selection import Selection
from imgquant.core.image import Image
lazy from imgquant.compression.lossless import format_dropped_note


def describe_selection(request: CompressRequest, selection: Selection) -> list[str]:
    """Return all notes on a result, starting with those from reading the input."""
    candidate = selection.candidate
    palette_notes = request.options.palette.notes if request.options.palette else ()
    notes = [*request.reference.notes, *palette_notes, *candidate.notes]
    if isinstance(candidate, OriginalCandidate):
        if not candidate.notes and not request.options.lossless:
            notes.append(_explain_unchanged_pixels(request, selection))
        elif request.options.lossless and request.options.k and selection.violation:
            notes.append(f"k={request.options.k} colours cannot store its values; its pixels are unchanged")
        return [*notes, *candidate.optimized.notes]

    if selection.violation and not candidate.is_adjustable and not request.options.lossless:
        notes.append(f"{selection.violation}, so the pixels are stored without loss")
    if request.source.extra_content:
        notes.append(format_dropped_note(request.source.extra_content))
    notes += describe_losses(request.source, candidate)
    if isinstance(candidate, IndexedCandidate):
        notes += _describe_drawbacks(request.source, candidate)
    return notes


def _explain_unchanged_pixels(request: CompressRequest, selection: Selection) -> str:
    has_score_constraint = request.options.quality is not None or request.quality_floor is not None
    if selection.violation and has_score_constraint:
        return f"{selection.violation}; its pixels are unchanged"
    return "encoding it again would not make it smaller"


def describe_losses(source: Image, candidate: Candidate) -> list[str]:
    """Return the notes on losses that the score does not show, or that have a cause which the user can remove."""
    notes = []
    if source.metadata.quality_tag and not math.isinf(candidate.psnr):
        notes.append("the input was already reduced; quality is measured against it, not the first original")
    if not isinstance(candidate, IndexedCandidate):
        return notes
    if candidate.reference.metadata.icc_profile and not candidate.indexed.metadata.icc_profile:
        notes.append("its colours outside sRGB were clipped; PNG and WebP keep them, unless the palette is given")
    if candidate.drops_frames:
        notes.append(f"frames were dropped to keep the duration, because {candidate.format.upper()} shows 50 a second")
    return notes


def _describe_drawbacks(source: Image, candidate: IndexedCandidate) -> list[str]:
    codec = candidate.plan.codec
    notes = []
    if codec.name == "raw" and candidate.plan.prescribed_colors is None:
        notes.append("a raw file has no palette, and this one was fitted; give --palette, or use --format c")
    if codec.alpha == "none" and candidate.indexed.colors.min() < OPAQUE:
        notes.append(f"{codec.name.upper()} has no transparency, so that entry is opaque; --background sets its colour")
    if codec.index_coder and len(candidate.data) > (source.file_size or math.inf):
        notes.append(_suggest_smaller_output(source))
    return notes


def _suggest_smaller_output(source: Image) -> str:
    note = "larger than the input; try a smaller -k, --quality, --max-size or --format auto"
    if source.format and source.is_lossy and not CODECS[source.format].writes_indexed:
        note += f"; a photo is often smallest as the {source.format.upper()} that it is"
    return note
