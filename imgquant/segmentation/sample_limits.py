"""Limits on the number of pixels in a working array, for images of many bands."""

MAX_FULL_SAMPLE_BANDS = 24  # More than a multispectral sensor has. 120,000 such pixels take 23 MB as float64.


def limit_pixel_count(pixel_count: int, band_count: int, max_band_count: int = MAX_FULL_SAMPLE_BANDS) -> int:
    """Reduce `pixel_count` so that it has no more values than it would have with `max_band_count` bands."""
    return max(pixel_count * max_band_count // max(band_count, max_band_count), 1)
