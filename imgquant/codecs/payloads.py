"""Payloads: the parts of a file that are neither its displayed pixels nor metadata that is known to be removable."""

import re
from collections.abc import Iterable
from typing import NamedTuple


class Payload(NamedTuple):
    """Content that a re-encoding would lose.

    Attributes
    ----------
    description : str
        A noun phrase for notes, such as "a video".
    survives_filtering : bool
        Whether the format's metadata filter can keep it usable. Otherwise it may depend on offsets or on metadata
        that the filter changes, so that only the unmodified file preserves it.
    """

    description: str
    survives_filtering: bool = False


VIDEO = Payload("a video")
SECOND_IMAGE = Payload("a second image")
DEPTH_MAP = Payload("a depth map")
GAIN_MAP_DESCRIPTION = "a gain map"

PADDING_BYTES = b"\0\xff \t\r\n"
# The first pattern that occurs in the data after an image identifies them. Containers precede what they may contain.
PAYLOADS_BY_TRAILER_PATTERN = frozendict(
    {
        rb"PK\x03\x04.\0": Payload("a ZIP archive"),
        rb"\0\0\0.ftyp": VIDEO,
        rb"\xff\xd8\xff[\xdb\xe0-\xef]|\x89PNG\r\n": SECOND_IMAGE,
    }
)
GAIN_MAP_PATTERN = rb"(?i)hdr-?gain-?map|iso:ts:21496"  # In the XMP namespaces and URNs of Adobe, Apple and ISO.
APPLE_MAKER_NOTE_PREFIX = b"Apple iOS\0"
APPLE_HEADROOM_PROPERTY = b"HDRGainMapHeadroom"


def is_padding(data: bytes | memoryview) -> bool:
    """Return whether `data` is empty, or consists of fill bytes and white space."""
    return not bytes(data).strip(PADDING_BYTES)


def find_trailer_payloads(trailer: bytes) -> list[Payload]:
    """Return the payload in the bytes after the end of an image; none if they are padding."""
    if is_padding(trailer):
        return []
    for pattern, payload in PAYLOADS_BY_TRAILER_PATTERN.items():
        if re.search(pattern, trailer, re.DOTALL):
            return [payload]
    return [Payload("unrecognised data after the image")]


def build_unknown_payload(identifier: bytes, container: str, *, survives_filtering: bool = False) -> Payload:
    """Return the payload for an unknown block, named by its `identifier` and by the format's term for a block."""
    name = re.sub(rb"[^\w .-]", b"?", identifier).decode().strip()
    return Payload(f"an unrecognised {name} {container}", survives_filtering)


def build_gain_map_payload(data: bytes) -> Payload:
    """Return the payload for the gain map of the file `data`.

    Before iOS 18, Apple stored the gain map's headroom only in the maker note, which the metadata filters remove.
    """
    needs_maker_note = APPLE_MAKER_NOTE_PREFIX in data and APPLE_HEADROOM_PROPERTY not in data
    return Payload(GAIN_MAP_DESCRIPTION, survives_filtering=not needs_maker_note)


def describe_payloads(payloads: Iterable[Payload]) -> str:
    """Join the distinct descriptions into one noun phrase; empty if there are no payloads."""
    return " and ".join(dict.fromkeys(payload.description for payload in payloads))
