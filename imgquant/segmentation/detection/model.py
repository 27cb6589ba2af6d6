"""The records that connect estimation to application.

Lengths are in pixels of the last spatial axis. Areas are pixel counts, or voxel counts in a volume.
"""

from dataclasses import dataclass
from typing import Literal

from imgquant.errors import check_choice, check_number

type Polarity = Literal["bright", "dark"]

MIN_SEPARATION = 3.5  # One normal distribution cut at its mean scores 2.65, and a uniform distribution 3.46.
MIN_STAINED_SEPARATION = 2.9  # Stroma widens the background class, so the limit is what correlated noise reaches.


@dataclass(frozen=True, slots=True)
class ObjectOverrides:
    """Values that replace estimates. None means that the value is estimated.

    Attributes
    ----------
    diameter : float or None
        Diameter of a typical object.
    polarity : {"bright", "dark"} or None
        Whether objects are brighter or darker than the background.
    background : float, "none" or None
        Width of the background window. "none" subtracts a constant only.
    smooth : float or None
        Sigma of the Gaussian filter; 0 disables it, and the removal of hot pixels.
    min_area, max_area : float or None
        Inclusive limits on an object's area. By default there is no upper limit.

    Raises
    ------
    OptionError
        If a value is outside its range.
    """

    diameter: float | None = None
    polarity: Polarity | None = None
    background: float | Literal["none"] | None = None
    smooth: float | None = None
    min_area: float | None = None
    max_area: float | None = None

    def __post_init__(self) -> None:
        if self.polarity is not None:
            check_choice("polarity", self.polarity, ("bright", "dark"))
        _check_minimum("diameter", self.diameter, 1)
        _check_minimum("background", None if self.background == "none" else self.background, 1)
        _check_minimum("smooth", self.smooth, 0)
        _check_minimum("min_area", self.min_area, 0)
        _check_minimum("max_area", self.max_area, self.min_area or 0)


@dataclass(frozen=True, slots=True)
class ObjectModel:
    """The parameters that map an image to objects. `dataclasses.asdict` gives valid JSON.

    Attributes
    ----------
    band_weights : tuple of float
        Unit vector that projects the bands onto one band in which objects are bright. See also `stain_range`.
    polarity : {"bright", "dark"}
        For reports; the sign is already in `band_weights`.
    diameter : float
        Diameter of a typical object.
    background_width : float or None
        Width of the background window; None for no background correction.
    sigma : float
        Sigma of the Gaussian filter.
    noise : float
        Standard deviation of the pixel noise in the projected band.
    contrast : float
        Contrast of a typical object, in the projected band's units.
        It is 0 if the image had no objects, and such a model finds none in any image.
    min_area : float
        Smallest area that is kept.
    max_area : float or None
        Largest area that is kept.
    min_peak : float
        Lower bound of the divisor in local contrast normalization, in the projected band's units.
    offset : float
        Level of the background class after background correction. `adapt_model` estimates it again.
    centroids : tuple of float
        The k-means centroids of background and objects in the normalized signal.
    edge_gradient : float
        Typical gradient magnitude of the signal on object boundaries. `adapt_model` estimates it again.
    separation : float
        Distance between the class means in pooled standard deviations; 0 if there were no objects.
    stain_range : tuple of float or None
        For a stained image, the values of no and of full transmission. The bands are then converted to optical
        density before they are projected.
    has_opposite_objects : bool
        Whether there are also objects of the other polarity. The background is then a median, not a gray opening.
    has_foci : bool
        Whether objects contain small, intense spots, which are then clipped to the level around them.
    """

    band_weights: tuple[float, ...]
    polarity: Polarity
    diameter: float
    background_width: float | None
    sigma: float
    noise: float
    contrast: float
    min_area: float
    max_area: float | None
    min_peak: float = 0.0
    offset: float = 0.0
    centroids: tuple[float, float] = (0.0, 1.0)
    edge_gradient: float = 0.0
    separation: float = 0.0
    stain_range: tuple[float, float] | None = None
    has_opposite_objects: bool = False
    has_foci: bool = False

    @property
    def threshold(self) -> float:
        """The signal value at which both centroids are equally near."""
        return sum(self.centroids) / 2

    @property
    def is_separated(self) -> bool:
        """Whether the signal has two classes. If not, the caller should add a note to the result."""
        return self.separation >= (MIN_STAINED_SEPARATION if self.stain_range else MIN_SEPARATION)


def _check_minimum(name: str, value: float | str | None, minimum: float) -> None:
    if value is not None:
        check_number(name, value, minimum, integer=False)
