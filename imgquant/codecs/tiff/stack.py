"""Describe the pages of a TIFF that tifffile decodes, and read them on demand, whole or by windows."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from imgquant.arrays import Array
from imgquant.codecs.exif import ORIENTATION
from imgquant.codecs.interface import DecodedFrame, DecodedImage, DecodeOptions, EmbeddedMetadata, WindowReader
from imgquant.codecs.limits import MAX_BLOCK_BYTES, check_raster_size, get_windowed_pixel_limit
from imgquant.codecs.tiff.bands import (
    PHOTOMETRIC_PALETTE,
    PHOTOMETRIC_WHITE_IS_ZERO,
    BandLayout,
    interpret_bands,
    select_bands,
)
from imgquant.codecs.tiff.geotiff import (
    GDAL_NODATA_TAG,
    RasterProfile,
    has_geotiff_tags,
    read_mask_band,
    read_raster_profile,
)
from imgquant.codecs.tiff.imagej import build_value_table
from imgquant.codecs.tiff.pages import StackPlan, plan_stack
from imgquant.codecs.tiff.planes import Plane, get_block_bytes, get_block_shape, read_planes
from imgquant.errors import InputError
from imgquant.tiling import split_range

ICC_PROFILE_TAG = 34675
COLOR_TABLE_LAYOUT = BandLayout(
    band_count=3, has_alpha=False, is_premultiplied=False, is_grayscale=False, kind="display", notes=()
)
PROBE_SIDE = 64  # The bands of a windowed file are interpreted from a grid of windows of this size.
PROBES_PER_SIDE = 4


@dataclass(frozen=True)
class _PageReader:
    """Converts the stored samples of a window to the values that are measured."""

    source: str | bytes
    pages: list[list[Plane]]
    profile: RasterProfile
    layout: BandLayout
    lookup_table: Array | None  # (levels, bands) colors or calibrated values.
    prefetched_samples: list[Array]  # The first page, if it was read to interpret the bands and is still unused.

    def iterate_frames(self) -> Iterator[DecodedFrame]:
        """Yield each whole page."""
        window = _get_full_window(self.pages[0][0].keyframe)
        for page_index in range(len(self.pages)):
            if self.prefetched_samples:
                yield self._convert_samples(self.prefetched_samples.pop(), page_index, *window)
            else:
                yield self.read_window(page_index, *window)

    def read_window(self, page_index: int, rows: slice, columns: slice) -> DecodedFrame:
        """Return a part of a page."""
        samples = read_planes(self.source, self.pages[page_index], rows, columns)
        return self._convert_samples(samples, page_index, rows, columns)

    def _convert_samples(self, samples: Array, page_index: int, rows: slice, columns: slice) -> DecodedFrame:
        if samples.dtype == bool:
            samples = samples.astype(np.uint8)
        is_valid = None
        if self.profile.mask_source and page_index == 0:  # GDAL's data set is the first page.
            is_valid = read_mask_band(self.profile.mask_source, rows, columns)
        if self.lookup_table is not None:
            if is_valid is None and self.profile.nodata is not None:
                is_valid = samples[..., 0] != self.profile.nodata
            samples = self.lookup_table[samples].reshape(*samples.shape[:2], -1)
        return DecodedFrame(select_bands(samples, self.layout), is_valid=is_valid)


def decode_stack(tiff: Any, source: str | bytes, options: DecodeOptions, metadata: EmbeddedMetadata) -> DecodedImage:
    """Describe the first page of a `tifffile.TiffFile` or, with `options.measuring`, all of its pages."""
    plan = plan_stack(tiff) if options.measuring else _plan_first_page(tiff)
    first_planes = plan.pages[0]
    page = first_planes[0].keyframe
    if page.imagedepth > 1:
        raise InputError(f"ImageDepth={page.imagedepth} is not supported; save it with one page for each slice")
    pixel_count = page.imagewidth * page.imagelength * len(plan.pages)
    is_windowed = options.windowed and _supports_windows(page, metadata)
    if options.windowed and not is_windowed and pixel_count > options.max_pixels:
        raise InputError(
            f"{pixel_count:,} pixels is over the limit of {options.max_pixels:,}, and tiles do not apply: it has an "
            f"orientation tag, or a compressed strip or tile over {MAX_BLOCK_BYTES >> 20} MB; "
            "save it as a tiled TIFF, or raise --max-pixels"
        )
    check_raster_size(
        pixel_count,
        len(first_planes) * page.samplesperpixel,
        get_windowed_pixel_limit(options.max_pixels) if is_windowed else options.max_pixels,
    )
    profile = _read_profile(tiff, source) if options.measuring else RasterProfile()
    if is_windowed:
        samples = _read_probes(source, first_planes)
    else:
        samples = read_planes(source, first_planes, *_get_full_window(page))
    layout, lookup_table = _interpret_samples(tiff, first_planes, samples, options)
    reader = _PageReader(source, plan.pages, profile, layout, lookup_table, [] if is_windowed else [samples])
    scenes = plan.scenes
    if profile.georeference:
        scenes = tuple(scene._replace(pixel_size=profile.georeference.pixel_size) for scene in scenes)
    return DecodedImage(
        width=page.imagewidth,
        height=page.imagelength,
        iterate_frames=reader.iterate_frames,
        frame_count=len(plan.pages),
        metadata=metadata,
        icc_profile=page.tags.valueof(ICC_PROFILE_TAG),
        kind=layout.kind,
        is_grayscale=layout.is_grayscale,
        has_alpha=layout.has_alpha,
        white_level=2**page.bitspersample - 1,
        is_white_zero=page.photometric == PHOTOMETRIC_WHITE_IS_ZERO,
        is_converted=layout.is_premultiplied,
        nodata=profile.nodata if lookup_table is None else None,
        pixel_size=scenes[0].pixel_size if scenes else None,
        georeference=profile.georeference,
        scenes=scenes,
        window_reader=WindowReader(reader.read_window, get_block_shape(page)) if is_windowed else None,
        notes=(*plan.notes, *layout.notes),
    )


def _plan_first_page(tiff: Any) -> StackPlan:
    page = tiff.pages.first
    notes = (f"used page 1 of {len(tiff.pages)}",) if len(tiff.pages) > 1 else ()
    return StackPlan([[Plane(page, page.dataoffsets, page.databytecounts)]], (), notes)


def _get_full_window(page: Any) -> tuple[slice, slice]:
    return slice(0, page.imagelength), slice(0, page.imagewidth)


def _supports_windows(page: Any, metadata: EmbeddedMetadata) -> bool:
    return get_block_bytes(page) <= MAX_BLOCK_BYTES and metadata.tiff_tags.get(ORIENTATION, 1) == 1


def _read_profile(tiff: Any, source: str | bytes) -> RasterProfile:
    page = tiff.pages.first
    if has_geotiff_tags(page) or any(series.keyframe.is_mask for series in tiff.series):
        return read_raster_profile(tiff, source)
    nodata = page.tags.valueof(GDAL_NODATA_TAG)
    return RasterProfile(nodata=None if nodata is None else float(nodata))


def _read_probes(source: str | bytes, planes: list[Plane]) -> Array:
    """Return the (pixels, 1, bands) samples of small windows that are spread evenly over a page."""
    page = planes[0].keyframe
    row_spans, column_spans = (_select_probe_spans(length) for length in (page.imagelength, page.imagewidth))
    windows = (read_planes(source, planes, rows, columns) for rows in row_spans for columns in column_spans)
    return np.concatenate([window.reshape(-1, 1, window.shape[2]) for window in windows])


def _select_probe_spans(length: int) -> list[slice]:
    spans = split_range(length, PROBE_SIDE)
    step = max(len(spans) // PROBES_PER_SIDE, 1)
    return spans[step // 2 :: step]


def _interpret_samples(
    tiff: Any, planes: list[Plane], samples: Array, options: DecodeOptions
) -> tuple[BandLayout, Array | None]:
    """Return the meaning of the bands, and any table that maps stored values to colors or to calibrated values."""
    page = planes[0].keyframe
    is_display_table = tiff.is_imagej or tiff.is_ome or page.bitspersample > 8 or samples.shape[2] > 1
    if page.photometric == PHOTOMETRIC_PALETTE and not is_display_table:
        colors = (page.colormap.T >> 8).astype(np.uint8)
        return COLOR_TABLE_LAYOUT._replace(kind="measured" if options.as_bands else "display"), colors
    layout = interpret_bands(
        page, samples, options, is_georeferenced=has_geotiff_tags(page), has_channel_axis=len(planes) > 1
    )
    if not options.measuring:
        return layout, None
    is_inverted = page.photometric == PHOTOMETRIC_WHITE_IS_ZERO
    values = build_value_table(tiff.imagej_metadata or {}, samples.dtype, is_inverted)
    if is_inverted or page.bitspersample < 8 or values is not None:  # The displayed levels are not the values.
        layout = layout._replace(kind="measured")
    return layout, None if values is None else values[:, None]
