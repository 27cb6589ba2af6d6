"""The result of `segment`."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np
lazy import PIL.Image

from imgquant.arrays import Array
from imgquant.codecs.png import encode_png_samples
from imgquant.codecs.registry import get_path_format
from imgquant.codecs.tiff import encode_tiff
from imgquant.core.image import Image, Metadata
from imgquant.errors import OptionError, OutputError, check_choice, check_number
from imgquant.features.extractor import FeatureExtractor
from imgquant.palette.palette import Palette
from imgquant.segmentation.class_model import ClassModel, convert_model_to_palette
from imgquant.segmentation.class_statistics import ClassStatistics
from imgquant.segmentation.columns import Row
from imgquant.segmentation.estimates import collect_estimates
from imgquant.segmentation.object_maps import ClassMaps, ObjectMaps, label_group_objects, split_by_marker_watershed
from imgquant.segmentation.options import SegmentOptions
from imgquant.segmentation.outline_export import (
    OUTLINE_EXTENSIONS,
    check_outline_path,
    encode_features,
    iterate_features,
)
from imgquant.segmentation.page_groups import arrange_pages, diagnose_scenes, group_pages
from imgquant.segmentation.png_encoding import encode_class_colors, encode_page
from imgquant.segmentation.rendering import draw_boundaries, render_frame, unpack_channels
from imgquant.storage import FilePath, write_atomic
lazy from imgquant.segmentation.detector import Detection, diagnose_detections

OUTPUT_KINDS = ("image", "labels", "overlay", "masks", "objects", *OUTLINE_EXTENSIONS)
OUTPUT_FORMATS = ("png", "tiff")


class Segmentation:
    """A label map, with its statistics, objects and renderings.

    Attributes
    ----------
    labels : (height, width) or (pages, height, width) ndarray of uint16
        Labels from 1 to `count`, and 0 where there are no data. With `axes`, it has those axes except C.
    count : int
        The number of segments.
    classes : Palette or None
        The classes, to save or to apply to other images. None for regions and with `spatial`.
    distance : float or None
        The RMS distance of the pixels from the centroids of `classes`. None if the object detector defines them.
    pixel_size : PixelSize or None
        The physical size of a pixel of the first page, if it is known.
    notes : list of str
        Diagnostics from loading and segmenting the image.
    """

    def __init__(
        self,
        image: Image,
        load_pages: Callable[[], Array],
        statistics: ClassStatistics,
        model: ClassModel | None,
        extractor: FeatureExtractor,
        options: SegmentOptions,
        detections: Sequence[Detection] = (),
    ) -> None:
        self._model = model
        self._detections = detections
        self._object_rules = options.merge_object_rules(None if model is None else model.object_rules)
        self._image = image
        self._load_pages = load_pages
        self._statistics = statistics
        self._extractor = extractor
        self._options = options
        self.count = statistics.label_count
        self.pixel_size = image.metadata.pixel_size
        self.notes = list(image.notes)
        self.classes = None if model is None else options.classes or convert_model_to_palette(model)
        self.distance: float | None = None

        if options.classes:
            self.notes += options.classes.notes
        if self.has_objects and not options.has_planar_objects:
            self.notes += diagnose_scenes(image.scenes)
        if detections:
            self.notes += diagnose_detections(detections, has_saved_classes=bool(options.classes))
        elif model is not None:
            self.distance = self._statistics.compute_rms_distance()
            if options.classes and self.distance > model.distance_tolerance:
                self.notes.append(
                    f"the classes do not fit this image: distance={self.distance:.3g} exceeds the tolerance, "
                    f"{model.distance_tolerance:.3g}"
                )

    @cached_property
    def labels(self) -> Array:
        """The label of each pixel."""
        return arrange_pages(self._pages, self._options.axes, self._image.scenes)

    @cached_property
    def palette(self) -> Palette:
        """Each segment's mean color and share, from label 1. Segments of band values get generated colors."""
        return Palette.from_pixels(self._statistics.compute_colors(self.classes), self._statistics.pixel_counts[1:])

    @cached_property
    def stats(self) -> list[Row]:
        """The rows of `--stats`: one for each page and segment."""
        return list(chain.from_iterable(self._page_rows))

    @property
    def object_labels(self) -> Array:
        """The objects of each page or volume numbered from 1, and 0 elsewhere, in the shape of `labels`."""
        return arrange_pages(self._object_pages, self._options.axes, self._image.scenes)

    @cached_property
    def objects(self) -> list[Row]:
        """The rows of `--objects`: one for each object."""
        return list(chain.from_iterable(self._object_maps.group_rows))

    @property
    def has_objects(self) -> bool:
        """Whether the options or the saved classes request objects."""
        return self._options.requests_objects or (self._model is not None and self._model.object_rules is not None)

    @property
    def object_count(self) -> int:
        """The number of objects on all pages."""
        return sum(int(objects.labels.max()) for objects in self._object_maps.group_objects)

    @property
    def filtered_count(self) -> int:
        """The number of objects that `min_area`, `max_area` and `exclude_edge` removed."""
        return sum(objects.filtered_count for objects in self._object_maps.group_objects)

    @cached_property
    def estimates(self) -> dict[str, Any]:
        """The values that were used for the parameters of `segment` that can be estimated, where they apply.

        The keys are among "polarity", "diameter", "background", "smooth", "min_area", "features" and "standardize".
        "separation" is the distance between the background and the objects, in standard deviations.
        """
        group_objects = self._object_maps.group_objects if self.has_objects else ()
        return collect_estimates(self._model, [objects.estimates for objects in group_objects])

    def render_input(self, page: int = 0) -> Array:
        """Return the 0-based `page` of the input as packed pixels, with band values contrast-stretched."""
        self._check_page(page)
        frame = next(islice(self._image.iterate_frames(), page, None))
        return render_frame(frame, self._extractor)

    def to_image(self, page: int = 0) -> PIL.Image.Image:
        """Render each pixel in its segment's color.

        Parameters
        ----------
        page : int
            The 0-based page of a stack.

        Returns
        -------
        PIL.Image.Image
            An RGB image, or RGBA if some pixels have no data.
        """
        self._check_page(page)
        return PIL.Image.fromarray(unpack_channels(self._label_colors[self._pages[page]]))

    def overlay(self, page: int = 0) -> PIL.Image.Image:
        """Render the input with the boundaries of the segments, or with `split` those of the objects.

        Parameters
        ----------
        page : int
            The 0-based page of a stack.

        Returns
        -------
        PIL.Image.Image
            An RGB image, or RGBA if the input has transparency.
        """
        return PIL.Image.fromarray(unpack_channels(self._render_overlay(page)))

    def mask(self, label: int) -> Array:
        """Return the mask of one segment.

        Parameters
        ----------
        label : int
            The segment, from 1 to `count`.

        Returns
        -------
        ndarray of bool
            An array in the shape of `labels`.
        """
        check_number("label", label, 1, self.count)
        return np.equal(self.labels, label)

    def to_bytes(self, kind: str = "image", label: int = 1, format: str | None = None) -> bytes:
        """Encode one output.

        Parameters
        ----------
        kind : {"image", "labels", "overlay", "masks", "objects", "geojson", "rois", "svg"}
            The output to encode.
        label : int
            The segment whose mask is encoded if `kind` is "masks".
        format : {"png", "tiff"}, optional
            The format of a raster. The default is PNG for one page, and TIFF for a stack.

        Returns
        -------
        bytes
            The content of the file.

        Raises
        ------
        OptionError
            If an argument is out of range.
        OutputError
            If PNG cannot hold the pages or the object labels, or SVG the pages.
        """
        return bytes(self.encode_output(kind, label, format))

    def encode_output(self, kind: str, label: int, format: str | None) -> bytes | memoryview:
        """Return the result of `to_bytes`, which for a large raster may be a view of a temporary file."""
        check_choice("kind", kind, OUTPUT_KINDS)
        if kind in OUTLINE_EXTENSIONS:
            return self._encode_outlines(kind)
        if not format:
            format = "png" if len(self._pages) == 1 else "tiff"
        check_choice("format", format, OUTPUT_FORMATS)
        if format == "tiff":
            return encode_tiff(self._render_pages(kind, label), self._image.metadata)
        if len(self._pages) > 1:
            raise OutputError(f"a PNG cannot hold a stack of {len(self._pages)} pages; use the extension .tif")
        if kind == "image":
            return encode_class_colors(self._pages[0], self._label_colors, self._image.metadata)
        return encode_page(self._render_pages(kind, label)[0], self._image.metadata)

    def to_geojson(self) -> bytes:
        """Return GeoJSON with a feature for each object if objects are requested, and else for each segment.

        Each has its table row as its properties. Coordinates are in WGS 84, or in pixels without a georeference.
        """
        return self._encode_outlines("geojson")

    def to_rois(self) -> bytes:
        """Return a ZIP file of ImageJ ROIs, one for each feature of `to_geojson`."""
        return self._encode_outlines("rois")

    def to_svg(self) -> bytes:
        """Return an SVG file with a filled path for each feature of `to_geojson`. A stack raises OutputError."""
        return self._encode_outlines("svg")

    def save(self, path: FilePath, kind: str = "image", label: int = 1) -> None:
        """Write one output to a file.

        Parameters
        ----------
        path : path
            The destination, whose extension selects PNG or TIFF for a raster. Outlines need .geojson, .zip or .svg.
        kind, label
            As for `to_bytes`.

        Raises
        ------
        OptionError
            If the extension names another format.
        OutputError
            If the file cannot be written, or its format cannot hold the output.
        """
        check_outline_path(kind, path)
        output_format = get_path_format(path)
        if kind not in OUTLINE_EXTENSIONS and output_format not in OUTPUT_FORMATS:
            raise OptionError(f"{path}: segments are written as PNG or TIFF; use the extension .png or .tif")
        write_atomic(path, self.encode_output(kind, label, output_format))

    def _repr_png_(self) -> bytes:
        return encode_png_samples(np.asarray(self.to_image()), Metadata())

    def __repr__(self) -> str:
        return f"<Segmentation {self._image.width}x{self._image.height}, {self.count} segments>"

    def _check_page(self, page: int) -> None:
        check_number("page", page, 0, self._image.frame_count - 1)

    @cached_property
    def _pages(self) -> Array:
        """The (pages, height, width) class labels."""
        return self._load_pages()

    @property
    def _object_pages(self) -> Array:
        return self._object_maps.pages

    @property
    def _object_classes(self) -> tuple[int, ...]:
        return self._statistics.select_object_classes(self._options, self._model, self.classes)

    @property
    def _label_colors(self) -> Array:
        """The packed color of each label from 0, which is transparent."""
        return np.append(np.uint32(0), self.palette.pixels)

    @cached_property
    def _page_rows(self) -> list[list[Row]]:
        return self._statistics.build_rows((self._options.classes or self.palette).colors)

    @cached_property
    def _object_maps(self) -> ObjectMaps:
        options = self._options
        rules = self._object_rules
        statistics = self._statistics
        object_classes = self._object_classes
        groups = group_pages(self._image, per_page=options.has_planar_objects)
        class_maps = ClassMaps(self._image, self._pages, groups, object_classes)
        if self._detections and self._model is not None and object_classes == self._model.object_classes:
            return ObjectMaps(class_maps, [detection.objects for detection in self._detections])
        if rules.split and options.uses_marker_watershed:
            background_label = statistics.find_background_label(self.classes)
            bands = self._extractor.bands
            objects = split_by_marker_watershed(class_maps, rules, statistics.measurements, bands, background_label)
            return ObjectMaps(class_maps, list(objects))
        return ObjectMaps(class_maps, list(label_group_objects(class_maps, rules)))

    def _encode_outlines(self, kind: str) -> bytes:
        if self.has_objects:
            maps = self._object_maps
            features = iterate_features(maps.pages, maps.class_maps.groups, maps.group_rows, self._label_colors)
        else:
            features = iterate_features(self._pages, self._statistics.groups, self._page_rows, self._label_colors)
        return encode_features(kind, features, self._image)

    def _render_overlay(self, page: int) -> Array:
        pixels = self.render_input(page)
        pages = self._object_pages if self._object_rules.split else self._pages
        return draw_boundaries(pixels, pages[page])

    def _render_pages(self, kind: str, label: int) -> Array:
        """Return the (pages, height, width[, channels]) samples of one of the `OUTPUT_KINDS`."""
        match kind:
            case "image":
                return unpack_channels(self._label_colors[self._pages])
            case "overlay":
                return unpack_channels(np.stack([self._render_overlay(page) for page in range(len(self._pages))]))
            case "masks":
                check_number("label", label, 1, self.count)
                return np.equal(self._pages, label) * np.uint8(255)
            case "objects":
                return self._object_pages
            case _:
                return self._pages
