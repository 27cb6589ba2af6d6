"""Remove the metadata that are not on the allow-list from a file, without recoding its pixels."""

import re
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from imgquant.codecs.interface import DecodeOptions
from imgquant.codecs.payloads import Payload
from imgquant.codecs.registry import detect_codec
from imgquant.errors import InputError, describe_cause
lazy from imgquant.codecs.exif import has_gps_position

# Coordinates in XMP, and in the user data and the keys of a QuickTime or MP4 video.
LOCATION_PATTERN = rb"(?s)GPSLatitude|\xa9xyz.{0,20}[+-]\d|location\.ISO6709|\0loci\0{4}"
TIFF_HEADER_PATTERN = rb"II\*\0\x08\0\0\0|MM\0\*\0\0\0\x08"  # Starts an EXIF block, also in an embedded image.
MAX_EXIF_BYTES = 1 << 16


def strip_metadata(data: bytes, *, keep_embedded: bool = False) -> bytes:
    """Return a file with only its color, orientation, resolution, author, copyright and license metadata.

    Each allowed field stays in the block that held it.

    Parameters
    ----------
    data : bytes
        The file. It is returned unchanged if its format has no metadata filter.
    keep_embedded : bool
        Keep every payload, because the result will replace the only copy. If filtering could break one, the file is
        returned unchanged.

    Returns
    -------
    bytes
        The filtered file, with the same coded pixels.

    Raises
    ------
    InputError
        If the container is damaged.
    """
    codec = detect_codec(data)
    if codec is None or codec.strip_metadata is None:
        return data
    if keep_embedded and not all(payload.survives_filtering for payload in find_payloads(data)):
        return data
    with _translate_parsing_errors():
        return codec.strip_metadata(data, keep_embedded)


def find_payloads(data: bytes) -> list[Payload]:
    """Return the content of a file that is neither its displayed image nor removable metadata.

    Raises
    ------
    InputError
        If the container is damaged.
    """
    codec = detect_codec(data)
    if codec is None or codec.find_payloads is None:
        return []
    with _translate_parsing_errors():
        return codec.find_payloads(data)


def has_location(data: bytes) -> bool:
    """Return whether a valid image file has GPS coordinates, in its own metadata or in those of a payload."""
    exif_blocks = [
        data[match.start() : match.start() + MAX_EXIF_BYTES] for match in re.finditer(TIFF_HEADER_PATTERN, data)
    ]
    codec = detect_codec(data)
    if codec and codec.decode:  # The file's own blocks may be compressed.
        metadata = codec.decode(data, DecodeOptions(sys.maxsize)).metadata
        exif_blocks.append(metadata.exif or b"")
        if "GPSLatitude" in str(metadata.xmp):
            return True
    return re.search(LOCATION_PATTERN, data) is not None or any(map(has_gps_position, exif_blocks))


@contextmanager
def _translate_parsing_errors() -> Iterator[None]:
    try:
        yield
    except (ValueError, IndexError, struct.error) as error:
        raise InputError(f"the metadata cannot be parsed ({describe_cause(error)}); export it again") from None
