"""An outline with the attributes that the encoders store."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from imgquant.segmentation.outlines.tracing import Polygon

DEFAULT_COLOR = (255, 255, 0)  # ImageJ's color of a selection.


class StackPosition(NamedTuple):
    """The page of a stack on which an outline lies. The indices start at 0."""

    z_index: int = 0
    time_index: int = 0


class Feature(NamedTuple):
    """One object or class on one page.

    Attributes
    ----------
    polygons : sequence of Polygon
        A value of `trace_outlines`.
    name : str
        The name of an ImageJ ROI, and the title of an SVG path.
    properties : mapping
        The table row, which becomes the properties in GeoJSON.
    color : tuple of int
        The 8-bit sRGB color of an SVG path's fill and of an ImageJ ROI's stroke.
    position : StackPosition or None
        None for a single page.
    """

    polygons: Sequence[Polygon]
    name: str
    properties: Mapping[str, Any] = frozendict()
    color: tuple[int, int, int] = DEFAULT_COLOR
    position: StackPosition | None = None

    @property
    def rings(self) -> Polygon:
        """The exteriors and holes of all polygons, which the even-odd rule fills correctly."""
        return [ring for polygon in self.polygons for ring in polygon]
