"""Physical lengths and areas at any position of a page, whether or not it is georeferenced."""

from dataclasses import dataclass

import numpy as np
lazy import scipy.ndimage

from imgquant.arrays import Array
from imgquant.core.units import PixelSize
lazy from imgquant.core.georeference import Georeference

UNIT_PIXEL = PixelSize(1.0, 1.0, "px")
AREA_NODES_PER_SIDE = 33  # Linear interpolation between them is within 0.2% even from pole to pole.


@dataclass(frozen=True)
class Calibration:
    """The scale of a page. Points are (x, y) pixel coordinates, with the first pixel's center at (0.5, 0.5).

    Attributes
    ----------
    pixel_size : PixelSize or None
        The size of a pixel. If it is not that of `georeference`, it overrides the georeference's scale.
    georeference : Georeference or None
        The position on the ground.
    """

    pixel_size: PixelSize | None = None
    georeference: Georeference | None = None

    @property
    def unit(self) -> str:
        """The unit of lengths; "px" if the scale is unknown."""
        return (self.pixel_size or UNIT_PIXEL).unit

    @property
    def is_uniform(self) -> bool:
        """Whether all pixels have the same axes and area."""
        georeference = self._get_scale_georeference()
        return georeference is None or georeference.is_uniform

    def compute_pixel_axes(self, points: Array) -> Array:
        """Return for (n, 2) points the (n, 2, 2) matrices whose columns are a step in x and a step in y, in `unit`."""
        if georeference := self._get_scale_georeference():
            return georeference.compute_pixel_axes(np.asarray(points, float))
        width, height, _ = self.pixel_size or UNIT_PIXEL
        return np.broadcast_to(np.diag([width, height]), (len(points), 2, 2))

    def compute_pixel_areas(self, points: Array) -> Array:
        """Return the (n,) areas of the pixels at (n, 2) points, in square `unit`."""
        axes = self.compute_pixel_axes(points)
        return np.abs(axes[:, 0, 0] * axes[:, 1, 1] - axes[:, 0, 1] * axes[:, 1, 0])

    def compute_area_map(self, rows: slice, columns: slice) -> Array:
        """Return the read-only (height, width) pixel areas of a window, whose slices have a start and a stop."""
        shape = (rows.stop - rows.start, columns.stop - columns.start)
        if self.is_uniform:
            return np.broadcast_to(self.compute_pixel_areas(np.zeros((1, 2))), shape)
        y, x = (
            np.linspace(span.start + 0.5, span.stop - 0.5, min(span.stop - span.start, AREA_NODES_PER_SIDE))
            for span in (rows, columns)
        )
        nodes = np.stack(np.meshgrid(x, y), axis=-1)
        node_areas = self.compute_pixel_areas(nodes.reshape(-1, 2)).reshape(nodes.shape[:2])
        return scipy.ndimage.zoom(node_areas, np.divide(shape, node_areas.shape), order=1, mode="nearest")

    def _get_scale_georeference(self) -> Georeference | None:
        if self.pixel_size and self.georeference and self.pixel_size == self.georeference.pixel_size:
            return self.georeference
        return None
