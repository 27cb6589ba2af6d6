"""Packed pixels, the sRGB transfer function, and the color spaces in which distances are measured.

A packed pixel is one little-endian uint32, with red in the low byte and alpha in the high byte, so that
comparing packed pixels compares their alpha first.

A translucent color has four coordinates: its offset from mid-gray times alpha, then alpha times half the
distance from black to white. The squared distance between two colors is then the mean of their squared errors
over black and over white, and the color of a fully transparent pixel has no effect.

References
----------
Ottosson, "A perceptual color space for image processing", 2020 (Oklab).
"""

from functools import cached_property

import numpy as np
lazy from numpy.typing import ArrayLike

from imgquant._kernels import colorspace as kernel
from imgquant.arrays import Array, allocate_planes

COLOR_SPACE_NAMES = ("oklab", "lab", "rgb")
ALPHA_SHIFT = 24  # The position of alpha in a packed pixel.
OPAQUE = 0xFF000000  # The smallest packed pixel with alpha 255.
HALF_OPAQUE = 0x80000000  # The smallest packed pixel with alpha 128.
MIN_VISIBLE = 0x01000000  # The smallest packed pixel with alpha 1.
LUMINANCE_WEIGHTS = np.array([0.2126, 0.7152, 0.0722])  # Of linear red, green and blue (ITU-R BT.709).

_NO_TOE = (1e-12, 1.0, 0.0)  # A pure cube root, except at 0, where the kernel's Newton iteration diverges.
_NO_CUBE_ROOT = (-1, 0, 0)  # A negative toe threshold tells the kernel that the space is affine in the levels.


def srgb_to_linear(encoded: Array) -> Array:
    """Convert sRGB values to linear light (IEC 61966-2-1); both range from 0 to 1."""
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


def linear_to_srgb(linear: Array) -> Array:
    """Convert linear light, clipped to the range 0 to 1, to sRGB values in that range (IEC 61966-2-1)."""
    linear = np.clip(linear, 0, 1)
    return np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)


SRGB_TO_LINEAR = srgb_to_linear(np.arange(256) / 255).astype(np.float32)  # Indexed by 8-bit level.


def pack_rgba(rgba: Array) -> Array:
    """Return (..., 4) 8-bit RGBA as (...) packed pixels, without a copy if it is contiguous uint8."""
    return np.ascontiguousarray(rgba, np.uint8).view(np.uint32)[..., 0]


def unpack_rgba(pixels: Array) -> Array:
    """Return (...) packed pixels as (..., 4) uint8 RGBA, without a copy if they are contiguous uint32."""
    return np.ascontiguousarray(pixels, np.uint32)[..., None].view(np.uint8)


def composite_over(pixels: Array, background_rgb: tuple[int, int, int]) -> Array:
    """Composite packed pixels over an opaque color. Opaque input is returned without a copy."""
    if pixels.min() >= OPAQUE:
        return pixels
    rgba = unpack_rgba(pixels).astype(np.uint16)
    alpha = rgba[..., 3:]
    background = np.array([*background_rgb, 0], np.uint16)
    blended = (rgba * alpha + background * (255 - alpha) + 127) // 255
    return pack_rgba(blended) | OPAQUE


def _invert_transform(transform: Array) -> Array:
    """Return the inverse of a 3x4 affine matrix."""
    inverse = np.linalg.inv(transform[:, :3])
    return np.column_stack([inverse, -(inverse * transform[:, 3]).sum(axis=1)])


