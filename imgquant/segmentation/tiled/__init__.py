"""Segmentation of a raster that is read by windows, in memory that does not depend on its size."""
