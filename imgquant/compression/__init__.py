"""`quantize` and `compress`: plan, fit a palette, reconstruct, encode, and select among the candidates."""