class ColorSpace:
    """A color space of the form that CIELAB, Oklab and XYB share, with its origin at mid-gray.

    The coordinates are ``output_matrix @ f(input_matrix @ linear_rgb + bias) + offset``, where ``f`` is a cube
    root with a linear toe. Without `input_matrix` they are ``output_matrix @ levels + offset``, for sRGB
    levels from 0 to 255.

    Parameters
    ----------
    output_matrix : ndarray of shape (3, 3)
        The matrix from nonlinear responses to coordinates.
    input_matrix : ndarray of shape (3, 3), optional
        The matrix from linear RGB to linear responses. Each row sums to 1.
    bias : float, default 0
        Added to the linear responses, which limits the slope of the cube root near black.
    toe : tuple of float, optional
        The threshold at or below which ``f`` is linear, and its slope and intercept there.
    alpha_weight : float, default 1
        A factor on the fourth coordinate.

    Attributes
    ----------
    offset : ndarray of shape (3,)
        The translation that puts the midpoint of black and white at the origin.
    black : ndarray of shape (3,), float32
        The coordinates of black. Subtract it to get the space's conventional coordinates.
    black_white_distance : float
        The Euclidean distance from black to white.
    alpha_scale : float
        The fourth coordinate of an opaque color.
    """

    def __init__(
        self,
        output_matrix: Array,
        input_matrix: Array | None = None,
        bias: float = 0.0,
        toe: tuple[float, float, float] = _NO_TOE,
        alpha_weight: float = 1.0,
    ) -> None:
        self.output_matrix = output_matrix
        self.input_matrix = input_matrix
        self.bias = bias
        self.toe = toe
        black, white = self._compute_black_white_responses()[:, None] * output_matrix.sum(axis=1)
        self.offset = -(black + white) / 2
        self.black = (black + self.offset).astype(np.float32)
        self.black_white_distance = float(np.sqrt(np.square(white - black).sum()))
        self.alpha_scale = alpha_weight * self.black_white_distance / 2

    def _compute_black_white_responses(self) -> Array:
        """Return the nonlinear responses to black and to white, which are equal in all three channels."""
        if self.input_matrix is None:
            return np.array([0.0, 255.0])
        threshold, slope, intercept = self.toe
        linear = np.array([self.bias, 1 + self.bias])
        return np.where(linear > threshold, np.cbrt(linear), slope * linear + intercept)

    @cached_property
    def kernel_parameters(self) -> Array:
        """The (28,) float32 parameters of the conversion kernels: two 3x4 affine matrices, the toe, `alpha_scale`."""
        return self._pack_parameters(*self._build_transforms()).astype(np.float32)

    @cached_property
    def inverse_parameters(self) -> Array:
        """The (28,) float64 parameters of the conversion to pixels, with the inverse matrices in reverse order."""
        input_transform, output_transform = self._build_transforms()
        return self._pack_parameters(_invert_transform(output_transform), _invert_transform(input_transform))

    def _build_transforms(self) -> tuple[Array, Array]:
        """Return the 3x4 affine matrices that precede and follow the cube root."""
        input_matrix = np.eye(3) if self.input_matrix is None else self.input_matrix
        return np.column_stack([input_matrix, [self.bias] * 3]), np.column_stack([self.output_matrix, self.offset])

    def _pack_parameters(self, first_transform: Array, second_transform: Array) -> Array:
        toe = _NO_CUBE_ROOT if self.input_matrix is None else self.toe
        return np.concatenate([first_transform, second_transform, toe, self.alpha_scale], axis=None)

    def scale_axes(self, weights: ArrayLike, alpha_weight: float = 1.0) -> ColorSpace:
        """Return a copy with the color axes multiplied by `weights` (one or three values) and a new `alpha_weight`."""
        output_matrix = self.output_matrix * np.reshape(weights, (-1, 1))
        return ColorSpace(output_matrix, self.input_matrix, self.bias, self.toe, alpha_weight)

    def to_planes(self, pixels: Array, dimensions: int) -> Array:
        """Convert packed pixels to coordinates in the layout of the clustering kernels.

        Parameters
        ----------
        pixels : ndarray of uint32
            Packed pixels, of any shape.
        dimensions : {3, 4}
            3 ignores alpha, and 4 premultiplies by it.

        Returns
        -------
        ndarray of shape (dimensions, padded_count), float32
            The coordinates, padded to a multiple of `BLOCK_SIZE` with copies of the last pixel.
        """
        planes = allocate_planes(dimensions, pixels.size)
        kernel.convert_pixels(pixels.ravel(), SRGB_TO_LINEAR, self.kernel_parameters, planes)
        return planes

    def to_vectors(self, pixels: Array, dimensions: int = 3) -> Array:
        """Convert packed pixels to (n, dimensions) float32 coordinates; see `to_planes`."""
        planes = np.empty((dimensions, pixels.size), np.float32)
        kernel.convert_pixels(pixels.ravel(), SRGB_TO_LINEAR, self.kernel_parameters, planes)
        return planes.T

    def to_pixels(self, vectors: Array) -> Array:
        """Convert (n, 3 or 4) coordinates to packed pixels, clipped to sRGB. A transparent color becomes 0."""
        pixels = np.empty(vectors.shape[0], np.uint32)
        kernel.convert_vectors(np.asarray(vectors, np.float64), self.inverse_parameters, pixels)
        return pixels


RGB = ColorSpace(np.eye(3))

_XYZ_FROM_RGB = np.array(
    [
        [0.412453, 0.357580, 0.180423],
        [0.212671, 0.715160, 0.072169],
        [0.019334, 0.119193, 0.950227],
    ]
)
_D65_WHITE = np.array([[0.95047], [1.0], [1.08883]])
_LAB_FROM_XYZ = np.array([[0, 116, 0], [500, -500, 0], [0, 200, -200]])
LAB = ColorSpace(_LAB_FROM_XYZ, _XYZ_FROM_RGB / _D65_WHITE, toe=(0.008856, 7.787, 16 / 116))

_LMS_FROM_RGB = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ]
)
_OKLAB_FROM_LMS = np.array(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ]
)
OKLAB = ColorSpace(_OKLAB_FROM_LMS, _LMS_FROM_RGB)

# Oklab adapted to dithering. The bias models a display's flare, which hides the steps between the darkest levels.
# Each axis is weighted by the visibility of an error along it after diffusion to neighboring pixels.
_DITHER_AXIS_WEIGHTS = np.array([[1], [0.9], [1.05]])
DITHER_OKLAB = ColorSpace(_OKLAB_FROM_LMS * _DITHER_AXIS_WEIGHTS, _LMS_FROM_RGB, bias=0.008, alpha_weight=1.1)

# JPEG XL's XYB as SSIMULACRA2 scales it, with the axes in the order Y, X, B - Y.
_OPSIN_FROM_RGB = np.array([[0.30, 0.622, 0.078], [0.23, 0.692, 0.078], [0.243423, 0.204767, 0.551810]])
_XYB_FROM_OPSIN = np.array([[0.5, 0.5, 0], [7, -7, 0], [-0.5, -0.5, 1]])
XYB = ColorSpace(_XYB_FROM_OPSIN, _OPSIN_FROM_RGB, bias=0.003793073)

COLOR_SPACES = frozendict(oklab=OKLAB, lab=LAB, rgb=RGB)
