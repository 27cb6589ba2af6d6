"""The choice of a feature space for an image."""

from imgquant.core.image import Image
from imgquant.errors import InputError
from imgquant.features.bands import VALUES_SPACE, get_band_values
from imgquant.features.extractor import FeatureExtractor
from imgquant.features.filters import FINE_TEXTURE_SCALES, Filters
from imgquant.segmentation.class_model import DEFAULT_SPACE
from imgquant.segmentation.options import SegmentOptions
from imgquant.text import format_count
lazy from imgquant.segmentation.detector import estimate_detectors, select_typical_detector

TEXTURE_SIGMA = 8.0  # Unsmoothed, the features vary more within a texture than between textures.


def select_extractor(image: Image, options: SegmentOptions) -> FeatureExtractor:
    """Return the extractor of `options.classes`, or else the one that suits `image` and `options`.

    Raises
    ------
    InputError
        If the image lacks the bands that the classes or `options.bands` require.
    """
    band_count = get_band_values(image, next(image.iterate_frames())).shape[2]
    model = options.class_model
    if model is not None and model.class_count:
        _check_compatibility(model.extractor, image, band_count)
        return model.extractor
    extractor = _select_channels(image, options, band_count)
    return extractor._replace(filters=_select_filters(image, extractor, options))


def _select_filters(image: Image, extractor: FeatureExtractor, options: SegmentOptions) -> Filters:
    """Return the filters that `options` requests. The polarity of a background is estimated unless it is given."""
    filters = Filters(sigma=options.smooth or 0.0)
    if options.features == "texture":
        filters = Filters(
            texture_scales=FINE_TEXTURE_SCALES, sigma=TEXTURE_SIGMA if options.smooth is None else options.smooth
        )
    if options.background is None or options.background == "none":
        return filters
    polarity = options.polarity
    if polarity is None:
        detector = select_typical_detector(estimate_detectors(image, extractor, options))
        polarity = "bright" if detector is None else detector.polarity
    return filters._replace(background=options.background, polarity=polarity)


def _select_channels(image: Image, options: SegmentOptions, band_count: int) -> FeatureExtractor:
    """Return the extractor of the colors or the bands to cluster."""
    if image.kind != "measured" and not options.uses_bands:
        return FeatureExtractor(options.space or DEFAULT_SPACE)
    bands = options.bands or tuple(range(1, band_count + 1))
    if max(bands) > band_count:
        raise InputError(
            f"the image has {format_count(band_count, 'band')}, so there is no band {max(bands)}; change --bands"
        )
    return FeatureExtractor(VALUES_SPACE, bands, band_count)


def _check_compatibility(extractor: FeatureExtractor, image: Image, band_count: int) -> None:
    """Raise InputError unless the `extractor` of saved classes applies to `image`."""
    if extractor.uses_bands and band_count != extractor.band_count:
        raise InputError(
            f"the image has {format_count(band_count, 'band')}, but the classes are for {extractor.band_count}; "
            "fit new classes"
        )
    if not extractor.uses_bands and image.kind == "measured" and band_count > 1:
        raise InputError(f"the image has {band_count} measured bands, but the classes are colours; fit new classes")
