"""Floyd-Steinberg, Atkinson, ordered and blue-noise dithering, in linear light so that mean luminance is preserved.

Floyd and Steinberg, "An adaptive algorithm for spatial greyscale", 1976.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from imgquant._kernels import dither as kernel
from imgquant.arrays import Array
from imgquant.clustering.samples import NearestCentroidSearch
from imgquant.core.image import MAX_COLORS
from imgquant.palette.matcher import CACHE_STRIP_PIXELS, PaletteMatcher
from imgquant.parallel import thread_map
from imgquant.reconstruction.gamut_mapping import LINEAR_SPACE, GamutMapping
from imgquant.reconstruction.threshold_patterns import build_bayer_pattern, build_blue_noise_pattern
from imgquant.tiling import split_range, split_rows

# The fractions of the error for the next two pixels, the three below, and the one two rows below. Atkinson's original
# diffuses only three quarters of the error, which changes the mean luminance; this has its footprint and diffuses all.
DIFFUSION_WEIGHTS = frozendict({"floyd-steinberg": np.array([7, 0, 3, 5, 1, 0]) / 16, "atkinson": np.ones(6) / 6})
PATTERN_BUILDERS = frozendict({"ordered": build_bayer_pattern, "blue-noise": build_blue_noise_pattern})
DITHER_METHODS = (*DIFFUSION_WEIGHTS, *PATTERN_BUILDERS)

BAND_ROWS = 256  # Bands are dithered independently, on threads.
WARMUP_ROWS = 16  # Error diffusion starts this far above its band, so that no seam is visible.
STRIP_PIXELS = CACHE_STRIP_PIXELS // 2  # A strip is held in two color spaces at once.
CHANNEL_COUNT = 4  # Luminance, two chroma axes and alpha.
UNMAPPED_CHROMA_LIMIT = 0.5  # Scales the chroma error limits without gamut mapping, where a hue may be unreachable.


class _Strip(NamedTuple):
    """Consecutive rows of n pixels in total, in the layout of the kernels."""

    planes: Array  # (4, at least n) float32, in LINEAR_SPACE.
    nearest_indices: Array  # (n,) int32
    is_exact: Array  # (n,) uint8: 1 for a pixel that takes its nearest entry without dithering.


def dither_pixels(
    pixels: Array,
    matcher: PaletteMatcher,
    method: str,
    strength: float,
    indices: Array,
    gamut: GamutMapping | None = None,
) -> None:
    """Fill `indices` by dithering `pixels`. Transparent pixels and exact palette colors are not dithered.

    Parameters
    ----------
    pixels : (h, w) uint32 array
        Packed source pixels.
    matcher : PaletteMatcher
        A palette of at most 256 colors.
    method : str
        One of `DITHER_METHODS`.
    strength : float
        The fraction of the quantization error that is compensated, from 0 to 1.
    indices : (h, w) uint8 array
        The output.
    gamut : GamutMapping, optional
        Applied to the pixels before dithering.
    """
    assert pixels.shape == indices.shape
    assert len(matcher.colors) <= MAX_COLORS
    ditherer = _Ditherer(pixels, matcher, gamut, indices)
    bands = split_range(len(pixels), BAND_ROWS)
    if method in DIFFUSION_WEIGHTS:
        weights = (DIFFUSION_WEIGHTS[method] * strength).astype(np.float32)
        error_limits = ditherer.compute_error_limits()
        thread_map(lambda rows: ditherer.diffuse_band(rows, weights, error_limits), bands)
    else:
        pattern = PATTERN_BUILDERS[method]()
        thread_map(lambda rows: ditherer.threshold_band(rows, pattern, strength), bands)


class _Ditherer:
    """The input, the output and the palette tables that the bands of one image share."""

    def __init__(self, pixels: Array, matcher: PaletteMatcher, gamut: GamutMapping | None, indices: Array) -> None:
        self._pixels = pixels
        self._matcher = matcher
        self._gamut = gamut
        self._indices = indices
        vectors = LINEAR_SPACE.to_vectors(matcher.colors, CHANNEL_COUNT)
        self._lower_bounds = vectors.min(axis=0)[:, None]
        self._upper_bounds = vectors.max(axis=0)[:, None]
        self._neighbors = matcher.find_neighbors(kernel.NEIGHBOR_COUNT)
        self._neighbor_vectors = np.ascontiguousarray(vectors[self._neighbors].transpose(0, 2, 1))

    def compute_error_limits(self) -> Array:
        """Return the (k, 4) largest error that a pixel inherits, by its nearest entry.

        An error beyond the distance to the farthest neighbor cannot be compensated, and would bleed into other areas.
        """
        offsets = self._neighbor_vectors - self._neighbor_vectors[:, :, :1]
        limits = np.abs(offsets).max(axis=2)
        if self._gamut is None:
            limits[:, 1:3] *= UNMAPPED_CHROMA_LIMIT
        return limits

    def diffuse_band(self, band: slice, weights: Array, error_limits: Array) -> None:
        """Dither the rows of `band` by error diffusion."""
        width = self._pixels.shape[1]
        errors = np.zeros((kernel.ERROR_ROWS, width + 2 * kernel.ERROR_MARGIN, CHANNEL_COUNT), np.float32)
        for rows in self._split_into_strips(max(band.start - WARMUP_ROWS, 0), band.stop):
            strip = self._prepare_strip(rows)
            indices = np.empty((rows.stop - rows.start, width), np.uint8)
            kernel.diffuse_errors(
                *strip, rows.start, self._neighbor_vectors, self._neighbors, error_limits, weights, errors, indices
            )
            warmup_count = max(band.start - rows.start, 0)
            self._indices[rows][warmup_count:] = indices[warmup_count:]

    def threshold_band(self, band: slice, pattern: Array, strength: float) -> None:
        """Dither the rows of `band` against the threshold `pattern`."""
        for rows in self._split_into_strips(band.start, band.stop):
            strip = self._prepare_strip(rows)
            indices = np.empty(self._indices[rows].shape, np.uint8)
            kernel.apply_thresholds(
                *strip, rows.start, self._neighbor_vectors, self._neighbors, pattern, strength, indices
            )
            self._indices[rows] = indices

    def _split_into_strips(self, start_row: int, stop_row: int) -> Iterator[slice]:
        for rows in split_rows((stop_row - start_row, self._pixels.shape[1]), STRIP_PIXELS):
            yield slice(start_row + rows.start, start_row + rows.stop)

    def _prepare_strip(self, rows: slice) -> _Strip:
        """Find the nearest entries of `rows`, and convert the pixels to linear light within the palette's bounds."""
        pixels = self._pixels[rows].ravel()
        nearest_indices = np.empty(len(pixels), np.int32)
        width = self._pixels.shape[1]
        self._matcher.map_pixels(pixels.reshape(-1, width), nearest_indices.reshape(-1, width))
        is_exact = (self._matcher.colors.take(nearest_indices) == pixels) | (pixels == 0)
        planes = LINEAR_SPACE.to_planes(pixels, CHANNEL_COUNT)
        if self._gamut is not None:
            self._gamut.map_planes(planes)
            mapped_indices = self._find_nearest_opaque(planes)[: len(pixels)]
            np.copyto(nearest_indices, mapped_indices, casting="unsafe", where=~is_exact)
            _assign_solid_colors(self._gamut, pixels, nearest_indices, is_exact)
        np.clip(planes, self._lower_bounds, self._upper_bounds, out=planes)
        return _Strip(planes, nearest_indices, is_exact.view(np.uint8))

    def _find_nearest_opaque(self, planes: Array) -> Array:
        """Return the index of the nearest opaque entry in `LINEAR_SPACE` for each column of `planes`."""
        opaque_indices = np.flatnonzero(~self._matcher.is_translucent)
        opaque_vectors = LINEAR_SPACE.to_vectors(self._matcher.colors[opaque_indices])
        return opaque_indices.take(NearestCentroidSearch(planes[:3]).assign(opaque_vectors).labels)


def _assign_solid_colors(gamut: GamutMapping, pixels: Array, indices: Array, is_exact: Array) -> None:
    """Give the (n,) pixels of `gamut.solid_colors` their entries in `indices`, and mark them in `is_exact`."""
    if len(gamut.solid_colors) == 0:
        return
    positions = np.searchsorted(gamut.solid_colors, pixels).clip(max=len(gamut.solid_colors) - 1)
    is_solid = (gamut.solid_colors.take(positions) == pixels) & ~is_exact
    np.copyto(indices, gamut.solid_indices.take(positions), casting="unsafe", where=is_solid)
    is_exact |= is_solid
