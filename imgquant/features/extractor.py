"""The mapping from a frame's pixels to the vectors that are clustered and classified."""

from typing import NamedTuple

import numpy as np

from imgquant.arrays import Array, Box
from imgquant.color import COLOR_SPACES, ColorSpace
from imgquant.core.image import Frame, Image
from imgquant.features.bands import VALUES_SPACE, compute_valid_mask, extract_band_planes
from imgquant.features.color import extract_color_planes
from imgquant.features.filters import LIGHTNESS_SPACES, Filters, crop_planes, fill_nodata
from imgquant.features.knee import Knee
from imgquant.features.sampling import PixelIndex, Positions, sample_valid_positions
from imgquant.features.windows import group_by_tile, locate_window
from imgquant.parallel import thread_map

NO_FILTERS = Filters()


class FeatureExtractor(NamedTuple):
    """An immutable definition of a feature space.

    Attributes
    ----------
    space : str
        The name of a color space, or `VALUES_SPACE` for stored band values.
    bands : tuple of int
        The 1-based bands that are extracted in `VALUES_SPACE`.
    band_count : int
        The number of bands that an image must have in `VALUES_SPACE`.
    axis_weights : tuple of float
        A scale factor for each feature. Empty if all are 1.
    knee : Knee or None
        The saturating curve that is applied to a single band.
    filters : Filters
        The filters that derive the features from the colors or bands of a neighborhood.
    origin, whitening : tuple
        The (d,) vector that is subtracted from the features, and the (d, d) matrix that then scales them, or empty.
    """

    space: str
    bands: tuple[int, ...] = ()
    band_count: int = 0
    axis_weights: tuple[float, ...] = ()
    knee: Knee | None = None
    filters: Filters = NO_FILTERS
    origin: tuple[float, ...] = ()
    whitening: tuple[tuple[float, ...], ...] = ()

    @property
    def halo(self) -> int:
        """The radius in pixels of the neighborhood on which a pixel's features depend."""
        return 2 * self.filters.radius  # Half of it fills the missing data that the filters read.

    @property
    def uses_bands(self) -> bool:
        """Whether the features are stored band values rather than colors."""
        return self.space == VALUES_SPACE

    @property
    def color_space(self) -> ColorSpace:
        """The color space of the features. It is defined only if `uses_bands` is false."""
        return COLOR_SPACES[self.space]

    def compute_valid_mask(self, frame: Frame) -> Array | None:
        """Return the (height, width) mask of pixels that have features, or None if all do."""
        return compute_valid_mask(frame, self.bands)

    def extract_channels(self, frame: Frame, index: PixelIndex) -> Array:
        """Return the (c, n) unfiltered colors or band values of the pixels at `index`."""
        if self.uses_bands:
            return extract_band_planes(frame.values[index], self.bands)
        return extract_color_planes(frame, index, self.color_space)

    def extract_tile(self, frame: Frame, box: Box, valid: Array | None, margin: int = 0) -> Array:
        """Return the (d, h, w) unscaled features of `box`, widened by `margin` and mirrored at the frame's edges.

        `valid` is the result of `compute_valid_mask`. The features of invalid pixels are arbitrary, but finite.
        """
        radius = self.filters.radius
        fill_radius = 0 if valid is None else radius
        window = locate_window(frame.values.shape, box, margin + radius + fill_radius)
        channels = window.pad(self.extract_channels(frame, window.box).reshape(-1, *window.shape))
        if valid is not None and not valid[window.box].all():
            window_valid = window.pad(valid[window.box])
            channels = fill_nodata(channels, window_valid, radius) if radius else np.where(window_valid, channels, 0)
        else:
            channels = crop_planes(channels, fill_radius)
        if not radius:
            return channels
        return self.filters.apply(channels.astype(np.float32, copy=False), self._has_lightness)

    def extract_planes(self, frame: Frame, positions: Positions) -> Array:
        """Return the (d, n) unscaled features at `positions`, filtering only the tiles that contain some."""
        if not self.halo:
            return self.extract_channels(frame, positions)
        valid = self.compute_valid_mask(frame)
        rows, columns = positions
        if not len(rows):
            return self.extract_tile(frame, (slice(0, 1), slice(0, 1)), valid)[:, 0, :0]

        def extract_group(indices: Array) -> Array:
            top = int(rows[indices].min())
            left = int(columns[indices].min())
            box = slice(top, int(rows[indices].max()) + 1), slice(left, int(columns[indices].max()) + 1)
            return self.extract_tile(frame, box, valid)[:, rows[indices] - top, columns[indices] - left]

        groups = group_by_tile(positions, self.halo)
        return np.hstack(thread_map(extract_group, groups))[:, np.argsort(np.concatenate(groups))]

    def scale_planes(self, planes: Array) -> Array:
        """Convert (d, n) unscaled features to the space in which distance is measured."""
        if self.knee is not None:
            planes = self.knee.compress_values(planes)
        if self.axis_weights:
            planes = planes * np.array(self.axis_weights, planes.dtype)[:, None]
        if self.whitening:  # Unlike BLAS, `einsum` does not select its order of additions by the processor.
            planes = np.einsum("ij,jn->in", self.whitening, planes - np.array(self.origin)[:, None])
        return planes

    def sample_planes(self, image: Image, sample_count: int) -> tuple[Array, Array]:
        """Sample about `sample_count` valid pixels over all frames.

        Returns
        -------
        planes : (d, n) ndarray
            The unscaled features.
        weights : (n,) ndarray
            The number of pixels that each sample represents.
        """
        frame_planes = []
        frame_weights = []
        for frame in image.iterate_frames():
            valid = self.compute_valid_mask(frame)
            valid_count = image.width * image.height if valid is None else np.count_nonzero(valid)
            step = valid_count * image.frame_count / sample_count
            planes = self.extract_planes(frame, sample_valid_positions(frame.values.shape[:2], step, valid))
            frame_planes.append(planes)
            frame_weights.append(np.full(planes.shape[1], valid_count / max(planes.shape[1], 1)))
        return np.hstack(frame_planes), np.hstack(frame_weights)

    @property
    def _has_lightness(self) -> bool:
        """Whether the channels are a lightness and two chroma coordinates."""
        return self.space in LIGHTNESS_SPACES
