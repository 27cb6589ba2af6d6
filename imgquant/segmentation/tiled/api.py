"""The `segment` pipeline for a raster that is read by windows."""

from imgquant.core.image import Image
from imgquant.segmentation.objects import check_object_classes
from imgquant.segmentation.options import SegmentOptions
from imgquant.segmentation.tiled.labeling import detect_classes, predict_classes
from imgquant.segmentation.tiled.raster import TiledRaster
from imgquant.segmentation.tiled.result import TiledSegmentation
from imgquant.segmentation.tiled.sampling import collect_tiled_samples
from imgquant.segmentation.tiled.selection import TilingError
from imgquant.segmentation.training import TrainingSamples, fit_class_model


def sample_by_tiles(image: Image, options: SegmentOptions, portable: bool) -> TrainingSamples:
    """Return the result of `collect_samples` for a one-page image, or raise TilingError."""
    return collect_tiled_samples(TiledRaster(image, options), options, portable)


def segment_by_tiles(image: Image, options: SegmentOptions) -> TiledSegmentation:
    """Fit classes to a sample of a one-page image unless `options` has some, and then label and measure its tiles.

    Raises
    ------
    TilingError
        If the result depends on more of the image than a tile and its halo.
    InputError
        If the image does not match the classes or the options.
    """
    raster = TiledRaster(image, options)
    model = options.class_model if options.classes else None
    if model is None:
        model = fit_class_model(collect_tiled_samples(raster, options), options)
    check_object_classes(options.object_classes, model.class_count)
    if model.has_detector:
        return TiledSegmentation(raster, detect_classes(raster, model, options), model, options)
    if options.min_size > 1:  # A merge changes the sizes and the neighbors of other components, without bound.
        raise TilingError(f"min_size={options.min_size} needs the whole image; use --smooth or --min-area")
    return TiledSegmentation(raster, predict_classes(image, model), model, options)
