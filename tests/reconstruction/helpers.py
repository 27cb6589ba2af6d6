"""Images and distortion models for the tests of the reconstruction stage."""

import numpy as np

from imgquant.color import OPAQUE, XYB, pack_rgba
from imgquant.palette.matcher import PaletteMatcher
from imgquant.reconstruction.rdo.distortion import DistortionModel, DistortionParameters
from tests.helpers import make_photo

SEARCH_SPACE = XYB.scale_axes(0.5)  # Every color is within 0.5 of 0, as the deflate search requires.
DEFAULT_PARAMETERS = DistortionParameters(
    rate_weight=1e-4,
    left_feedback=0.5,
    above_feedback=0.25,
    outlier_penalty=0.02,
    pixel_error_weight=0.3,
    is_palette_coarse=True,
)


def pack_grays(levels):
    return np.asarray(levels).astype(np.uint32) * np.uint32(0x010101) | np.uint32(OPAQUE)


def pack_opaque(rgb):
    return pack_rgba(np.dstack([rgb, np.full(rgb.shape[:2], 255)]))


def make_gray_model(levels, exact_levels=(), **parameter_overrides):
    matcher = PaletteMatcher(pack_grays(levels), SEARCH_SPACE)
    return DistortionModel(matcher, pack_grays(exact_levels), DEFAULT_PARAMETERS._replace(**parameter_overrides))


def map_to_nearest(model, pixels):
    indices = np.empty(pixels.shape, np.uint8)
    model.matcher.map_pixels(pixels, indices)
    return indices


def make_panning_frames(frame_count=12, size=(200, 140)):
    """Return frames of a photo that pans horizontally, with a static left quarter."""
    width, height = size
    photo = make_photo((width + 2 * frame_count, height))
    frames = np.array([photo[:, 2 * index : 2 * index + width] for index in range(frame_count)])
    frames[:, :, : width // 4] = frames[0, :, : width // 4]
    return frames
