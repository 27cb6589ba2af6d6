"""The distortion model that the deflate search, the LZW search and palette refinement all minimize.

Let e(p) be the chosen color minus the source color at pixel p. With the masks a and f, which decrease as the local
variance grows, the cost of a pixel in bits is::

    residual(p)   = a(p) e(p) + a weighted sum of the residuals to the left and above
    pixel_cost(p) = |pixel_error_weight f(p) e(p)|^2 / rate_weight
    cost(p)       = |residual(p)|^2 / rate_weight + pixel_cost(p) + outlier_penalty pixel_cost(p)^2

The residual is the error after a causal low-pass filter, so minimizing it is error diffusion. The second term bounds
the error of single pixels, which suppresses streaks, and the third suppresses isolated pixels with a large error.
`imgquant.reconstruction.rdo.parameters` chooses the weights for an image.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from imgquant._kernels import masking
from imgquant.arrays import Array
from imgquant.color import OPAQUE, XYB
from imgquant.core.image import MAX_COLORS
from imgquant.palette.matcher import PaletteMatcher

# A mask is (1 + variance / MASKING_VARIANCE) ** -exponent.
MASKING_VARIANCE = 0.001  # The local variance, in XYB, at which texture begins to hide errors.
RESIDUAL_MASKING_EXPONENT = 0.32
PIXEL_MASKING_EXPONENT = 0.18

NEIGHBOR_COUNT = 16  # Candidate entries for each pixel; equal to the constant in _kernels/distortion.pxd.
VECTOR_SIZE = 4  # The kernels read three color coordinates and alpha, even for an opaque palette.

# The constraints on a pixel's entry, from the weakest to the strongest; equal to those in _kernels/distortion.pxd.
UNCONSTRAINED = 0
OPAQUE_ONLY = 1
LOCKED = 2  # The pixel keeps its initial index.

_IMPOSSIBLE_PIXEL = 1  # Every pixel with alpha 0 is packed as 0, so none has this value.


class DistortionParameters(NamedTuple):
    """The weights of the distortion model, for one image and one palette.

    Attributes
    ----------
    rate_weight : float
        Lambda: the squared error that one bit is worth.
    left_feedback, above_feedback : float
        The fraction of the residual that a pixel inherits from its left neighbor, and from the pixel above.
    outlier_penalty : float
        The weight of the squared pixel cost.
    pixel_error_weight : float
        The weight of a pixel's unfiltered error, relative to its residual.
    is_palette_coarse : bool
        Whether the quantization error is large enough to justify palette refinement.
    """

    rate_weight: float
    left_feedback: float
    above_feedback: float
    outlier_penalty: float
    pixel_error_weight: float
    is_palette_coarse: bool


class SearchTargets(NamedTuple):
    """A rectangle of source pixels in the layout of the search kernels.

    Attributes
    ----------
    planes : (3 or 4, at least h * w) float32 array
        The coordinates of the pixels.
    masks : (2, h, w) float32 array
        The weight of the error in the residual, ``a / sqrt(rate_weight)``, and the weight of the squared error in the
        pixel cost, ``(pixel_error_weight * f) ** 2 / rate_weight``.
    constraints : (h, w) uint8 array
        `UNCONSTRAINED`, `OPAQUE_ONLY` or `LOCKED`.
    """

    planes: Array
    masks: Array
    constraints: Array


class DistortionModel:
    """The distortion model for one palette. It is not modified after construction, so threads may share it.

    Parameters
    ----------
    matcher : PaletteMatcher
        The palette, and the color space in which errors are measured.
    exact_colors : (n,) uint32 array
        Packed colors that must be reproduced exactly wherever the palette contains them.
    parameters : DistortionParameters
        The weights.

    Attributes
    ----------
    is_entry_fixed : (k,) bool array
        Whether an entry is an exact color or the transparent one. Refinement does not move such an entry, and pixels
        of its color are locked to it.
    palette_vectors : (256, 4) float32 array
        The coordinates of the entries, padded with zeros.
    kernel_weights : dict
        The fields of the kernels' ``DistortionWeights`` struct.
    """

    def __init__(self, matcher: PaletteMatcher, exact_colors: Array, parameters: DistortionParameters) -> None:
        self.matcher = matcher
        self.exact_colors = exact_colors
        self.parameters = parameters
        colors = matcher.colors
        self.is_entry_fixed = (colors[:, None] == exact_colors).any(axis=1) | (colors == 0)
        self.palette_vectors = np.zeros((MAX_COLORS, VECTOR_SIZE), np.float32)
        self.palette_vectors[: len(colors), : matcher.dimensions] = matcher.vectors
        self.kernel_weights = {
            "left_feedback": parameters.left_feedback,
            "above_feedback": parameters.above_feedback,
            "outlier_penalty": parameters.outlier_penalty,
        }

    @cached_property
    def neighbors(self) -> Array:
        """(256, 16) int32: the candidate entries of a pixel, indexed by its initial entry, which comes first."""
        table = np.zeros((MAX_COLORS, NEIGHBOR_COUNT), np.int32)
        table[: len(self.matcher.colors)] = self.matcher.find_neighbors(NEIGHBOR_COUNT)
        return table

    def replace_colors(self, colors: Array) -> DistortionModel:
        """Return a model with the same weights for the (k,) packed `colors`."""
        return DistortionModel(PaletteMatcher(colors, self.matcher.space), self.exact_colors, self.parameters)

    def compute_targets(self, pixels: Array, indices: Array, temporal_weights: Array | None = None) -> SearchTargets:
        """Convert a rectangle of pixels to the input of a search.

        Parameters
        ----------
        pixels : (h, w) uint32 array
            Packed source pixels.
        indices : (h, w) uint8 array
            The initial index of each pixel.
        temporal_weights : (h, w) float32 array, optional
            The factor of each pixel's cost in an animation. A pixel of weight 0 is locked to its initial index.

        Returns
        -------
        SearchTargets
        """
        planes = self.matcher.space.to_planes(pixels, self.matcher.dimensions)
        masks = self._compute_masks(planes, *pixels.shape)
        constraints = self._compute_constraints(pixels, indices)
        if temporal_weights is not None:
            masks[0] *= np.sqrt(temporal_weights, dtype=np.float32)  # The residual is squared after masking.
            masks[1] *= temporal_weights
            _add_constraint(constraints, temporal_weights == 0, LOCKED)
        return SearchTargets(planes, masks, constraints)

    def _compute_masks(self, planes: Array, height: int, width: int) -> Array:
        """Return the (2, height, width) masks of `SearchTargets`."""
        rate_weight = self.parameters.rate_weight
        space_scale = self.matcher.space.black_white_distance / XYB.black_white_distance
        variance_threshold = MASKING_VARIANCE * space_scale**2
        residual_curve = {
            "variance_threshold": variance_threshold,
            "exponent": RESIDUAL_MASKING_EXPONENT,
            "scale": rate_weight**-0.5,
        }
        pixel_curve = {
            "variance_threshold": variance_threshold,
            "exponent": 2 * PIXEL_MASKING_EXPONENT,  # This mask multiplies the squared error.
            "scale": self.parameters.pixel_error_weight**2 / rate_weight,
        }
        moments = np.zeros((len(planes) + 1, (height + 1) // 2, (width + 1) // 2), np.float32)
        row_buffer = np.empty(width + masking.ROW_BUFFER_PADDING, np.float32)
        masks = np.empty((2, height, width), np.float32)
        masking.compute_masks(planes, residual_curve, pixel_curve, moments, row_buffer, masks)
        return masks

    def _compute_constraints(self, pixels: Array, indices: Array) -> Array:
        """Keep opaque pixels opaque, and lock each pixel that equals its initial entry if that entry is fixed."""
        constraints = np.full(pixels.shape, UNCONSTRAINED, np.uint8)
        if self.matcher.has_alpha:
            _add_constraint(constraints, pixels >= OPAQUE, OPAQUE_ONLY)
        if self.is_entry_fixed.any():
            fixed_colors = np.where(self.is_entry_fixed, self.matcher.colors, _IMPOSSIBLE_PIXEL)
            _add_constraint(constraints, fixed_colors.take(indices) == pixels, LOCKED)
        return constraints


def _add_constraint(constraints: Array, mask: Array, constraint: int) -> None:
    """Raise `constraints` to `constraint` where `mask` is true. Masked assignment is far slower on a noisy mask."""
    np.maximum(constraints, mask * np.uint8(constraint), out=constraints)
