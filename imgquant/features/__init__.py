"""Pixels to vectors: color histograms, bands, coordinates and content statistics."""
