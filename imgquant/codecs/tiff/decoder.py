"""Decode TIFF. tifffile reads gray and RGB samples and whatever is measured, and Pillow converts all others."""

from typing import Any

import tifffile

from imgquant.codecs.exif import ALLOWED_TAGS, ORIENTATION
from imgquant.codecs.interface import DecodedImage, DecodeOptions, EmbeddedMetadata
from imgquant.codecs.tiff.bands import (
    PHOTOMETRIC_BLACK_IS_ZERO,
    PHOTOMETRIC_PALETTE,
    PHOTOMETRIC_WHITE_IS_ZERO,
    decodes_to_rgb,
)
from imgquant.codecs.tiff.geotiff import has_geotiff_tags, read_raster_profile
from imgquant.codecs.tiff.metadata import XMP_TAG, read_iptc
from imgquant.codecs.tiff.planes import open_source
from imgquant.codecs.tiff.stack import decode_stack
from imgquant.storage import read_bytes
lazy from imgquant.codecs import pillow

METADATA_TAGS = ALLOWED_TAGS | {XMP_TAG}


def decode_tiff(data: bytes, options: DecodeOptions) -> DecodedImage:
    """Parse the first page of a TIFF file or, with `options.measuring`, every page."""
    source = options.path or data
    # Micro-Manager's own series would read the neighboring files. Its OME metadata describe the same planes.
    with open_source(source) as file, tifffile.TiffFile(file, is_mmstack=False, is_ndtiff=False) as tiff:
        if _has_direct_samples(tiff, options.measuring):
            return decode_stack(tiff, source, options, _read_embedded_metadata(tiff))
        is_georeferenced = options.measuring and has_geotiff_tags(tiff.pages.first)
        georeference = read_raster_profile(tiff, source).georeference if is_georeferenced else None
    if options.path:
        data = read_bytes(options.path)
    image = pillow.open_image(pillow.load_plugin("Tiff"), data, options.max_pixels)
    decoded = pillow.decode_primary_page(image, image.info.get("icc_profile"))
    if georeference:
        return decoded._replace(georeference=georeference, pixel_size=georeference.pixel_size)
    return decoded


def _has_direct_samples(tiff: Any, measuring: bool) -> bool:
    """Return whether the samples are usable without Pillow's conversion."""
    page = tiff.pages.first
    if measuring and (tiff.is_imagej or page.bitspersample > 8):  # A palette is then only a display lookup table.
        return True
    is_grayscale = page.photometric in (PHOTOMETRIC_WHITE_IS_ZERO, PHOTOMETRIC_BLACK_IS_ZERO)
    if measuring and (has_geotiff_tags(page) or tiff.is_ome or tiff.pages.is_multipage):
        return is_grayscale or decodes_to_rgb(page) or page.photometric == PHOTOMETRIC_PALETTE
    return (is_grayscale or decodes_to_rgb(page)) and page.bitspersample >= 8


def _read_embedded_metadata(tiff: Any) -> EmbeddedMetadata:
    page = tiff.pages.first
    tags = {tag.code: tag.value for tag in page.tags.values() if tag.code in METADATA_TAGS}
    if has_geotiff_tags(page):  # A georeference addresses the stored rows and columns.
        tags.pop(ORIENTATION, None)
    return EmbeddedMetadata(xmp=tags.get(XMP_TAG), iptc=read_iptc(tiff), tiff_tags=tags)
