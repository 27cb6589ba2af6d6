"""Validation and parsing of the arguments of `segment`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, cast
lazy from hashlib import blake2b

import numpy as np

from imgquant.arrays import Array
from imgquant.color import COLOR_SPACE_NAMES
from imgquant.core.image import MAX_COLORS, MAX_PIXELS, PixelSize
from imgquant.core.units import normalize_unit
from imgquant.errors import OptionError, check_choice, check_number
from imgquant.features.filters import MAX_BACKGROUND_WIDTH, MAX_SIGMA, POLARITIES
from imgquant.io.loader import Source, load_image
from imgquant.palette.class_parameters import ObjectRules
from imgquant.palette.extraction import check_count_or_auto
from imgquant.palette.lookup import PaletteLike, load_palette
from imgquant.palette.palette import Palette
from imgquant.segmentation.class_model import ClassModel, convert_model_to_palette, convert_palette_to_model
from imgquant.storage import fetch_if_url
lazy from imgquant.io.axes import normalize_axes
lazy from imgquant.palette.formats.saved_classes import requires_version_3
lazy from imgquant.segmentation.scribbles import Scribbles, load_scribbles

DEFAULT_CLASS_COUNT = 5
MAX_REGION_COUNT = 2000
MAX_SPATIAL_WEIGHT = 1000
MIN_BACKGROUND_WIDTH = 3  # A narrower window contains only the pixel itself.
MAX_DIAMETER = 100_000
DETECTED_LABEL = 2  # The class of the detector's objects; class 1 is the background.
FEATURE_KINDS = ("auto", "color", "texture")

_NUMBER_PATTERN = r"\d+\.?\d*(?:e-?\d+)?|\.\d+"
_PIXEL_SIZE_PATTERN = (
    rf"\s*(?P<width>{_NUMBER_PATTERN})(?:\s*x\s*(?P<height>{_NUMBER_PATTERN}))?(?:\s*x\s*(?P<depth>{_NUMBER_PATTERN}))?"
    r"\s*(?P<unit>[^\W\d]+)\s*"
)

type Polarity = Literal["bright", "dark"]
type IndexList = str | int | Sequence[int]  # 1-based indices, such as "1,3", 2 or [1, 3].


@dataclass(frozen=True, eq=False)
class SegmentOptions:
    """The parsed arguments of `segment`. Create them with `resolve_segment_options`.

    Attributes that are not listed here have the meaning of the `segment` parameter of the same name, with None
    in place of "auto".

    Attributes
    ----------
    bands : tuple of int or None
        The 1-based bands to cluster: empty for all, and None to cluster colors where the image has them.
    z_spacing : float or None
        The third number of `pixel_size`.
    object_classes : tuple of int
        The labels whose components are objects. Empty for all but the background.
    classes : Palette or None
        Classes that were loaded, or fitted to other images.
    mask_pages : (pages, height, width) ndarray of bool or None
        The pixels to include.
    scribbles : Scribbles or None
        The content of the `teach` image.
    uses_marker_watershed : bool
        Whether `classes` are those of palette JSON 1 or 2, whose objects are split as they were then.
    """

    k: int | str | None = None
    space: str | None = None
    spatial: float = 0.0
    min_size: int = 0
    regions: int | str | None = None
    seed: int = 0
    max_pixels: int = MAX_PIXELS
    bands: tuple[int, ...] | None = None
    pixel_size: PixelSize | None = None
    z_spacing: float | None = None
    axes: str | None = None
    per_page: bool = False
    object_classes: tuple[int, ...] = ()
    split: bool = False
    objects: bool = False
    polarity: Polarity | None = None
    diameter: float | None = None
    background: float | Literal["none"] | None = None
    smooth: float | None = None
    min_area: float | None = None
    max_area: float | None = None
    exclude_edge: bool = False
    features: str | None = None
    standardize: bool | None = None
    uses_marker_watershed: bool = False
    classes: Palette | None = field(default=None, repr=False)
    mask_pages: Array | None = field(default=None, repr=False)
    scribbles: Scribbles | None = field(default=None, repr=False)

    @cached_property
    def class_model(self) -> ClassModel | None:
        """The model that `classes` stores."""
        return None if self.classes is None else convert_palette_to_model(self.classes)

    @property
    def uses_bands(self) -> bool:
        """Whether stored band values are clustered even if the image has colors."""
        if self.bands is not None:
            return True
        return self.class_model is not None and self.class_model.extractor.uses_bands

    @property
    def object_rules(self) -> ObjectRules:
        """The options that derive objects from classes."""
        return ObjectRules(self.split, self.diameter, self.min_area, self.max_area, self.exclude_edge)

    @property
    def requests_objects(self) -> bool:
        """Whether any option asks for objects."""
        has_object_classes = bool(self.object_classes) or self.polarity is not None
        return self.objects or has_object_classes or self.object_rules != ObjectRules()

    @property
    def allows_detector(self) -> bool:
        """Whether the object detector defines the classes if a new fit has two."""
        has_other_features = self.features == "texture" or bool(self.standardize)
        selects_other_classes = self.object_classes not in ((), (DETECTED_LABEL,))
        return self.requests_objects and not has_other_features and not selects_other_classes

    @property
    def has_planar_objects(self) -> bool:
        """Whether objects are 2D even in a Z stack. Regions and spatial clusters are numbered anew on each page."""
        return self.per_page or self.regions is not None or bool(self.spatial)

    def merge_object_rules(self, saved_rules: ObjectRules | None) -> ObjectRules:
        """Return `saved_rules`, overridden by each object option that was given."""
        given_rules = {
            name: value
            for name, value in self.object_rules._asdict().items()
            if value is not None and value is not False
        }
        return (saved_rules or ObjectRules())._replace(**given_rules)

    def replace_classes(self, classes: Palette | None) -> SegmentOptions:
        """Return a copy with `classes`, and without the scribbles that they supersede."""
        return replace(self, classes=classes, scribbles=None)

    def compute_fingerprint(self) -> str:
        """Return a string that changes whenever an option other than the classes can change the result."""
        mask_digest = None
        if self.mask_pages is not None:
            mask_digest = blake2b(np.packbits(self.mask_pages).data).hexdigest()
        return repr((self, mask_digest))


def resolve_segment_options(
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
) -> SegmentOptions:
    """Validate and parse the arguments of `segment`, which documents them, and load the files that they name.

    Returns
    -------
    SegmentOptions
        The parsed values.

    Raises
    ------
    OptionError
        If an argument is out of range or conflicts with another.
    InputError
        If `palette`, `mask` or `teach` cannot be read.
    """
    if k is not None:
        check_count_or_auto("k", k)
    check_number("spatial", spatial, 0, MAX_SPATIAL_WEIGHT, integer=False)
    check_number("min_size", min_size, 0)
    check_number("seed", seed, 0)
    check_number("max_pixels", max_pixels, 1)
    if regions is not None:
        check_count_or_auto("regions", regions, MAX_REGION_COUNT)
    _check_exclusive_modes(k, spatial, regions, has_palette=palette is not None, has_scribbles=teach is not None)
    classes = None if palette is None else _load_classes(palette, k, spatial)
    if space is not None:
        check_choice("space", space, COLOR_SPACE_NAMES)
    axes = None if axes is None else normalize_axes(axes)
    band_numbers = _parse_bands(bands)
    check_choice("polarity", polarity, ("auto", *POLARITIES))
    check_choice("features", features, FEATURE_KINDS)
    _check_object_sizes(diameter, min_area, max_area)
    parsed_pixel_size, z_spacing = (None, None) if pixel_size is None else _parse_pixel_size(pixel_size)
    options = SegmentOptions(
        k=k,
        space=space,
        spatial=spatial,
        min_size=min_size,
        regions=regions,
        seed=seed,
        max_pixels=max_pixels,
        bands=band_numbers,
        object_classes=() if objects_of is None else _parse_index_list("objects_of", objects_of),
        pixel_size=parsed_pixel_size,
        z_spacing=z_spacing,
        axes=axes,
        per_page=bool(per_page),
        split=bool(split),
        objects=bool(objects),
        polarity=None if polarity == "auto" else cast("Polarity", polarity),
        diameter=None if diameter is None else float(diameter),
        background="none" if background == "none" else _parse_background_width(background),
        smooth=_parse_sigma(smooth),
        min_area=None if min_area is None else float(min_area),
        max_area=None if max_area is None else float(max_area),
        exclude_edge=bool(exclude_edge),
        features=None if features == "auto" else features,
        standardize=standardize,
        uses_marker_watershed=diameter is None and _is_version_2_classifier(classes),
        mask_pages=None if mask is None else _load_mask(mask, max_pixels, axes),
        classes=None if classes is None else _resolve_class_space(classes, space, band_numbers),
        scribbles=None if teach is None else load_scribbles(teach, max_pixels),
    )
    _check_feature_options(options)
    return options


def _check_object_sizes(diameter: float | None, min_area: float | None, max_area: float | None) -> None:
    if diameter is not None:
        check_number("diameter", diameter, 1, MAX_DIAMETER, integer=False)
    if min_area is not None:
        check_number("min_area", min_area, 0, integer=False)
    if max_area is not None:
        check_number("max_area", max_area, min_area or 0, integer=False)


def _parse_background_width(background: float | str) -> float | None:
    return _parse_length("background", background, "auto, none", MIN_BACKGROUND_WIDTH, MAX_BACKGROUND_WIDTH)


def _parse_sigma(smooth: float | str) -> float | None:
    return _parse_length("smooth", smooth, "auto", 0, MAX_SIGMA)


def _parse_length(name: str, value: float | str, keywords: str, low: float, high: float) -> float | None:
    """Parse a number of pixels, or its text. Return None for "auto"."""
    if value == "auto":
        return None
    if not re.fullmatch(_NUMBER_PATTERN, str(value)) or not low <= float(value) <= high:
        raise OptionError(f"{name}={value!r} must be {keywords} or a number of pixels from {low} to {high}")
    return float(value)


def _check_feature_options(options: SegmentOptions) -> None:
    """Raise OptionError if `regions` or `spatial`, which have their own features, is combined with others."""
    if options.regions is None and not options.spatial:
        return
    for name, plain_value in (("features", "color"), ("background", "none"), ("smooth", 0), ("standardize", False)):
        value = getattr(options, name)
        if value not in (None, plain_value):
            raise OptionError(f"{name}={value!r} does not apply with --regions or --spatial; drop --{name}")


def _is_version_2_classifier(classes: Palette | None) -> bool:
    """Return whether `classes` were saved by `segment`, and have none of the fields of palette JSON 3."""
    return classes is not None and classes.space is not None and not requires_version_3(classes.class_parameters)


def _check_exclusive_modes(
    k: int | str | None, spatial: float, regions: int | str | None, *, has_palette: bool, has_scribbles: bool
) -> None:
    """Raise OptionError if `regions` or `teach` is combined with another source of classes."""
    has_class_options = k is not None or bool(spatial) or has_palette
    if regions is not None and has_class_options:
        raise OptionError(f"regions={regions!r} replaces colour classes; drop -k, --spatial and --palette")
    if has_scribbles and (has_class_options or regions is not None):
        raise OptionError("the scribbles of --teach define the classes; drop -k, --spatial, --regions and --palette")


def _load_classes(palette: PaletteLike, k: int | str | None, spatial: float) -> Palette:
    """Load `palette`, and check it against `k` and `spatial`."""
    classes = load_palette(palette, k if isinstance(k, int) else None)
    if spatial or k not in (None, len(classes)):
        raise OptionError(f"palette defines {len(classes)} classes by colour alone; drop -k and --spatial")
    if len(classes) > MAX_COLORS:
        raise OptionError(f"palette has {len(classes)} colours; use at most {MAX_COLORS}")
    return classes


def _resolve_class_space(classes: Palette, space: str | None, bands: tuple[int, ...] | None) -> Palette:
    """Return `classes` with their feature space set, after checking it against `space` and `bands`."""
    saved_model = convert_palette_to_model(classes)
    extractor = saved_model.extractor
    if not saved_model.is_color_only and space not in (None, extractor.space):
        raise OptionError(f"space={space!r} conflicts with classes fitted in {extractor.space}; drop --space")
    if bands is not None and (not extractor.uses_bands or bands not in ((), extractor.bands)):
        raise OptionError(f"bands={list(bands) or 'all'!r} conflicts with the features of palette; drop --bands")
    return convert_model_to_palette(convert_palette_to_model(classes, space), template=classes)


def _parse_bands(bands: IndexList | None) -> tuple[int, ...] | None:
    """Parse `bands` to the representation of `SegmentOptions.bands`."""
    if bands is None:
        return None
    return () if bands == "all" else _parse_index_list("bands", bands)


def _parse_index_list(name: str, value: IndexList) -> tuple[int, ...]:
    """Parse 1-based indices, keeping the first occurrence of each."""
    items = value.split(",") if isinstance(value, str) else np.ravel(value).tolist()
    if not items or not all(re.fullmatch(r"\s*[1-9]\d*\s*", str(item)) for item in items):
        raise OptionError(f"{name}={value!r} must list integers from 1, such as 1,3")
    return tuple(dict.fromkeys(map(int, items)))


def _parse_pixel_size(text: str) -> tuple[PixelSize, float | None]:
    """Parse a size such as "0.5um", "10x20m" or "0.5x0.5x2um" to the size of a pixel and the Z spacing."""
    match = re.fullmatch(_PIXEL_SIZE_PATTERN, str(text))
    if match and float(match["width"]) * float(match["height"] or 1) * float(match["depth"] or 1) != 0:
        height = match["height"] or match["width"]
        z_spacing = float(match["depth"]) if match["depth"] else None
        return PixelSize(float(match["width"]), float(height), normalize_unit(match["unit"])), z_spacing
    raise OptionError(f"pixel_size={text!r} must be a positive size with its unit, such as 0.5um, 10x20m or 1x1x3um")


def _load_mask(source: Source, max_pixels: int, axes: str | None) -> Array:
    """Return the (pages, height, width) mask of the visible, nonzero pixels of `source`.

    An array has the `axes` of the image, with or without C, if their number matches.
    """
    mask_axes = None
    if axes and isinstance(source, np.ndarray):
        mask_axes = {len(axes): axes, len(axes.replace("C", "")): axes.replace("C", "")}.get(source.ndim)
    pages = []
    for frame in load_image(fetch_if_url(source), max_pixels, measuring=True, axes=mask_axes).iterate_frames():
        page = (np.abs(frame.values) > 0).any(axis=2)
        if frame.alpha is not None:
            page &= frame.alpha > 0
        pages.append(page)
    return np.stack(pages)
