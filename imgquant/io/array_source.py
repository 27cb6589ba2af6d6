"""NumPy arrays as image sources."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from imgquant.arrays import Array
from imgquant.codecs.interface import DecodedFrame, DecodedImage, DecodeOptions, SampleKind
from imgquant.codecs.samples import RGBA_CHANNELS, classify_samples, is_last_channel_alpha
from imgquant.core.scene import Scene
from imgquant.errors import InputError
from imgquant.io.axes import arrange_array, check_unambiguous_shape

CHANNEL_COUNTS_WITH_ALPHA = (2, 4)


def decode_array(array: Array, options: DecodeOptions) -> DecodedImage:
    """Describe a (height, width) or (height, width, bands) array or, when measuring, (pages, height, width, bands)."""
    _validate_array(array, options)
    if not hasattr(array, "mask"):  # Of the subclasses, only a masked array carries information.
        array = np.asarray(array)
    scenes: tuple[Scene, ...] = ()
    if options.axes:
        pages, scene = arrange_array(array, options.axes)
        scenes = (scene,)
    else:
        pages = array if array.ndim == 4 else np.atleast_3d(array)[None]
    page_count, height, width, channel_count = pages.shape
    has_alpha = _has_alpha(pages[0], options)
    band_count = channel_count - 1 if has_alpha else channel_count
    kind = _classify_page(pages[0], band_count, options)
    # Displayed RGBA is packed without a copy and then modified, which must not reach the caller's array.
    needs_copy = channel_count == RGBA_CHANNELS and kind == "display"
    return DecodedImage(
        width=width,
        height=height,
        iterate_frames=partial(_iterate_pages, pages, needs_copy),
        frame_count=page_count,
        kind=kind,
        is_grayscale=band_count == 1,
        has_alpha=has_alpha,
        scenes=scenes,
    )


def _validate_array(array: Array, options: DecodeOptions) -> None:
    if options.axes:
        is_shape_valid = True  # It is checked against the axes.
    elif options.measuring:
        is_shape_valid = array.ndim in (2, 3, 4)
    else:
        is_shape_valid = array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= RGBA_CHANNELS)
    if not is_shape_valid or array.size == 0:
        raise InputError(f"array shape={array.shape} is not an image; use (h, w), (h, w, 3) or (h, w, 4)")
    if array.dtype.kind not in "fbui":
        raise InputError(f"array dtype={array.dtype} is not supported; use integers or floats")
    if options.measuring and not (options.axes or options.as_bands):
        check_unambiguous_shape(array.shape)


def _has_alpha(page: Array, options: DecodeOptions) -> bool:
    if options.as_bands or page.shape[2] not in CHANNEL_COUNTS_WITH_ALPHA:
        return False
    if options.axes and not options.axes.endswith("C"):  # Planar channels are those of an instrument.
        return False
    return not options.measuring or page.itemsize == 1 or is_last_channel_alpha(page)


def _classify_page(page: Array, band_count: int, options: DecodeOptions) -> SampleKind:
    if not options.measuring:
        return "display"
    if options.as_bands:
        return "measured"
    return classify_samples(page, is_grayscale=band_count == 1, is_rgb=band_count == 3)


def _iterate_pages(pages: Array, needs_copy: bool) -> Iterator[DecodedFrame]:
    for page in pages:
        yield DecodedFrame(page.copy() if needs_copy else page)
