"""The fields of palette JSON that store segmentation classes.

Version 2 has "space", "metric" and each color's "centroids". Version 3 adds "features", "objects", and each color's
"fractions" and "is_object".
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from imgquant.color import COLOR_SPACE_NAMES
from imgquant.features.bands import VALUES_SPACE
from imgquant.palette.class_parameters import ClassEntry, ClassParameters, Matrix, ObjectRules
from imgquant.palette.data import PaletteData
from imgquant.palette.formats.common import locate_errors
lazy from imgquant.features.filters import LIGHTNESS_SPACES, MAX_BACKGROUND_WIDTH, MAX_SIGMA, POLARITIES, count_features

CLASS_SPACES = (*COLOR_SPACE_NAMES, VALUES_SPACE)
COLOR_DIMENSION_COUNT = 3
MAX_TEXTURE_SCALE_COUNT = 16  # Bounds the memory that a file can demand.
METRIC_FIELDS = ("bands", "band_count", "weights", "knee", "reach")
FEATURE_FIELDS = (
    "background",
    "polarity",
    "texture_scales",
    "feature_sigma",
    "probability_sigma",
    "origin",
    "whitening",
)
FIX = "save the classes again"


def read_class_parameters(document: dict[str, Any], *, is_native: bool) -> ClassParameters | None:
    """Return the document's class parameters, or None if it has no known space.

    Of a document that imgquant did not write, only the space is read. Inconsistent fields raise InputError.
    """
    space = document.get("space")
    if space not in CLASS_SPACES:
        return None
    if not is_native:
        return None if space == VALUES_SPACE else ClassParameters(space)
    with locate_errors("saved classes"):
        parameters = _parse_parameters(space, document)
        _check_bands(parameters)
        _check_filters(parameters)
        channel_count = len(parameters.bands) if space == VALUES_SPACE else COLOR_DIMENSION_COUNT
        feature_count = count_features(channel_count, len(parameters.texture_scales), space in LIGHTNESS_SPACES)
        _check_scaling(parameters, feature_count)
        _check_entries(parameters, feature_count)
    return parameters if any(map(any, parameters.entries)) else replace(parameters, entries=())


def requires_version_3(parameters: ClassParameters | None) -> bool:
    """Return whether a reader of version 2 would ignore fields that change the labels or the objects."""
    if parameters is None:
        return False
    return parameters.objects is not None or bool(_get_field_group(parameters, FEATURE_FIELDS))


def add_class_fields(body: dict[str, Any], palette: PaletteData) -> dict[str, Any]:
    """Return `body` preceded by the class parameters, with those of each class added to its color record."""
    parameters = palette.class_parameters
    if parameters is None:
        return {"space": None} | body
    groups = {
        "metric": _get_field_group(parameters, METRIC_FIELDS),
        "features": _get_field_group(parameters, FEATURE_FIELDS),
        "objects": parameters.objects and parameters.objects._asdict(),
    }
    fields = {"space": parameters.space} | {name: group for name, group in groups.items() if group}
    if not parameters.entries:
        return fields | body
    color_records = [
        record | {name: value for name, value in entry._asdict().items() if value}
        for record, entry in zip(body["colors"], parameters.entries, strict=True)
    ]
    return fields | body | {"colors": color_records}


def _get_field_group(parameters: ClassParameters, names: tuple[str, ...]) -> dict[str, Any]:
    """Return the fields in `names`, or an empty dictionary if all have their defaults."""
    defaults = ClassParameters(parameters.space)
    if all(getattr(parameters, name) == getattr(defaults, name) for name in names):
        return {}
    return {name: getattr(parameters, name) for name in names}


def _parse_parameters(space: str, document: dict[str, Any]) -> ClassParameters:
    """Parse the class fields, all of which are optional."""
    metric = document.get("metric") or {}
    features = document.get("features") or {}
    objects = document.get("objects")
    return ClassParameters(
        space,
        entries=tuple(map(_parse_entry, document["colors"])),
        bands=tuple(int(band) for band in metric.get("bands", ())),
        band_count=int(metric.get("band_count", 0)),
        weights=_parse_vector(metric.get("weights", ())),
        knee=_parse_vector(metric.get("knee", ())),
        reach=_parse_optional_number("metric.reach", metric.get("reach")),
        background=float(features.get("background", 0)),
        polarity=str(features.get("polarity", "bright")),
        texture_scales=_parse_vector(features.get("texture_scales", ())),
        feature_sigma=float(features.get("feature_sigma", 0)),
        probability_sigma=float(features.get("probability_sigma", 0)),
        origin=_parse_vector(features.get("origin", ())),
        whitening=_parse_matrix(features.get("whitening", ())),
        objects=None if objects is None else _parse_object_rules(objects),
    )


def _parse_entry(color_record: dict[str, Any]) -> ClassEntry:
    return ClassEntry(
        _parse_matrix(color_record.get("centroids", ())),
        _parse_vector(color_record.get("fractions", ())),
        bool(color_record.get("is_object")),
    )


def _parse_object_rules(fields: dict[str, Any]) -> ObjectRules:
    detector = fields.get("detector")
    return ObjectRules(
        split=bool(fields.get("split")),
        diameter=_parse_optional_number("objects.diameter", fields.get("diameter")),
        min_area=_parse_optional_number("objects.min_area", fields.get("min_area")),
        max_area=_parse_optional_number("objects.max_area", fields.get("max_area")),
        exclude_edge=bool(fields.get("exclude_edge")),
        detector=None if detector is None else _freeze_record(detector),
    )


def _freeze_record(record: dict[str, Any]) -> frozendict[str, Any]:
    return frozendict({name: tuple(value) if isinstance(value, list) else value for name, value in record.items()})


def _parse_optional_number(name: str, value: Any) -> float | None:
    if value is None:
        return None
    if not 0 <= float(value) < math.inf:
        raise ValueError(f"{name}={value!r} must be a finite number of at least 0; {FIX}")
    return float(value)


def _parse_vector(values: Iterable[Any]) -> tuple[float, ...]:
    return tuple(map(float, values))


def _parse_matrix(rows: Iterable[Any]) -> Matrix:
    return tuple(map(_parse_vector, rows))


def _is_finite_vector(vector: tuple[float, ...], length: int) -> bool:
    return len(vector) == length and all(map(math.isfinite, vector))


def _check_bands(parameters: ClassParameters) -> None:
    if parameters.space == VALUES_SPACE and not parameters.bands:
        raise ValueError(f"metric.bands is empty, but space={VALUES_SPACE!r} requires bands; {FIX}")
    if not all(1 <= band <= parameters.band_count for band in parameters.bands):
        raise ValueError(
            f"metric.bands={list(parameters.bands)} must be from 1 to band_count={parameters.band_count}; {FIX}"
        )


def _check_filters(parameters: ClassParameters) -> None:
    """Raise ValueError unless each filter has a size that `segment` accepts."""
    limits = {"background": MAX_BACKGROUND_WIDTH, "feature_sigma": MAX_SIGMA, "probability_sigma": MAX_SIGMA}
    for name, limit in limits.items():
        if not 0 <= getattr(parameters, name) <= limit:
            raise ValueError(f"features.{name}={getattr(parameters, name)} must be from 0 to {limit}; {FIX}")
    scales = parameters.texture_scales
    if len(scales) > MAX_TEXTURE_SCALE_COUNT or not all(0 < scale <= MAX_SIGMA for scale in scales):
        raise ValueError(
            f"features.texture_scales={list(scales)} must be at most {MAX_TEXTURE_SCALE_COUNT} positive numbers "
            f"up to {MAX_SIGMA}; {FIX}"
        )
    if parameters.polarity not in POLARITIES:
        raise ValueError(f"features.polarity={parameters.polarity!r} must be bright or dark; {FIX}")


def _check_scaling(parameters: ClassParameters, feature_count: int) -> None:
    """Raise ValueError unless the scaling applies to vectors of `feature_count` features."""
    for name, vector, length in (
        ("metric.weights", parameters.weights, feature_count),
        ("metric.knee", parameters.knee, 2),
    ):
        if vector and not _is_finite_vector(vector, length):
            raise ValueError(f"{name}={list(vector)} must be {length} finite numbers; {FIX}")
    if not parameters.origin and not parameters.whitening:
        return
    vectors = (parameters.origin, *parameters.whitening)
    if len(vectors) != 1 + feature_count or not all(_is_finite_vector(row, feature_count) for row in vectors):
        raise ValueError(
            f"features.origin and each of the {feature_count} rows of features.whitening must be {feature_count} "
            f"finite numbers; {FIX}"
        )


def _check_entries(parameters: ClassParameters, feature_count: int) -> None:
    """Raise ValueError unless the colors, the detector or the centroids define every class."""
    if parameters.has_detector:
        if sorted(entry.is_object for entry in parameters.entries) != [False, True]:
            raise ValueError(f"objects.detector requires 2 classes, of which one has is_object=true; {FIX}")
        return
    has_plain_colors = parameters.space != VALUES_SPACE and not _get_field_group(parameters, FEATURE_FIELDS)
    if has_plain_colors and parameters.is_color_only:
        return
    for number, (centroids, fractions, _) in enumerate(parameters.entries, start=1):
        if not centroids or not all(_is_finite_vector(centroid, feature_count) for centroid in centroids):
            raise ValueError(f"class {number} needs centroids of {feature_count} finite numbers; {FIX}")
        fraction_count = len(centroids) if parameters.whitening else 0
        if len(fractions) != fraction_count or not all(0 < fraction <= 1 for fraction in fractions):
            raise ValueError(f"class {number} needs {fraction_count} fractions above 0 and up to 1; {FIX}")
