"""The position of a raster on the ground. Coordinates are transformed by rasterio.

Pixel coordinates are (x, y), with (0, 0) at the top left corner of the first pixel and (0.5, 0.5) at its center.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
lazy import rasterio
lazy import rasterio.control
lazy import rasterio.crs
lazy import rasterio.transform
lazy import rasterio.warp

from imgquant.arrays import Array
from imgquant.core.units import PixelSize

WGS84 = "EPSG:4326"
WGS84_SEMI_MAJOR_AXIS = 6_378_137.0  # Meters.
WGS84_ECCENTRICITY_SQUARED = 6.69437999014e-3
# Up to this error in squared length, as within a UTM zone, the map grid is used, so that areas equal those of a GIS.
MAX_GRID_DISTORTION = 0.005
DISTORTION_SAMPLES_PER_SIDE = 5
HALF_PIXEL_STEPS = ((0.5, 0.0), (0.0, 0.5))


@dataclass(frozen=True)
class Georeference:
    """The mapping from pixel coordinates to a coordinate reference system (CRS).

    Attributes
    ----------
    width, height : int
        The size of the raster in pixels.
    crs_wkt : str
        The CRS as well-known text; empty if the file declares none.
    transform : tuple of 6 float, or None
        The affine coefficients (a, b, c, d, e, f) of ``map_x = a x + b y + c`` and ``map_y = d x + e y + f``.
    control_points : tuple of (row, column, map_x, map_y, map_z)
        The ground control points of a raster without a transform.
    """

    width: int
    height: int
    crs_wkt: str = ""
    transform: tuple[float, ...] | None = None
    control_points: tuple[tuple[float, ...], ...] = ()

    @cached_property
    def crs(self) -> Any:
        """The `rasterio.crs.CRS`, or None."""
        return rasterio.crs.CRS.from_wkt(self.crs_wkt) if self.crs_wkt else None

    @cached_property
    def is_on_earth(self) -> bool:
        """Whether pixel coordinates can be converted to WGS 84."""
        return bool(self.crs_wkt) and bool(np.isfinite(self.convert_to_wgs84(self._sample_points)).any())

    @cached_property
    def pixel_size(self) -> PixelSize | None:
        """The central pixel on the ground, with the height perpendicular to the width: their product is its area."""
        [axes] = self.compute_pixel_axes(np.array([[self.width / 2, self.height / 2]]))
        if not np.isfinite(axes).all():
            return None
        width = math.hypot(axes[0, 0], axes[1, 0])
        area = abs(float(axes[0, 0] * axes[1, 1] - axes[0, 1] * axes[1, 0]))
        return PixelSize(width, area / width, "m") if area > 0 else None

    @cached_property
    def is_uniform(self) -> bool:
        """Whether distances on the map grid equal ground distances throughout the raster, or must be assumed to."""
        if not self.is_on_earth:
            return True
        if not np.isfinite(self._grid_axes).all():
            return False
        relative_axes = self._compute_ground_axes(self._sample_points) @ np.linalg.pinv(self._grid_axes)
        distortion = relative_axes.mT @ relative_axes - np.eye(2)
        return not (np.abs(distortion) > MAX_GRID_DISTORTION).any()

    def build_control_points(self) -> list[Any]:
        """Return `control_points` as rasterio's objects."""
        return [
            rasterio.control.GroundControlPoint(*point, id=str(number))
            for number, point in enumerate(self.control_points, 1)
        ]

    def convert_to_map(self, points: Array) -> Array:
        """Convert (n, 2) pixel coordinates to (n, 2) coordinates in the raster's CRS."""
        if self.transform:
            a, b, c, d, e, f = self.transform
            x, y = np.asarray(points, float).T
            return np.column_stack([a * x + b * y + c, d * x + e * y + f])
        with rasterio.Env(), rasterio.transform.GCPTransformer(self.build_control_points()) as transformer:
            return np.column_stack(transformer.xy(points[:, 1], points[:, 0], offset="ul"))

    def convert_to_wgs84(self, points: Array) -> Array:
        """Convert (n, 2) pixel coordinates to (n, 2) longitudes and latitudes; NaN where there are none."""
        with rasterio.Env():
            coordinates = self._project_to_wgs84(self.convert_to_map(points))
        return np.where(np.isfinite(coordinates), coordinates, np.nan)

    def compute_pixel_axes(self, points: Array) -> Array:
        """Return (n, 2, 2) matrices whose columns are a step in x and a step in y, in meters; NaN if unknown."""
        if self.is_uniform:
            return np.broadcast_to(self._grid_axes, (len(points), 2, 2))
        axes = self._compute_ground_axes(points)
        return np.where(np.isfinite(axes).all(axis=(1, 2), keepdims=True), axes, self._grid_axes)

    @cached_property
    def _sample_points(self) -> Array:
        x = np.linspace(0.5, self.width - 0.5, DISTORTION_SAMPLES_PER_SIDE)
        y = np.linspace(0.5, self.height - 0.5, DISTORTION_SAMPLES_PER_SIDE)
        return np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)

    @cached_property
    def _grid_axes(self) -> Array:
        """The pixel axes on the map grid in meters, or NaN without a transform to a CRS with a linear unit."""
        if not (self.transform and self.crs_wkt) or self.crs.is_geographic:
            return np.full((2, 2), np.nan)
        _, meters_per_unit = self.crs.units_factor
        return np.reshape(self.transform, (2, 3))[:, :2] * meters_per_unit

    def _project_to_wgs84(self, map_points: Array) -> Array:
        try:
            return np.column_stack(rasterio.warp.transform(self.crs, WGS84, map_points[:, 0], map_points[:, 1]))
        except Exception:  # One point outside the projection's domain fails the call, with a class that is private.
            if len(map_points) <= 1:
                return np.full(map_points.shape, np.nan)
            return np.concatenate([self._project_to_wgs84(half) for half in np.array_split(map_points, 2)])

    def _compute_ground_axes(self, points: Array) -> Array:
        """Measure each step as a chord of the ellipsoid, which also holds at the poles and the antimeridian."""
        x_step, y_step = (
            _convert_to_geocentric(self.convert_to_wgs84(points + step))
            - _convert_to_geocentric(self.convert_to_wgs84(points - step))
            for step in HALF_PIXEL_STEPS
        )
        width = np.linalg.norm(x_step, axis=1)
        x_direction = x_step / np.maximum(width, np.finfo(float).tiny)[:, None]
        axes = np.zeros((len(points), 2, 2))
        axes[:, 0, 0] = width
        axes[:, 0, 1] = np.vecdot(x_direction, y_step)
        axes[:, 1, 1] = np.linalg.norm(np.cross(x_direction, y_step), axis=1)
        return axes


def _convert_to_geocentric(coordinates: Array) -> Array:
    """Convert (n, 2) longitudes and latitudes on the WGS 84 ellipsoid to (n, 3) Cartesian coordinates in meters."""
    longitude, latitude = np.radians(coordinates).T
    normal_radius = WGS84_SEMI_MAJOR_AXIS / np.sqrt(1 - WGS84_ECCENTRICITY_SQUARED * np.sin(latitude) ** 2)
    axis_distance = normal_radius * np.cos(latitude)
    z = normal_radius * (1 - WGS84_ECCENTRICITY_SQUARED) * np.sin(latitude)
    return np.column_stack([axis_distance * np.cos(longitude), axis_distance * np.sin(longitude), z])
