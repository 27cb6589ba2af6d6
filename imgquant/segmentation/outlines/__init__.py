"""The outlines of labels as polygons, and their encodings: GeoJSON, ImageJ ROIs and SVG."""

lazy from imgquant.segmentation.outlines.features import Feature, StackPosition
lazy from imgquant.segmentation.outlines.geojson import encode_geojson
lazy from imgquant.segmentation.outlines.rois import encode_rois
lazy from imgquant.segmentation.outlines.svg import encode_svg
lazy from imgquant.segmentation.outlines.tracing import trace_outlines

__all__ = ["Feature", "StackPosition", "encode_geojson", "encode_rois", "encode_svg", "trace_outlines"]
