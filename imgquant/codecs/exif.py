"""Read and write the EXIF tags that may pass from an input to an output."""

from contextlib import suppress
from typing import Any

lazy import PIL.Image

from imgquant.core.image import QUALITY_TAG_PREFIX, Metadata

EXIF_PREFIX = b"Exif\0\0"  # Precedes the TIFF structure in a JPEG segment, and in Pillow's API.

ORIENTATION = 0x0112
X_RESOLUTION = 0x011A
Y_RESOLUTION = 0x011B
RESOLUTION_UNIT = 0x0128
SOFTWARE = 0x0131
ARTIST = 0x013B
COPYRIGHT = 0x8298
ALLOWED_TAGS = frozenset((ORIENTATION, X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT, SOFTWARE, ARTIST, COPYRIGHT))

GPS_DIRECTORY = 0x8825
GPS_LATITUDE = 0x0002

UNIT_INCH = 2
UNIT_CENTIMETER = 3


def parse_exif(payload: bytes) -> dict[int, Any]:
    """Return the allowed tags by code, with text as bytes. Software is allowed only as imgquant's quality tag."""
    exif = PIL.Image.Exif()
    tags = {}
    with suppress(Exception):  # Damaged EXIF does not make the pixels unreadable.
        exif.load(payload)
        for code in sorted(ALLOWED_TAGS & exif.keys()):
            value = exif[code]
            if value and (code != SOFTWARE or str(value).startswith(QUALITY_TAG_PREFIX)):
                tags[code] = value.encode("latin-1") if isinstance(value, str) else value
    return tags


def has_gps_position(payload: bytes) -> bool:
    """Return whether an EXIF block has a GPS directory with coordinates."""
    exif = PIL.Image.Exif()
    with suppress(Exception):  # A damaged block has no readable position.
        exif.load(payload)
        return GPS_LATITUDE in exif.get_ifd(GPS_DIRECTORY)
    return False


def filter_exif(payload: bytes) -> bytes:
    """Return a TIFF structure with only the allowed tags of `payload`; empty if it has none."""
    return _serialize_tags(parse_exif(payload))


def build_exif(metadata: Metadata) -> bytes:
    """Return a TIFF structure with the fields of `metadata` that EXIF can store; empty if there are none."""
    texts = {ARTIST: metadata.author, COPYRIGHT: metadata.copyright, SOFTWARE: metadata.quality_tag}
    tags: dict[int, Any] = {code: text.encode() for code, text in texts.items() if text}
    if metadata.dpi:
        tags[X_RESOLUTION], tags[Y_RESOLUTION] = metadata.dpi
        tags[RESOLUTION_UNIT] = UNIT_INCH
    if metadata.unapplied_orientation:
        orientation, source_block = metadata.unapplied_orientation
        if source_block == "exif":
            tags[ORIENTATION] = orientation
    return _serialize_tags(tags)


def _serialize_tags(tags: dict[int, Any]) -> bytes:
    if not tags:
        return b""
    exif = PIL.Image.Exif()
    exif.update(tags)
    return exif.tobytes().removeprefix(EXIF_PREFIX)
