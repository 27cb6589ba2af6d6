"""Map pixels to palette indices: by nearest color, by a named dither, or by rate-distortion optimization."""
