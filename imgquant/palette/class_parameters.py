"""The plain record in which a palette carries segmentation classes.

Only the JSON format and `imgquant.segmentation` interpret it. The field names are keys of the JSON format.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

type Matrix = tuple[tuple[float, ...], ...]


class ClassEntry(NamedTuple):
    """The parameters of one class.

    Attributes
    ----------
    centroids : tuple of tuple of float
        The centroids in scaled feature coordinates. Empty if the color or the object detector defines the class.
    fractions : tuple of float
        The weight of each centroid in the class's density. Empty if the nearest centroid decides.
    is_object : bool
        Whether the class consists of objects, as opposed to background.
    """

    centroids: Matrix = ()
    fractions: tuple[float, ...] = ()
    is_object: bool = False


class ObjectRules(NamedTuple):
    """How objects are derived from classes. The fields have the meaning of the `segment` parameters.

    Attributes
    ----------
    detector : mapping or None
        The JSON record of the object detector, if it defines the classes.
    """

    split: bool = False
    diameter: float | None = None
    min_area: float | None = None
    max_area: float | None = None
    exclude_edge: bool = False
    detector: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class ClassParameters:
    """How pixels are assigned to the classes of a palette.

    Attributes
    ----------
    space : str
        The name of a color space, or "values" for stored band values.
    entries : tuple of ClassEntry
        One for each color of the palette, or none if the colors alone define the classes.
    bands : tuple of int
        In the "values" space, the numbers of the bands that are used, from 1.
    band_count : int
        In the "values" space, the number of bands that an image must have.
    weights : tuple of float
        The scale of each feature. Empty if all are 1.
    knee : tuple of float
        The background level and the contrast above which the values of a single band are compressed, or empty.
    reach : float or None
        The RMS distance from the training pixels to their centroids.
    background : float
        The width in pixels of the window whose background is subtracted, or 0.
    polarity : {"bright", "dark"}
        The side of that background on which the objects are.
    texture_scales : tuple of float
        The sigmas of the texture features, in pixels.
    feature_sigma, probability_sigma : float
        The sigmas in pixels by which the features and the class probabilities are smoothed.
    origin, whitening : tuple
        The vector that is subtracted from the features, and the matrix that then scales them. Both may be empty.
    objects : ObjectRules or None
        The rules for objects, if the classes were fitted for objects.
    """

    space: str
    entries: tuple[ClassEntry, ...] = ()
    bands: tuple[int, ...] = ()
    band_count: int = 0
    weights: tuple[float, ...] = ()
    knee: tuple[float, ...] = ()
    reach: float | None = None
    background: float = 0.0
    polarity: str = "bright"
    texture_scales: tuple[float, ...] = ()
    feature_sigma: float = 0.0
    probability_sigma: float = 0.0
    origin: tuple[float, ...] = ()
    whitening: Matrix = ()
    objects: ObjectRules | None = None

    @property
    def has_detector(self) -> bool:
        """Whether the object detector defines the classes."""
        return self.objects is not None and self.objects.detector is not None

    @property
    def is_color_only(self) -> bool:
        """Whether the colors and the space alone give the labels, so that any palette format can store them."""
        return not self.has_detector and not any(entry.centroids for entry in self.entries)

    def select_classes(self, indices: Sequence[int]) -> Self:
        """Return the parameters of the classes at `indices`, in that order."""
        return replace(self, entries=tuple(self.entries[index] for index in indices)) if self.entries else self
