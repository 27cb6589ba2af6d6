"""Colors as feature vectors, in the conventional units of a color space, with black at the origin."""

import numpy as np

from imgquant._kernels import colorspace as colorspace_kernel
from imgquant.arrays import Array
from imgquant.color import OPAQUE, ColorSpace, srgb_to_linear
from imgquant.core.image import Frame
from imgquant.features.sampling import PixelIndex
from imgquant.io.conversion import scale_to_unit_range


def extract_color_planes(frame: Frame, index: PixelIndex, space: ColorSpace) -> Array:
    """Return the (3, n) coordinates of the pixels at `index`, at the full precision of the stored values."""
    if frame.values.dtype == np.uint8 or frame.values.shape[2] == 1:
        return space.to_vectors(frame.pixels[index]).T - space.black[:, None]
    levels = frame.values[index].reshape(-1, 3).T
    if not levels.size:
        return np.empty((3, 0), np.float32)
    if space.input_matrix is None:  # The coordinates of the RGB space are 8-bit sRGB levels.
        return 255 * scale_to_unit_range(levels)
    planes = np.ascontiguousarray(srgb_to_linear(scale_to_unit_range(levels)), np.float32)
    colorspace_kernel.convert_linear_rgb(space.kernel_parameters, planes)
    return planes - space.black[:, None]


def convert_pixels_to_vectors(pixels: Array, space: ColorSpace) -> Array:
    """Return the (n, 3) coordinates of (n,) packed pixels, ignoring alpha."""
    if not len(pixels):
        return np.empty((0, 3), np.float32)
    return space.to_vectors(pixels | OPAQUE) - space.black


def convert_vectors_to_pixels(vectors: Array, space: ColorSpace) -> Array:
    """Return the opaque packed pixels of (n, 3) coordinates."""
    return space.to_pixels(vectors + space.black)
