"""The parameters of a result that were estimated, by the names and in the values of the options that set them."""

from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any

from imgquant.errors import OptionError
from imgquant.segmentation.class_model import ClassModel
from imgquant.segmentation.columns import round_significant
lazy from imgquant.segmentation.detector import describe_detector, load_detector

ESTIMATE_DIGITS = 3


def describe_model(model: ClassModel) -> dict[str, Any]:
    """Return the features and corrections of `model`. There are none for plain k-means on colors or bands."""
    if model.has_detector:
        return describe_detector(load_detector(model))
    extractor = model.extractor
    filters = extractor.filters
    fields: dict[str, Any] = {}
    if extractor.whitening or filters.texture_scales:
        fields["features"] = "texture" if filters.texture_scales else "color"
    if extractor.whitening or filters.sigma:
        fields["smooth"] = filters.sigma or model.probability_sigma
    if filters.background:
        fields["polarity"] = filters.polarity
        fields["background"] = filters.background
    if extractor.axis_weights and len(model.centroids) == model.class_count and not filters.texture_scales:
        fields["standardize"] = True
    return fields


def collect_estimates(model: ClassModel | None, pages: Sequence[Mapping[str, float]]) -> dict[str, Any]:
    """Return the rounded description of `model`, and the median of each estimate of the pages."""
    estimates = {} if model is None else describe_model(model)
    for name in dict.fromkeys(name for page in pages for name in page):
        estimates[name] = median(page[name] for page in pages if name in page)
    return {
        name: value if isinstance(value, str | bool) else round_significant(value, ESTIMATE_DIGITS)
        for name, value in estimates.items()
    }


def check_saved_features(model: ClassModel, requested: dict[str, Any]) -> None:
    """Raise OptionError if a `requested` value is neither None nor the one with which `model` was fitted."""
    is_standardized = bool(model.extractor.axis_weights or model.extractor.whitening)
    defaults = {"features": "color", "smooth": 0, "background": "none", "standardize": is_standardized}
    for name, saved_value in (defaults | describe_model(model)).items():
        if requested.get(name) not in (None, saved_value):
            raise OptionError(
                f"{name}={requested[name]!r} conflicts with palette, whose classes have {name}={saved_value!r}; "
                f"drop --{name} or fit new classes"
            )
