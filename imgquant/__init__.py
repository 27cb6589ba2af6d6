"""Compress, segment and take palettes from images with k-means."""

from imgquant.errors import ImgquantError, InputError, OptionError, OutputError, TargetError
from imgquant.version import __version__
lazy from imgquant.batch.api.compress import compress_files
lazy from imgquant.batch.api.palette import palette_files
lazy from imgquant.batch.api.segment import segment_files
lazy from imgquant.clustering.kmeans import Clustering, kmeans
lazy from imgquant.comparison import Comparison, compare
lazy from imgquant.compression.api import Compressed, compress
lazy from imgquant.compression.quantize import Quantized, quantize
lazy from imgquant.palette.extraction import extract_palette
lazy from imgquant.palette.lookup import load_palette
lazy from imgquant.palette.palette import Palette
lazy from imgquant.segmentation.api import segment
lazy from imgquant.segmentation.result import Segmentation

__all__ = [
    "Clustering",
    "Comparison",
    "Compressed",
    "ImgquantError",
    "InputError",
    "OptionError",
    "OutputError",
    "Palette",
    "Quantized",
    "Segmentation",
    "TargetError",
    "__version__",
    "compare",
    "compress",
    "compress_files",
    "extract_palette",
    "kmeans",
    "load_palette",
    "palette_files",
    "quantize",
    "segment",
    "segment_files",
]
