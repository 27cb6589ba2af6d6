"""The `segment` pipeline: load pages, select features, fit or load classes, predict, clean up and measure."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from imgquant.arrays import Array
from imgquant.color import unpack_rgba
from imgquant.core.image import MAX_PIXELS, Frame, Image
from imgquant.errors import InputError
from imgquant.features.extractor import FeatureExtractor
from imgquant.io.loader import Source, load_image
from imgquant.palette.lookup import PaletteLike
from imgquant.palette.palette import Palette
from imgquant.segmentation.class_model import ClassModel
from imgquant.segmentation.class_statistics import measure_classes
from imgquant.segmentation.connected_components import merge_small_components
from imgquant.segmentation.estimates import check_saved_features
from imgquant.segmentation.feature_selection import select_extractor
from imgquant.segmentation.measurements import measure_labels
from imgquant.segmentation.objects import check_object_classes
from imgquant.segmentation.options import DEFAULT_CLASS_COUNT, IndexList, SegmentOptions, resolve_segment_options
from imgquant.segmentation.rendering import render_frame
from imgquant.segmentation.result import Segmentation
from imgquant.segmentation.spatial import cluster_spatially
from imgquant.segmentation.tiled.selection import (
    TilingError,
    check_fits_in_memory,
    find_unsupported_option,
    load_whole_image,
    requires_tiles,
)
from imgquant.segmentation.training import TrainingSamples, collect_samples, fit_class_model
from imgquant.text import format_count
lazy from imgquant.segmentation.detector import Detection, fit_and_detect, iterate_detections
lazy from imgquant.segmentation.regions.api import find_regions
lazy from imgquant.segmentation.supervised import fit_from_scribbles
lazy from imgquant.segmentation.tiled.api import sample_by_tiles, segment_by_tiles


def segment(
    source: Source,
    k: int | str | None = None,
    *,
    space: str | None = None,
    spatial: float = 0.0,
    min_size: int = 0,
    regions: int | str | None = None,
    palette: PaletteLike | None = None,
    seed: int = 0,
    max_pixels: int = MAX_PIXELS,
    bands: IndexList | None = None,
    mask: Source | None = None,
    pixel_size: str | None = None,
    objects_of: IndexList | None = None,
    split: bool = False,
    teach: Source | None = None,
    objects: bool | None = None,
    polarity: str = "auto",
    diameter: float | None = None,
    background: float | str = "auto",
    smooth: float | str = "auto",
    min_area: float | None = None,
    max_area: float | None = None,
    exclude_edge: bool = False,
    features: str = "auto",
    standardize: bool | None = None,
    axes: str | None = None,
    per_page: bool = False,
) -> Segmentation:
    """Label each pixel with its class or its region, and measure the segments.

    Parameters
    ----------
    source : path, bytes, file, PIL.Image.Image or ndarray
        The image or stack. Of an animation, only the first frame is used.
    k : int or "auto", optional
        The number of classes to fit. The default is 5.
    space : {"lab", "oklab", "rgb"}, optional
        The color space of distances. The default is that of saved classes, or else "lab".
    spatial : float
        The weight of position. At 1, the image's longer side is as long as the distance from black to white.
    min_size : int
        Connected components with fewer pixels are merged into an adjacent segment.
    regions : int or "auto", optional
        The number of connected regions to find instead of classes.
    palette : Palette, path, name or sequence of colors, optional
        Classes to apply, in their order, instead of fitting new ones.
    seed : int
        The seed of the random choices of k-means.
    max_pixels : int
        The largest number of pixels to decode at once. A large TIFF is segmented by tiles, and may have more.
    bands : str, int or sequence of int, optional
        The 1-based bands, or "all", whose stored values are clustered instead of colors.
    mask : path, bytes, file, PIL.Image.Image or ndarray, optional
        An image of the same size. Pixels at which it is 0 get label 0.
    pixel_size : str, optional
        The physical size of a pixel, such as "0.5um" or "10x20m", or with the Z spacing "0.5x0.5x2um".
        It overrides the file's.
    objects_of : str, int or sequence of int, optional
        The labels whose connected components are objects. The default is all but the background.
    split : bool
        Whether to separate touching objects and discard very small ones.
    teach : path, bytes, file, PIL.Image.Image or ndarray, optional
        Scribbles on a transparent background, in one color for each class, from which to learn the classes.
        A raster of one band holds class numbers instead, with 0 for unlabeled pixels.
    objects : bool, optional
        Whether objects are requested. `split`, `objects_of`, `polarity`, `diameter` and the object filters imply it.
        Two classes are then the background and the objects that the detector finds.
    polarity : {"auto", "bright", "dark"}
        Whether the objects are brighter or darker than the background.
    diameter : float, optional
        The diameter of a typical object in pixels. The default is estimated.
    background : "auto", "none" or float
        The width in pixels of the window whose background is subtracted. "auto" applies only in the detector.
    smooth : "auto" or float
        The sigma of the smoothing in pixels. "auto" applies in the detector, to texture and with `teach`.
    min_area, max_area : float, optional
        Inclusive limits on an object's number of pixels or voxels. With `split`, `min_area` is estimated by default.
    exclude_edge : bool
        Whether to remove the objects that touch the border of the image or a pixel without data.
    features : {"auto", "color", "texture"}
        Whether to add multiscale texture to the colors or bands. "auto" is chosen by cross-validation with `teach`,
        and is otherwise "color".
    standardize : bool, optional
        Whether to scale each feature by its spread. By default, texture and bands in different units are scaled.
    axes : str, optional
        A letter for each dimension of an array, in any order: T (time), Z, Y, X and C (bands), such as "ZYX".
        For a file, T and Z name the axes of its pages, in place of those that it declares.
    per_page : bool
        Whether to find 2D objects on each page of a Z stack, instead of 3D objects.

    Returns
    -------
    Segmentation
        The labels, with their statistics, objects and renderings.

    Raises
    ------
    OptionError
        If an argument is out of range or conflicts with another.
    InputError
        If a file cannot be read, or the image does not match `bands`, `mask`, `palette`, `teach` or `objects_of`.
    TargetError
        If there are more regions than a 16-bit label map can hold.
    """
    options = resolve_segment_options(
        k,
        space=space,
        spatial=spatial,
        min_size=min_size,
        regions=regions,
        palette=palette,
        seed=seed,
        max_pixels=max_pixels,
        bands=bands,
        mask=mask,
        pixel_size=pixel_size,
        objects_of=objects_of,
        split=split,
        teach=teach,
        objects=objects,
        polarity=polarity,
        diameter=diameter,
        background=background,
        smooth=smooth,
        min_area=min_area,
        max_area=max_area,
        exclude_edge=exclude_edge,
        features=features,
        standardize=standardize,
        axes=axes,
        per_page=per_page,
    )
    check_class_options(options)
    image = load_pages(source, options)
    classes = options.classes if options.scribbles is None else fit_from_scribbles(image, options)
    return segment_image(image, options, classes)


def segment_image(image: Image, options: SegmentOptions, classes: Palette | None) -> Segmentation:
    """Segment a loaded image.

    Parameters
    ----------
    image : Image
        The result of `load_pages`.
    options : SegmentOptions
        The parsed arguments.
    classes : Palette or None
        Saved, shared or taught classes, which override `options.classes`. If None, classes are fitted to `image`.

    Returns
    -------
    Segmentation
        The labels and their measurements.

    Raises
    ------
    InputError
        If the image does not match the classes or the options.
    """
    if classes is not options.classes:
        options = options.replace_classes(classes)
    if image.decode_window:
        try:
            return segment_by_tiles(image, options)
        except TilingError as error:
            image = load_whole_image(image, options.max_pixels, str(error))
    return _segment_in_memory(image, options)


def sample_image(image: Image, options: SegmentOptions, portable: bool) -> TrainingSamples:
    """Return the result of `collect_samples` for a result of `load_pages`."""
    if image.decode_window:
        try:
            return sample_by_tiles(image, options, portable)
        except TilingError as error:
            image = load_whole_image(image, options.max_pixels, str(error))
    return collect_samples(image, options, portable)


def _segment_in_memory(image: Image, options: SegmentOptions) -> Segmentation:
    extractor = select_extractor(image, options)
    if options.spatial and extractor.uses_bands:
        raise InputError(f"spatial={options.spatial} requires colours, not measured values; use --min-size")
    fitted = fit_and_detect(image, extractor, options) if _can_detect_in_one_pass(image, extractor, options) else None
    if fitted is not None:
        detector_model, detection = fitted
        return _create_detected_segmentation(image, [detection], detector_model, options)
    model = _resolve_class_model(image, options)
    if model is not None and model.has_detector:
        return _create_detected_segmentation(image, list(iterate_detections(image, model, options)), model, options)

    if options.spatial and options.k == "auto":  # One count serves every page.
        options = replace(options, k=fit_class_model(collect_samples(image, options), options).class_count)
    pages = _label_pages(image, model, extractor, options)

    segment_count = int(pages.max()) if model is None else model.class_count
    check_object_classes(options.object_classes, segment_count)
    if not segment_count:
        model = None
    statistics = measure_classes(image, pages, segment_count, extractor, model)
    return Segmentation(image, lambda: pages, statistics, model, extractor, options)


def _label_pages(image: Image, model: ClassModel | None, extractor: FeatureExtractor, options: SegmentOptions) -> Array:
    """Return the (pages, h, w) labels that `model` predicts, or without one the regions or spatial clusters."""
    pages = np.zeros((image.frame_count, image.height, image.width), np.uint16)
    for frame, labels in zip(image.iterate_frames(), pages, strict=True):
        if model is None:
            _label_by_position(frame, extractor, options, labels)
        elif model.class_count:
            model.predict(frame, out=labels)
        if options.min_size > 1 and labels.any():
            _remove_small_segments(frame, extractor, options, labels)
    return pages


def check_class_options(options: SegmentOptions) -> None:
    """Raise OptionError if an option conflicts with `options.classes`, or InputError if their detector is invalid."""
    if options.class_model is not None:
        names = ("features", "background", "smooth", "standardize", "polarity", "diameter")
        check_saved_features(options.class_model, {name: getattr(options, name) for name in names})


def load_pages(source: Source, options: SegmentOptions) -> Image:
    """Load all pages of a stack or the first frame of an animation, and apply the mask and the pixel size.

    A TIFF that is to be segmented by tiles is not decoded, and has `decode_window`.

    Raises
    ------
    InputError
        If `source` cannot be read, or its shape differs from the mask's.
    """
    image = _open_image(source, options)
    is_stack = image.format in ("tiff", None)
    if image.frame_count > 1 and not is_stack:
        image = _select_first_frame(image)
    image = _override_scale(replace(image, metadata=replace(image.metadata, quality_tag="")), options)
    return image if options.mask_pages is None else _apply_mask(image, options.mask_pages)


def _open_image(source: Source, options: SegmentOptions) -> Image:
    """Open `source` for reading by windows if it needs tiles and `options` allow them, and otherwise decode it."""
    load_source = partial(
        load_image, source, options.max_pixels, measuring=True, as_bands=options.uses_bands, axes=options.axes
    )
    if not requires_tiles(source, options):
        return load_source()
    image = load_source(windowed=True)
    cause = find_unsupported_option(image, options)
    if cause is None or not image.decode_window:
        return image
    check_fits_in_memory(image, options.max_pixels, cause)
    return load_source()


def _override_scale(image: Image, options: SegmentOptions) -> Image:
    """Give every scene the pixel size and the Z spacing of `options`, where it has them."""
    if options.pixel_size is None:
        return image
    metadata = replace(image.metadata, pixel_size=options.pixel_size)
    scenes = tuple(
        scene._replace(pixel_size=options.pixel_size, z_spacing=options.z_spacing or scene.z_spacing)
        for scene in metadata.get_scenes(image.frame_count)
    )
    return replace(image, metadata=replace(metadata, scenes=scenes))


def _select_first_frame(image: Image) -> Image:
    """Reduce an animation to its first frame, with a note."""
    frames = [next(image.iterate_frames())]
    image = image.add_note(f"used frame 1 of {image.frame_count}")
    return replace(image, iterate_frames=lambda: iter(frames), frame_count=1)


def _apply_mask(image: Image, mask_pages: Array) -> Image:
    """Make the image transparent wherever `mask_pages` is false. A single mask page applies to every page."""
    page_count, height, width = mask_pages.shape
    if (height, width) != (image.height, image.width) or page_count not in (1, image.frame_count):
        raise InputError(
            f"the image is {image.width}x{image.height}, but the mask is {width}x{height} with "
            f"{format_count(page_count, 'page')}; use a mask of the image's size"
        )

    def mask_frame(frame: Frame, mask: Array) -> Frame:
        if image.kind == "display":
            return Frame.from_pixels(frame.pixels * mask)
        alpha = mask if frame.alpha is None else mask & frame.alpha
        return Frame(frame.values, alpha, lambda: frame.pixels * mask)

    def iterate_masked_frames() -> Iterator[Frame]:
        return map(mask_frame, image.iterate_frames(), itertools.cycle(mask_pages))

    def decode_masked_window(page: int, rows: slice, columns: slice) -> Frame:
        return mask_frame(image.read_window(page, rows, columns), mask_pages[page % page_count, rows, columns])

    decode_window = decode_masked_window if image.decode_window else None
    return replace(image, iterate_frames=iterate_masked_frames, decode_window=decode_window)


def _can_detect_in_one_pass(image: Image, extractor: FeatureExtractor, options: SegmentOptions) -> bool:
    """Return whether `fit_and_detect` gives the result of a fit that is followed by `iterate_detections`."""
    is_new_fit = options.k == 2 and not options.classes and not options.spatial
    if not (is_new_fit and options.allows_detector and options.split and not options.min_size):
        return False
    if image.frame_count > 1 or len(extractor.bands) > 1:  # Several bands may need standardization.
        return False
    valid = extractor.compute_valid_mask(next(image.iterate_frames()))
    return valid is None or bool(valid.any())


def _create_detected_segmentation(
    image: Image, detections: list[Detection], model: ClassModel, options: SegmentOptions
) -> Segmentation:
    check_object_classes(options.object_classes, model.class_count)
    pages = np.concatenate([detection.labels.reshape(-1, image.height, image.width) for detection in detections])
    statistics = measure_classes(image, pages, model.class_count, model.extractor, None)
    return Segmentation(image, lambda: pages, statistics, model, model.extractor, options, detections)


def _resolve_class_model(image: Image, options: SegmentOptions) -> ClassModel | None:
    """Return the supplied model, or fit one. Return None if labels depend on position, which a model cannot store."""
    if options.classes:
        return options.class_model
    if options.regions is not None or options.spatial:
        return None
    return fit_class_model(collect_samples(image, options), options)


def _label_by_position(frame: Frame, extractor: FeatureExtractor, options: SegmentOptions, labels: Array) -> None:
    """Fill `labels` with the regions or the spatial clusters of `frame`."""
    pixels = render_frame(frame, extractor)
    if not pixels.any():
        return
    if options.regions is not None:
        labels[:] = find_regions(pixels, options.regions)
        return
    cluster_count = int(options.k or DEFAULT_CLASS_COUNT)
    labels[:] = cluster_spatially(pixels, extractor.color_space, cluster_count, options.spatial, options.seed)


def _remove_small_segments(frame: Frame, extractor: FeatureExtractor, options: SegmentOptions, labels: Array) -> None:
    """Merge the components of `labels` under `options.min_size` into the adjacent segment with the nearest mean."""
    max_label = int(labels.max())
    if extractor.uses_bands:
        band_means = measure_labels(frame.values, labels, max_label).means
        label_features = band_means[:, np.subtract(extractor.bands, 1)]
    else:
        mean_colors = measure_labels(unpack_rgba(frame.pixels)[..., :3], labels, max_label).mean_colors
        label_features = extractor.color_space.to_vectors(mean_colors)
    merge_small_components(labels, label_features, options.min_size, relabel=options.regions is not None)
