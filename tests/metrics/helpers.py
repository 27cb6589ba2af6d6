"""Conversion of test images to the packed pixels that the metrics take."""

import numpy as np

from imgquant.color import pack_rgba


def pack_rgb(rgb, alpha=255):
    return pack_rgba(np.dstack([rgb, np.full(rgb.shape[:2], alpha, np.uint8)]))
