"""Optimize an input file without changing its visible pixels."""

from typing import NamedTuple

from imgquant.codecs.interface import LosslessOptions
from imgquant.codecs.metadata_filter import find_payloads, has_location, strip_metadata
from imgquant.codecs.payloads import Payload, describe_payloads
from imgquant.codecs.registry import CODECS
from imgquant.core.effort import MAX_EFFORT, EffortPreset
from imgquant.core.image import Image

FILTERED_NOTE = "kept only the metadata for colour, orientation, resolution, author, copyright and licence"


class OptimizedFile(NamedTuple):
    """A file of the input's format, with the same visible pixels."""

    data: bytes
    notes: list[str]  # What was removed, and whether a location had to stay.
    zeroed_transparent_pixels: bool = False


def optimize_losslessly(
    image: Image,
    effort: EffortPreset,
    *,
    recompress: bool,
    keep_embedded: bool,
    renumber: bool = False,
    keep_hidden_colors: bool = False,
) -> OptimizedFile:
    """Remove private metadata and the colors under transparent pixels from a file, and reduce its size if possible.

    Parameters
    ----------
    image : Image
        An image that was loaded from a file, whose bytes are `image.data`.
    effort : EffortPreset
        The trade of time against size in recompression.
    recompress : bool
        Also run the optimizers that take longer than decoding.
    keep_embedded : bool
        Keep every payload, such as a video or an appended archive, because the result will replace the only copy.
    renumber : bool
        Allow the indices of an indexed file to change.
    keep_hidden_colors : bool
        Leave the colors under alpha 0 unchanged.

    Returns
    -------
    OptimizedFile

    Raises
    ------
    InputError
        If the file's container is damaged.
    """
    data = strip_metadata(image.data, keep_embedded=keep_embedded)
    notes = [] if data == image.data else [FILTERED_NOTE]
    if image.extra_content:
        kept_payloads = find_payloads(data)
        notes += build_payload_notes(image.data, data, kept_payloads)
        if kept_payloads:  # The optimizers rewrite the container.
            return OptimizedFile(data, notes)
    optimize = CODECS[image.format].optimize_losslessly if image.format else None
    if optimize is None:
        return OptimizedFile(data, notes)
    options = LosslessOptions(effort, recompress, renumber, keep_hidden_colors)
    result = optimize(data, image, options)
    if result.zeroed_transparent_pixels and len(result.data) > len(image.data):
        result = optimize(data, image, options._replace(effort=MAX_EFFORT))
    if result.zeroed_transparent_pixels and len(result.data) > len(image.data):  # They hold next to no information.
        notes.append("the colours under transparent pixels stay, because clearing them would enlarge the file")
        result = optimize(data, image, options._replace(keep_hidden_colors=True))
    if result.zeroed_transparent_pixels:
        notes.append("cleared the colours under transparent pixels")
    return OptimizedFile(result.data, notes, result.zeroed_transparent_pixels)


def format_dropped_note(description: str) -> str:
    """Return the note for an output that omits content of its input, such as `Image.extra_content`."""
    return f"the output omits {description} that the input holds"


def build_payload_notes(original: bytes, filtered: bytes, kept_payloads: list[Payload]) -> list[str]:
    """Return notes on the payloads that filtering dropped, and on the metadata that stayed with the others."""
    notes = []
    kept_descriptions = {payload.description for payload in kept_payloads}
    dropped_payloads = [payload for payload in find_payloads(original) if payload.description not in kept_descriptions]
    if dropped_payloads:
        notes.append(format_dropped_note(describe_payloads(dropped_payloads)))
    if kept_payloads and has_location(filtered):
        notes.append(f"its GPS location stays, to keep {describe_payloads(kept_payloads)} intact; -o removes it")
    return notes
