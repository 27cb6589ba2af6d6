"""TIFF through tifffile and rasterio, with the stacks, channels, scales and masks of ImageJ, OME, Aperio and GDAL."""

lazy from imgquant.codecs.tiff.encoder import encode_tiff, split_strips, write_tiled_tiff

__all__ = ["encode_tiff", "split_strips", "write_tiled_tiff"]
