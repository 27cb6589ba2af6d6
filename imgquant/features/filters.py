"""Features that depend on a pixel's neighborhood: background correction, multiscale texture and smoothing.

Each filter returns only the pixels whose whole neighborhood it was given, so its result is smaller than its input.
A tile that is read with a halo therefore gives exactly the values of the whole image.
"""

import math
from typing import NamedTuple

import numpy as np
lazy from scipy import ndimage

from imgquant.arrays import Array
lazy from imgquant._kernels import texture as texture_kernel

POLARITIES = ("bright", "dark")
LIGHTNESS_SPACES = ("lab", "oklab")  # Their first channel is lightness, and the others are chroma.
MAX_SIGMA = 100  # In pixels. The limits bound the halo, and so the memory of a tile.
MAX_BACKGROUND_WIDTH = 1000
GAUSSIAN_TRUNCATE = 3  # The radius of a Gaussian filter, in sigmas.

FINE_TEXTURE_SCALES = (0.5, 1.0, 2.0)
COARSE_TEXTURE_SCALES = (1.0, 2.0, 4.0, 8.0)
TEXTURE_FEATURE_COUNT = 4  # At each scale: two Hessian eigenvalues, and the gradient and Laplacian energies.
ENERGY_SIGMA_RATIO = 2  # Energy is averaged over this multiple of the scale, to cover a period of the texture.
MAX_TEXTURED_BAND_COUNT = 4  # More bands are represented by their mean, which bounds the number of features.


class Filters(NamedTuple):
    """The filters that are applied to the channels of an image, in this order.

    Attributes
    ----------
    background : float
        The width in pixels of the window whose background is subtracted, or 0.
    polarity : {"bright", "dark"}
        The side of that background on which the objects are.
    texture_scales : tuple of float
        The sigmas at which texture features are added.
    sigma : float
        The sigma by which every feature is smoothed.
    """

    background: float = 0.0
    polarity: str = "bright"
    texture_scales: tuple[float, ...] = ()
    sigma: float = 0.0

    @property
    def radius(self) -> int:
        """The number of pixels by which `apply` shrinks each side."""
        texture_radius = max(map(_compute_texture_radius, self.texture_scales), default=0)
        return 2 * int(self.background / 2) + texture_radius + compute_gaussian_radius(self.sigma)

    def apply(self, channels: Array, has_lightness: bool) -> Array:
        """Convert float32 (c, h + 2 * radius, w + 2 * radius) `channels` to (d, h, w) features.

        If `has_lightness`, the first channel is lightness and the others are chroma, which has no background.
        """
        if self.background:
            channels = _subtract_background(channels, int(self.background / 2), self.polarity, has_lightness)
        if self.texture_scales:
            channels = _add_texture(channels, self.texture_scales, has_lightness)
        return blur_planes(channels, self.sigma)


def count_features(channel_count: int, scale_count: int, has_lightness: bool) -> int:
    """Return the number of features that `Filters.apply` gives for `scale_count` texture scales."""
    if channel_count > MAX_TEXTURED_BAND_COUNT:
        return channel_count + scale_count * (1 + TEXTURE_FEATURE_COUNT)
    textured_count = 1 if has_lightness else channel_count
    return channel_count + scale_count * (channel_count + textured_count * TEXTURE_FEATURE_COUNT)


def compute_gaussian_radius(sigma: float) -> int:
    """Return the number of pixels by which `blur_planes` shrinks each side."""
    return round(GAUSSIAN_TRUNCATE * sigma)


def blur_planes(planes: Array, sigma: float) -> Array:
    """Apply a Gaussian filter to (c, h, w) planes, which shrinks each side by `compute_gaussian_radius`."""
    radius = compute_gaussian_radius(sigma)
    if not radius:
        return planes
    weights = [math.exp(-0.5 * (offset / sigma) ** 2) for offset in range(radius + 1)]
    normalized_weights = (np.array(weights) / (2 * math.fsum(weights) - 1)).astype(np.float32)
    plane_count, height, width = planes.shape
    blurred = np.empty((plane_count, height - 2 * radius, width - 2 * radius), np.float32)
    row_buffer = np.empty(width, np.float32)
    for plane, output in zip(planes, blurred, strict=True):
        texture_kernel.blur_plane(np.ascontiguousarray(plane, np.float32), normalized_weights, row_buffer, output)
    return blurred


def crop_planes(planes: Array, margin: int) -> Array:
    """Return a view of (..., h, w) planes without `margin` pixels on each side."""
    height, width = planes.shape[-2:]
    return planes[..., margin : height - margin, margin : width - margin]


def fill_nodata(channels: Array, valid: Array, radius: int) -> Array:
    """Replace each invalid pixel by the weighted mean of the valid ones within `radius`, so that filters see no edge.

    The result is smaller than (c, h, w) `channels` by `radius` on each side.
    """
    channels = np.where(valid, channels, np.float32(0))
    sums = blur_planes(channels, radius / GAUSSIAN_TRUNCATE)
    weights = blur_planes(valid[None].astype(np.float32), radius / GAUSSIAN_TRUNCATE)
    means = sums / np.maximum(weights, np.finfo(np.float32).tiny)
    return np.where(crop_planes(valid, radius), crop_planes(channels, radius), means)


def _subtract_background(channels: Array, window_radius: int, polarity: str, has_lightness: bool) -> Array:
    """Apply the white top-hat for bright objects, and the negated black top-hat for dark ones."""
    estimate_background = ndimage.grey_opening if polarity == "bright" else ndimage.grey_closing
    corrected = channels.copy()
    for channel in corrected[:1] if has_lightness else corrected:
        channel -= estimate_background(channel, 2 * window_radius + 1)
    return crop_planes(corrected, 2 * window_radius)


def _compute_texture_radius(scale: float) -> int:
    return compute_gaussian_radius(scale) + 1 + compute_gaussian_radius(ENERGY_SIGMA_RATIO * scale)


def _add_texture(channels: Array, scales: tuple[float, ...], has_lightness: bool) -> Array:
    """Return `channels`, then the smoothed channels at each scale, and then the texture features at each scale."""
    radius = max(map(_compute_texture_radius, scales))
    features = [crop_planes(channels, radius)]
    if len(channels) > MAX_TEXTURED_BAND_COUNT:
        channels = channels.mean(axis=0, keepdims=True)
    texture_features: list[Array] = []
    for scale in scales:
        smoothed = blur_planes(crop_planes(channels, radius - _compute_texture_radius(scale)), scale)
        features.append(crop_planes(smoothed, _compute_texture_radius(scale) - compute_gaussian_radius(scale)))
        for plane in smoothed[:1] if has_lightness else smoothed:
            texture_features.extend(_compute_texture_features(plane, ENERGY_SIGMA_RATIO * scale))
    return np.concatenate(features + texture_features)


def _compute_texture_features(plane: Array, energy_sigma: float) -> tuple[Array, Array]:
    """Return the two Hessian eigenvalues of a smoothed plane, and its gradient and Laplacian energies."""
    derivatives = np.empty((3, *crop_planes(plane, 1).shape), np.float32)
    texture_kernel.compute_derivatives(plane, derivatives)
    eigenvalues = crop_planes(derivatives[1:], compute_gaussian_radius(energy_sigma)).copy()
    derivatives[1] += derivatives[2]
    np.abs(derivatives[1], out=derivatives[1])
    # The square root equalizes the spread of weak and strong textures. Unlike a logarithm, it is exactly rounded.
    return eigenvalues, np.sqrt(blur_planes(derivatives[:2], energy_sigma))
