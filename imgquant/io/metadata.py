"""Merge a file's metadata blocks into one orientation and one `Metadata` record."""

from collections.abc import Mapping
from typing import Any

from imgquant.codecs import exif
from imgquant.codecs.interface import DecodedImage, EmbeddedMetadata
from imgquant.core.image import QUALITY_TAG_PREFIX, Metadata
from imgquant.io.orientation import IDENTITY_ORIENTATION, NON_IDENTITY_ORIENTATIONS, TRANSPOSING_ORIENTATIONS
lazy from imgquant.codecs.iptc import parse_iptc
lazy from imgquant.codecs.xmp import parse_xmp

EXIF_TAGS_BY_KEYWORD = frozendict({"Author": exif.ARTIST, "Copyright": exif.COPYRIGHT, "Software": exif.SOFTWARE})
XMP_ORIENTATIONS = frozendict({str(orientation): orientation for orientation in NON_IDENTITY_ORIENTATIONS})
UNITS_PER_INCH = frozendict({exif.UNIT_INCH: 1, exif.UNIT_CENTIMETER: 2.54})
MIN_DPI = 0.1
MAX_DPI = 5e7  # In pixels per meter, this fits the signed 32 bits that BMP stores.


def resolve_metadata(decoded: DecodedImage) -> tuple[int, Metadata]:
    """Return the EXIF orientation that a browser would apply, and the metadata of the oriented image."""
    embedded = decoded.metadata
    tags = embedded.tiff_tags
    if not tags and embedded.exif:
        tags = exif.parse_exif(embedded.exif)
    xmp_fields = parse_xmp(embedded.xmp) if embedded.xmp else {}
    orientation, unapplied_orientation = _resolve_orientation(decoded, tags, xmp_fields)
    dpi = _resolve_dpi(embedded, tags)
    if dpi and orientation in TRANSPOSING_ORIENTATIONS:
        dpi = dpi[::-1]
    software = _resolve_text("Software", embedded, tags, xmp_fields)
    return orientation, Metadata(
        dpi=dpi,
        author=_resolve_text("Author", embedded, tags, xmp_fields),
        copyright=_resolve_text("Copyright", embedded, tags, xmp_fields),
        license=_resolve_text("License", embedded, tags, xmp_fields),
        loop_count=decoded.loop_count,
        quality_tag=software if software.startswith(QUALITY_TAG_PREFIX) else "",
        unapplied_orientation=unapplied_orientation,
        pixel_size=decoded.pixel_size,
        georeference=decoded.georeference,
        scenes=decoded.scenes,
    )


def _resolve_orientation(
    decoded: DecodedImage, tags: Mapping[int, Any], xmp_fields: Mapping[str, str]
) -> tuple[int, tuple[int, str] | None]:
    """Return the orientation to apply, and any that browsers ignore with the name of the block that holds it."""
    if exif.ORIENTATION not in tags:
        xmp_orientation = XMP_ORIENTATIONS.get(xmp_fields.get("Orientation", ""))
        return IDENTITY_ORIENTATION, (xmp_orientation, "xmp") if xmp_orientation else None
    value = tags[exif.ORIENTATION]
    # A georeference addresses the stored rows and columns, so such an image is never reoriented.
    if not isinstance(value, int) or int(value) not in NON_IDENTITY_ORIENTATIONS or decoded.georeference:
        return IDENTITY_ORIENTATION, None
    if decoded.metadata.is_orientation_ignored:
        return IDENTITY_ORIENTATION, (value, "exif")
    return int(value), None


def _resolve_dpi(embedded: EmbeddedMetadata, tags: Mapping[int, Any]) -> tuple[float, float] | None:
    """Return the container's resolution, else that of the tags, or None if it is missing or implausible."""
    if not embedded.dpi and not tags:
        return None
    try:
        if embedded.dpi:
            x_dpi, y_dpi = map(_parse_rational, embedded.dpi)
        else:
            units_per_inch = UNITS_PER_INCH[tags.get(exif.RESOLUTION_UNIT, exif.UNIT_INCH)]
            x_dpi = units_per_inch * _parse_rational(tags[exif.X_RESOLUTION])
            y_dpi = units_per_inch * _parse_rational(tags[exif.Y_RESOLUTION])
    except KeyError, TypeError, ValueError, ZeroDivisionError:
        return None
    if MIN_DPI < x_dpi < MAX_DPI and MIN_DPI < y_dpi < MAX_DPI:
        return x_dpi, y_dpi
    return None


def _parse_rational(value: Any) -> float:
    """Convert a number, or tifffile's pair of numerator and denominator."""
    return value[0] / value[1] if isinstance(value, tuple) else float(value)


def _resolve_text(
    keyword: str, embedded: EmbeddedMetadata, tags: Mapping[int, Any], xmp_fields: Mapping[str, str]
) -> str:
    """Return a field from the container's texts, else from EXIF, else from XMP, else from IPTC."""
    tag_code = EXIF_TAGS_BY_KEYWORD.get(keyword)
    tag_value = tags.get(tag_code) if tag_code else None
    iptc_value = parse_iptc(embedded.iptc).get(keyword) if embedded.iptc else None
    for value in (embedded.texts.get(keyword), tag_value, xmp_fields.get(keyword), iptc_value):
        text = _decode_text(value) if value is not None else ""
        if text:
            return text
    return ""


def _decode_text(value: object) -> str:
    """Return a field as stripped text. Cameras and editors write EXIF text as either UTF-8 or Latin-1."""
    if isinstance(value, bytes):
        utf8_text = value.decode(errors="replace")
        value = value.decode("latin-1") if "\ufffd" in utf8_text else utf8_text
    return value.replace("\0", " ").strip() if isinstance(value, str) else ""
