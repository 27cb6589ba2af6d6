"""Decode JPEG. Pillow reads the header, and decodes the pixels only of CMYK files."""

import re
from collections.abc import Iterator
from functools import partial

import imagecodecs
import numpy as np
import simplejpeg

from imgquant.arrays import Array
from imgquant.codecs import pillow
from imgquant.codecs.interface import DecodedFrame, DecodedImage, DecodeOptions
from imgquant.codecs.jpeg.metadata import read_photoshop_resources
from imgquant.codecs.jpeg.payloads import find_segment_payloads
from imgquant.codecs.jpeg.segments import join_segments, split_segments
from imgquant.codecs.payloads import describe_payloads

JFIF_PHYSICAL_UNITS = (1, 2)  # Dots per inch and per centimeter.
OUTPUT_COLOR_SPACES = frozendict({"L": "GRAY", "RGB": "RGBA"})  # By Pillow's mode. RGBA is packed without a copy.
# The warnings after which libjpeg substitutes gray or arbitrary blocks for the missing data.
DATA_LOSS_PATTERN = r"(?i)premature end|instead of RST|bad (Huffman|arithmetic) code"


def decode_jpeg(data: bytes, options: DecodeOptions) -> DecodedImage:
    """Parse the first image of a JPEG file. Decoding it raises ValueError if a scan is incomplete."""
    image = pillow.open_image(pillow.load_plugin("Jpeg"), data, options.max_pixels)
    segments, trailer = split_segments(data)
    decoded = pillow.decode_current_frame(image, image.info.get("icc_profile"))
    metadata = decoded.metadata._replace(iptc=read_photoshop_resources(segments))
    if image.info.get("jfif_unit") not in JFIF_PHYSICAL_UNITS:  # Pillow reports 72 dpi where EXIF has no resolution.
        metadata = metadata._replace(dpi=None)
    # libjpeg reports only its first warning, so stray bytes between segments would hide an incomplete scan.
    normalized_data = join_segments(segments)
    if image.mode in OUTPUT_COLOR_SPACES:
        color_space = OUTPUT_COLOR_SPACES[image.mode]
        decoded = decoded._replace(iterate_frames=partial(_iterate_frames, normalized_data, color_space))
    else:
        _decode_strictly(normalized_data, image.mode)
    extra_content = describe_payloads(find_segment_payloads(data, segments, trailer))
    return decoded._replace(metadata=metadata, is_lossy=True, extra_content=extra_content)


def _iterate_frames(data: bytes, color_space: str) -> Iterator[DecodedFrame]:
    samples = _decode_strictly(data, color_space)
    if samples is None:
        samples = imagecodecs.jpeg8_decode(data, outcolorspace=color_space)
    yield DecodedFrame(np.atleast_3d(samples))


def _decode_strictly(data: bytes, color_space: str) -> Array | None:
    """Return the samples, or None if the file is irregular in a way that loses no data. Raise ValueError otherwise.

    Of the bindings of libjpeg, only simplejpeg reports its warnings.
    """
    try:
        return simplejpeg.decode_jpeg(data, color_space, strict=True)
    except ValueError as error:
        if re.search(DATA_LOSS_PATTERN, str(error)):
            raise
        return None
