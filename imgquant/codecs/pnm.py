"""Netpbm: PBM, PGM and PPM."""

from imgquant.codecs import pillow
from imgquant.codecs.interface import DecodedImage, DecodeOptions


def decode_pnm(data: bytes, options: DecodeOptions) -> DecodedImage:
    """Decode a Netpbm file, which has no color profile."""
    image = pillow.open_image(pillow.load_plugin("Ppm"), data, options.max_pixels)
    return pillow.decode_current_frame(image, icc_profile=None)
