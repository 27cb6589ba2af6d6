"""Load images from any source: orientation, color management, metadata and conversion to pixels."""

lazy from imgquant.codecs.icc import convert_colors
lazy from imgquant.io.color_management import convert_to_srgb
lazy from imgquant.io.stored_samples import has_hidden_colors

__all__ = ["convert_colors", "convert_to_srgb", "has_hidden_colors"]
