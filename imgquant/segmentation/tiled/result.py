"""The result of `segment` for a raster that is read by windows."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, override

import numpy as np
lazy import PIL.Image

from imgquant.arrays import Array
from imgquant.codecs.tiff import encode_tiff
from imgquant.color import unpack_rgba
from imgquant.core.image import Metadata
from imgquant.errors import check_choice, check_number
from imgquant.segmentation.class_model import ClassModel
from imgquant.segmentation.columns import Row
from imgquant.segmentation.estimates import collect_estimates
from imgquant.segmentation.options import SegmentOptions
from imgquant.segmentation.outline_export import OUTLINE_EXTENSIONS, create_feature, encode_features
from imgquant.segmentation.png_encoding import encode_class_colors, encode_page
from imgquant.segmentation.rendering import draw_boundaries, unpack_channels
from imgquant.segmentation.result import OUTPUT_FORMATS, OUTPUT_KINDS, Segmentation
from imgquant.segmentation.tiled.class_statistics import measure_tiled_classes
from imgquant.segmentation.tiled.grid import get_box_shape, get_origin
from imgquant.segmentation.tiled.labeling import TiledClasses, TiledObjects, label_class_objects
from imgquant.segmentation.tiled.outputs import (
    WindowRenderer,
    assemble_array,
    assemble_whole_array,
    check_array_size,
    check_png_size,
    compute_reduction_step,
    encode_tiled_tiff,
    render_reduced_input,
)
from imgquant.segmentation.tiled.raster import TiledRaster
lazy from imgquant.segmentation.outlines import Feature, trace_outlines
lazy from imgquant.segmentation.tiled.object_rows import measure_tiled_objects


class TiledSegmentation(Segmentation):
    """A `Segmentation` whose labels are in temporary files.

    Tables and TIFF outputs are computed by tiles. Arrays and PNG outputs are assembled on request if the image is
    within `max_pixels`. Above that they raise OutputError, and `to_image`, `overlay` and `render_input` are reduced.
    """

    def __init__(self, raster: TiledRaster, classes: TiledClasses, model: ClassModel, options: SegmentOptions) -> None:
        self._raster = raster
        self._tiled_classes = classes
        self._fits_memory = raster.image.pixel_count <= options.max_pixels
        super().__init__(
            raster.image,
            lambda: assemble_whole_array(raster.image, classes.read_labels, options.max_pixels, "labels")[None],
            measure_tiled_classes(raster.image, classes.read_labels, model),
            model if model.class_count else None,
            model.extractor,
            options,
            () if classes.window_detection is None else [classes.window_detection],
        )
        if self.has_objects:
            self.notes += self._tiled_objects.notes

    @cached_property
    @override
    def objects(self) -> list[Row]:
        objects = self._tiled_objects.joined
        return measure_tiled_objects(self._image, objects, self._tiled_classes.read_labels, self._object_classes)

    @property
    @override
    def object_count(self) -> int:
        return self._tiled_objects.joined.object_count

    @property
    @override
    def filtered_count(self) -> int:
        return self._tiled_objects.joined.filtered_count

    @cached_property
    @override
    def estimates(self) -> dict[str, Any]:
        return collect_estimates(self._model, [self._tiled_objects.estimates] if self.has_objects else ())

    @override
    def render_input(self, page: int = 0) -> Array:
        self._check_page(page)
        return super().render_input() if self._fits_memory else self._reduced_input

    @override
    def to_image(self, page: int = 0) -> PIL.Image.Image:
        self._check_page(page)
        return super().to_image() if self._fits_memory else PIL.Image.fromarray(self.render_preview("image"))

    def render_preview(self, kind: str) -> Array:
        """Return the reduced RGB or RGBA samples of `kind`, which is "input", "image" or "overlay"."""
        if kind == "input":
            return unpack_channels(self._reduced_input)
        if kind == "overlay":
            return unpack_channels(self._render_reduced_overlay())
        labels = assemble_array(self._image, self._tiled_classes.read_labels, compute_reduction_step(self._image))
        return unpack_channels(self._label_colors[labels])

    @override
    def encode_output(self, kind: str, label: int, format: str | None) -> bytes | memoryview:
        check_choice("kind", kind, OUTPUT_KINDS)
        if kind in OUTLINE_EXTENSIONS or (kind == "overlay" and self._fits_memory):
            return super().encode_output(kind, label, format)
        if not format:
            format = "png" if self._fits_memory or kind == "overlay" else "tiff"
        check_choice("format", format, OUTPUT_FORMATS)
        if kind == "overlay":  # The scale and the georeference do not apply to a reduced image.
            samples = self.render_preview(kind)
            return encode_tiff(samples[None], Metadata()) if format == "tiff" else encode_page(samples, Metadata())
        if format == "tiff":
            return encode_tiled_tiff(self._image, self._select_renderer(kind, label))
        check_png_size(self._image, self._options.max_pixels)
        if kind != "image":
            return encode_page(assemble_array(self._image, self._select_renderer(kind, label)), self._image.metadata)
        dtype = np.min_scalar_type(self.count)
        labels = assemble_array(self._image, lambda box: self._tiled_classes.read_labels(box).astype(dtype))
        return encode_class_colors(labels, self._label_colors, self._image.metadata)

    @cached_property
    def _tiled_objects(self) -> TiledObjects:
        classes = self._tiled_classes
        if classes.objects and self._model is not None and self._object_classes == self._model.object_classes:
            return classes.objects
        return label_class_objects(self._raster, classes.read_labels, self._object_classes, self._object_rules)

    @cached_property
    @override
    def _object_pages(self) -> Array:
        read_labels = self._tiled_objects.joined.read_labels
        return assemble_whole_array(self._image, read_labels, self._options.max_pixels, "object_labels")[None]

    @cached_property
    def _reduced_input(self) -> Array:
        return render_reduced_input(self._image, self._extractor)

    @override
    def _render_overlay(self, page: int) -> Array:
        self._check_page(page)
        return super()._render_overlay(page) if self._fits_memory else self._render_reduced_overlay()

    def _render_reduced_overlay(self) -> Array:
        read_labels = self._select_renderer("objects" if self._object_rules.split else "labels")
        labels = assemble_array(self._image, read_labels, compute_reduction_step(self._image))
        return draw_boundaries(self._reduced_input, labels)

    def _select_renderer(self, kind: str, label: int = 1) -> WindowRenderer:
        """Return the function that gives a window of the output `kind`."""
        read_labels = self._tiled_classes.read_labels
        match kind:
            case "image":
                channel_count = 4 if self._statistics.pixel_counts[0] else 3
                colors = unpack_rgba(self._label_colors)[:, :channel_count]
                return lambda box: colors.take(read_labels(box), axis=0)
            case "masks":
                check_number("label", label, 1, self.count)
                return lambda box: np.equal(read_labels(box), label) * np.uint8(255)
            case "objects":
                return self._tiled_objects.joined.read_labels
            case _:
                return read_labels

    @override
    def _encode_outlines(self, kind: str) -> bytes:
        if self.has_objects:
            return encode_features(kind, self._iterate_object_features(), self._image)
        check_array_size(self._image.pixel_count, self._options.max_pixels, "tracing the classes", "add --objects-of")
        return super()._encode_outlines(kind)

    def _iterate_object_features(self) -> Iterator[Feature]:
        objects = self._tiled_objects.joined
        colors = unpack_rgba(self._label_colors)
        for index, row in enumerate(self.objects):
            box = objects.compute_box(index)
            height, width = get_box_shape(box)
            check_array_size(height * width, self._options.max_pixels, f"tracing object {index + 1}", "add --max-area")
            top, left = get_origin(box)
            [polygons] = trace_outlines(objects.read_labels(box) == index + 1, (left, top)).values()
            yield create_feature(polygons, row, colors)
