"""Encode outlines as a ZIP file for ImageJ's ROI Manager."""

import io
import zipfile
from collections.abc import Iterable

import numpy as np
lazy import roifile

from imgquant.arrays import Array
from imgquant.palette.swatch import OPAQUE_ALPHA
from imgquant.segmentation.outlines.features import Feature

MAX_POLYGON_COORDINATE = 32_767  # A polygon has 16-bit coordinates, and a composite ROI has floats.
MOVE_TO = 0  # The segment types of java.awt.geom.PathIterator.
LINE_TO = 1
CLOSE = 4
UNIX_SYSTEM = 3  # The default of a ZIP entry depends on the platform.
MAX_ENTRY_NAME_LENGTH = 100


def encode_rois(features: Iterable[Feature]) -> bytes:
    """Encode a ROI for each feature. One with holes or several parts is a composite ROI.

    Parameters
    ----------
    features : iterable of Feature
        The outlines in pixel coordinates.

    Returns
    -------
    bytes
        The ZIP file, which has no timestamps.
    """
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for number, feature in enumerate(features, 1):
            entry = zipfile.ZipInfo(_format_entry_name(number, feature.name))
            entry.create_system = UNIX_SYSTEM
            archive.writestr(entry, _build_roi(feature).tobytes(), zipfile.ZIP_DEFLATED)
    return file.getvalue()


def _format_entry_name(number: int, name: str) -> str:
    """Return a unique file name without separators. The ROI itself holds the exact name."""
    safe_name = "".join(character if character.isalnum() else "-" for character in name[:MAX_ENTRY_NAME_LENGTH])
    return f"{number:04}-{safe_name}.roi"


def _build_roi(feature: Feature) -> roifile.ImagejRoi:
    rings = feature.rings
    vertices = np.concatenate(rings)
    roi = roifile.ImagejRoi(name=feature.name, stroke_color=bytes([OPAQUE_ALPHA, *feature.color]))
    roi.left, roi.top = vertices.min(axis=0).tolist()
    roi.right, roi.bottom = vertices.max(axis=0).tolist()
    if feature.position:
        roi.z_position = feature.position.z_index + 1
        roi.t_position = feature.position.time_index + 1
    if len(rings) == 1 and max(roi.right, roi.bottom) <= MAX_POLYGON_COORDINATE:
        roi.roitype = roifile.ROI_TYPE.TRACED
        roi.n_coordinates = len(vertices)
        roi.integer_coordinates = vertices - [roi.left, roi.top]
    else:
        path = np.concatenate([_build_path(ring) for ring in rings])
        roi.roitype = roifile.ROI_TYPE.RECT
        roi.multi_coordinates = path
        roi.shape_roi_size = len(path)
    return roi


def _build_path(ring: Array) -> Array:
    segments = np.column_stack([np.full(len(ring), LINE_TO), ring])
    segments[0, 0] = MOVE_TO
    return np.append(segments, CLOSE).astype(np.float32)
