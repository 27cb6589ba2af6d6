"""The limits on frames and bands, and how they count toward `max_pixels`. All are checked before pixels are decoded."""

from imgquant.core.image import MAX_PIXELS, check_pixel_count
from imgquant.errors import InputError

MAX_BANDS = 768  # Airborne and satellite imaging spectrometers have from 200 to 500.
BANDS_PER_PIXEL = 4  # A pixel of up to four bands, such as RGBA, counts once.
MAX_FRAMES = 50_000  # About 14 minutes at 60 frames a second.
# An animation is held as one index for each pixel, which is a quarter of the size of a still image's RGBA.
ANIMATION_PIXEL_FACTOR = 4
# For a file that is read by windows. A whole slide at 40x has about 20 billion pixels, and Europe at 10 m 100 billion.
MAX_WINDOWED_PIXELS = 200_000_000_000
MAX_BLOCK_BYTES = 128 << 20  # A file with larger compressed tiles or strips cannot be read in bounded memory.


def get_windowed_pixel_limit(max_pixels: int) -> int:
    """Return the limit for a file that is read by windows. A `max_pixels` below the default is the caller's own."""
    return max_pixels if max_pixels < MAX_PIXELS else max(max_pixels, MAX_WINDOWED_PIXELS)


def check_raster_size(pixel_count: int, band_count: int, max_pixels: int) -> None:
    """Raise InputError if a raster has too many bands, or too many samples for `max_pixels`."""
    if band_count > MAX_BANDS:
        raise InputError(f"{band_count:,} bands is over the limit of {MAX_BANDS}; save a subset of the bands")
    check_pixel_count(pixel_count, max_pixels)
    equivalent_count = pixel_count * band_count // BANDS_PER_PIXEL
    if equivalent_count > max_pixels:
        raise InputError(
            f"{pixel_count:,} pixels of {band_count} bands count as {equivalent_count:,} pixels, "
            f"which is over the limit of {max_pixels:,}; raise --max-pixels to allow it"
        )


def check_animation_size(frame_pixels: int, frame_count: int, max_pixels: int) -> None:
    """Raise InputError if an animation has too many frames, or too many pixels in one frame or in all.

    A `max_pixels` below the default is the caller's own resource limit, so it applies to the total without a factor.
    """
    check_pixel_count(frame_pixels, max_pixels)
    if frame_count > MAX_FRAMES:
        raise InputError(f"{frame_count:,} frames is over the limit of {MAX_FRAMES:,}; split the animation")
    max_total_pixels = max_pixels if max_pixels < MAX_PIXELS else ANIMATION_PIXEL_FACTOR * max_pixels
    if frame_pixels * frame_count > max_total_pixels:
        raise InputError(
            f"{frame_pixels * frame_count:,} pixels in {frame_count:,} frames is over the limit of "
            f"{max_total_pixels:,} for an animation; raise --max-pixels to allow it"
        )
