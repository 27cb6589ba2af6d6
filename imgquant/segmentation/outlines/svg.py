"""Encode outlines as SVG."""

import html
import re
from collections.abc import Iterable

import numpy as np

from imgquant.arrays import Array
from imgquant.segmentation.outlines.features import Feature

NON_XML_CHARACTER_PATTERN = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"


def encode_svg(features: Iterable[Feature], width: int, height: int) -> bytes:
    """Encode a filled path for each feature, with its name as the title.

    Parameters
    ----------
    features : iterable of Feature
        The outlines of one page, in pixel coordinates.
    width, height : int
        The size of the page in pixels.

    Returns
    -------
    bytes
        UTF-8 XML. Antialiasing is off, because it lets the background show between neighboring paths.
    """
    header = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        'shape-rendering="crispEdges" fill-rule="evenodd">'
    )
    return "\n".join([header, *map(_format_path, features), "</svg>\n"]).encode()


def _format_path(feature: Feature) -> str:
    title = html.escape(re.sub(NON_XML_CHARACTER_PATTERN, "\ufffd", feature.name))
    path_data = "".join(map(_format_ring, feature.rings))
    return f'<path fill="#{bytes(feature.color).hex()}" d="{path_data}"><title>{title}</title></path>'


def _format_ring(ring: Array) -> str:
    commands = (f"h{x_step}" if x_step else f"v{y_step}" for x_step, y_step in np.diff(ring, axis=0).tolist())
    return f"M{ring[0, 0]} {ring[0, 1]}{''.join(commands)}z"
