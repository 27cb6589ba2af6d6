"""Encode outlines as GeoJSON (RFC 7946)."""

import json
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
lazy import rasterio.warp

from imgquant.arrays import Array
from imgquant.core.georeference import WGS84, Georeference
from imgquant.errors import InputError
from imgquant.segmentation.outlines.features import Feature
from imgquant.segmentation.outlines.tracing import Polygon

COORDINATE_DECIMALS = 9  # Of a degree, which is 0.1 mm.
MAX_EDGE_PIXELS = 16  # A straight edge curves in WGS 84, so a longer one gets more vertices.
HALF_TURN_DEGREES = 180


def encode_geojson(features: Iterable[Feature], georeference: Georeference | None = None) -> bytes:
    """Encode a FeatureCollection with one feature to a line.

    Parameters
    ----------
    features : iterable of Feature
        The outlines in pixel coordinates. A property that is not finite becomes null.
    georeference : Georeference, optional
        If it can be converted to WGS 84, the coordinates are longitudes and latitudes. Otherwise they are pixel
        coordinates, with the page of a stack in the geometry's member "plane", as QuPath reads them.

    Returns
    -------
    bytes
        UTF-8 JSON. Exterior rings are counterclockwise and holes are clockwise.

    Raises
    ------
    InputError
        If an outline lies outside the domain of the raster's projection.
    """
    if georeference and not georeference.is_on_earth:
        georeference = None
    lines = (json.dumps(_build_feature(feature, georeference), separators=(",", ":")) for feature in features)
    return ('{"type":"FeatureCollection","features":[\n' + ",\n".join(lines) + "\n]}\n").encode()


def _build_feature(feature: Feature, georeference: Georeference | None) -> dict[str, Any]:
    if georeference:
        polygons = _project_polygons(feature.polygons, georeference)
    else:
        polygons = [[_close_ring(ring) for ring in polygon] for polygon in feature.polygons]
    coordinates = [[ring.tolist() for ring in polygon] for polygon in polygons]
    geometry: dict[str, Any] = {"type": "MultiPolygon", "coordinates": coordinates}
    if len(coordinates) == 1:
        geometry = {"type": "Polygon", "coordinates": coordinates[0]}
    if feature.position and not georeference:
        geometry["plane"] = {"c": -1, "z": feature.position.z_index, "t": feature.position.time_index}
    properties = {name: _convert_property(value) for name, value in feature.properties.items()}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def _convert_property(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _close_ring(ring: Array) -> Array:
    return np.concatenate([ring, ring[:1]])


def _project_polygons(polygons: Sequence[Polygon], georeference: Georeference) -> list[Polygon]:
    """Return closed rings in WGS 84, wound by the right-hand rule."""
    dense_polygons = [[_subdivide_edges(_close_ring(ring)) for ring in polygon] for polygon in polygons]
    rings = [ring for polygon in dense_polygons for ring in polygon]
    coordinates = georeference.convert_to_wgs84(np.concatenate(rings))
    if np.isnan(coordinates).any():
        raise InputError("an outline lies outside the raster's projection; exclude those pixels with --mask")
    projected_rings = iter(np.split(coordinates, np.cumsum([len(ring) for ring in rings])))
    projected_polygons = []
    for polygon in dense_polygons:
        projected_polygon = [next(projected_rings) for _ in polygon]
        if np.abs(np.diff(projected_polygon[0][:, 0])).max() > HALF_TURN_DEGREES:
            projected_polygons += _cut_at_antimeridian(polygon, georeference)
        else:
            projected_polygons.append(projected_polygon)
    return [
        [_orient_ring(ring, is_exterior=index == 0).round(COORDINATE_DECIMALS) for index, ring in enumerate(polygon)]
        for polygon in projected_polygons
    ]


def _subdivide_edges(ring: Array) -> Array:
    """Insert evenly spaced vertices into the edges of a closed ring that exceed `MAX_EDGE_PIXELS`."""
    lengths = np.abs(np.diff(ring, axis=0)).sum(axis=1)
    if lengths.max() <= MAX_EDGE_PIXELS:
        return ring
    corner_indices = np.concatenate([[0], np.cumsum(np.ceil(lengths / MAX_EDGE_PIXELS))])
    indices = np.arange(corner_indices[-1] + 1)
    return np.column_stack([np.interp(indices, corner_indices, coordinate) for coordinate in ring.T])


def _cut_at_antimeridian(polygon: Polygon, georeference: Georeference) -> list[Polygon]:
    map_geometry = {"type": "Polygon", "coordinates": [georeference.convert_to_map(ring).tolist() for ring in polygon]}
    geometry = rasterio.warp.transform_geom(georeference.crs, WGS84, map_geometry)
    parts = [geometry["coordinates"]] if geometry["type"] == "Polygon" else geometry["coordinates"]
    return [[np.array(ring) for ring in part] for part in parts]


def _orient_ring(ring: Array, is_exterior: bool) -> Array:
    x, y = (ring - ring[0]).T
    is_counterclockwise = x[:-1] @ y[1:] > x[1:] @ y[:-1]
    return ring if is_counterclockwise == is_exterior else ring[::-1]
