"""A pixel classifier made of centroids, and its conversion to and from `Palette`."""

from dataclasses import dataclass, replace

import numpy as np

from imgquant.arrays import Array, Box
from imgquant.clustering.samples import NearestCentroidSearch, Samples
from imgquant.color import OPAQUE
from imgquant.core.image import Frame
from imgquant.features.color import convert_pixels_to_vectors
from imgquant.features.extractor import FeatureExtractor
from imgquant.features.filters import LIGHTNESS_SPACES, Filters, blur_planes, compute_gaussian_radius
from imgquant.features.knee import Knee
from imgquant.features.sampling import Positions, sample_positions
from imgquant.features.windows import group_by_tile, locate_window, split_into_tiles
from imgquant.palette.class_parameters import ClassEntry, ClassParameters, ObjectRules
from imgquant.palette.matcher import CACHE_STRIP_PIXELS, PaletteMatcher
from imgquant.palette.palette import Palette
from imgquant.parallel import thread_map
from imgquant.segmentation.sample_limits import limit_pixel_count
from imgquant.tiling import ceil_divide, split_rows
lazy from imgquant.segmentation.density import compute_class_probabilities

DEFAULT_SPACE = "lab"
DISTANCE_SAMPLE_COUNT = 30_000  # Per page.
MAX_DISTANCE_TILE_COUNT = 4  # Filtered features are computed a second time only in this many tiles.

# The tolerance is a multiple of the fit distance, plus a margin for a fit that was almost exact.
TOLERANCE_FACTOR = 3
MIN_TOLERANCE_FACTOR = 2
BAND_TOLERANCE_MARGIN = 0.05  # As a fraction of the range of the centroids.
COLOR_TOLERANCE_MARGIN = 0.04  # As a fraction of the distance from black to white.
DEFAULT_COLOR_TOLERANCE = 0.25  # Likewise.


@dataclass(frozen=True, eq=False)
class ClassModel:
    """Classes of pixels, each represented by one or more centroids.

    Attributes
    ----------
    extractor : FeatureExtractor
        The feature space.
    centroids : (m, d) ndarray
        The centroids in scaled feature coordinates, grouped by class.
    centroid_classes : (m,) ndarray of uint16
        The 0-based class of each centroid.
    colors : (k,) ndarray of uint32
        The packed display color of each class.
    names : tuple of str
        The name of each class, which may be empty.
    shares : tuple of float or None
        Each class's fraction of the training pixels, if it is known.
    fit_distance : float or None
        The RMS distance of the training pixels from their centroids, if it is known.
    is_color_only : bool
        Whether each class's only centroid is its color, so that any palette format can store the model.
    centroid_fractions : (m,) ndarray or None
        The weight of each centroid in its class's density. If None, a pixel gets the class of the nearest centroid.
    probability_sigma : float
        The sigma in pixels by which the probabilities of those densities are smoothed.
    object_rules : ObjectRules or None
        The rules for objects, if the classes were fitted for objects. With a detector, there are no centroids.
    object_classes : tuple of int
        The 1-based classes to which those rules apply.
    """

    extractor: FeatureExtractor
    centroids: Array
    centroid_classes: Array
    colors: Array
    names: tuple[str, ...]
    shares: tuple[float | None, ...]
    fit_distance: float | None = None
    is_color_only: bool = False
    centroid_fractions: Array | None = None
    probability_sigma: float = 0.0
    object_rules: ObjectRules | None = None
    object_classes: tuple[int, ...] = ()

    @classmethod
    def from_colors(cls, extractor: FeatureExtractor, colors: Array) -> ClassModel:
        """Create a model with one class for each of the packed `colors`, which may be empty."""
        class_count = len(colors)
        centroids = convert_pixels_to_vectors(colors, extractor.color_space) if class_count else np.empty((0, 3))
        centroid_classes = np.arange(class_count, dtype=np.uint16)
        names = ("",) * class_count
        return cls(extractor, centroids, centroid_classes, colors, names, (None,) * class_count, is_color_only=True)

    @classmethod
    def from_centroids(cls, extractor: FeatureExtractor, class_centroids: list[Array], colors: Array) -> ClassModel:
        """Create a model from an (m, d) array of centroids and a packed color for each class."""
        class_count = len(colors)
        centroid_counts = [len(centroids) for centroids in class_centroids]
        centroid_classes = np.repeat(np.arange(class_count, dtype=np.uint16), centroid_counts)
        centroids = np.vstack(class_centroids, dtype=np.float64)
        return cls(extractor, centroids, centroid_classes, colors, ("",) * class_count, (None,) * class_count)

    @property
    def class_count(self) -> int:
        """The number of classes."""
        return len(self.colors)

    @property
    def has_detector(self) -> bool:
        """Whether the object detector defines the classes, so that `predict` does not apply."""
        return self.object_rules is not None and self.object_rules.detector is not None

    @property
    def halo(self) -> int:
        """The radius in pixels of the neighborhood on which the result of `predict` for a pixel depends."""
        return self.extractor.halo + compute_gaussian_radius(self.probability_sigma)

    @property
    def distance_tolerance(self) -> float:
        """The RMS distance above which an image is reported not to fit the classes."""
        if self.extractor.uses_bands or self.extractor.whitening or self.extractor.filters.texture_scales:
            centroid_range = float(np.ptp(self.centroids, axis=0).max())
            return TOLERANCE_FACTOR * (self.fit_distance or 0) + BAND_TOLERANCE_MARGIN * centroid_range
        color_range = self.extractor.color_space.black_white_distance
        default_tolerance = DEFAULT_COLOR_TOLERANCE * color_range
        if self.fit_distance is None:
            return default_tolerance
        tolerance = TOLERANCE_FACTOR * self.fit_distance + COLOR_TOLERANCE_MARGIN * color_range
        return min(tolerance, max(default_tolerance, MIN_TOLERANCE_FACTOR * self.fit_distance))

    def compute_levels(self) -> Array:
        """Return the brightness of each class: the mean lightness or band value of its centroids."""
        extractor = self.extractor
        features = self.centroids
        if extractor.whitening:
            features = np.linalg.solve(extractor.whitening, features.T).T
        levels = (
            features[:, 0]
            if extractor.space in LIGHTNESS_SPACES
            else features[:, : len(extractor.bands) or 3].mean(axis=1)
        )
        weights = np.ones(len(levels)) if self.centroid_fractions is None else self.centroid_fractions
        return np.bincount(self.centroid_classes, weights * levels) / np.bincount(self.centroid_classes, weights)

    def sort_by_share(self) -> ClassModel:
        """Return a nearest-centroid model with its classes in stable, descending order of share."""
        class_order = np.argsort([-(share or 0) for share in self.shares], kind="stable")
        centroid_classes = np.argsort(class_order).astype(np.uint16)[self.centroid_classes]
        centroid_order = np.argsort(centroid_classes, kind="stable")
        return replace(
            self,
            centroids=self.centroids[centroid_order],
            centroid_classes=centroid_classes[centroid_order],
            colors=self.colors[class_order],
            names=tuple(self.names[index] for index in class_order),
            shares=tuple(self.shares[index] for index in class_order),
        )

    def classify_planes(self, planes: Array) -> tuple[Array, Array]:
        """Return the 0-based class and the squared centroid distance of each of (d, n) unscaled features."""
        sample_count = planes.shape[1]
        if not sample_count:
            return self.centroid_classes[:0], np.empty(0)
        with np.errstate(invalid="ignore"):  # Non-finite samples are classified too; `predict` masks them.
            samples = Samples.from_planes(self.extractor.scale_planes(planes))
            search = NearestCentroidSearch(samples.planes).assign(self.centroids)
        return self.centroid_classes.take(search.labels[:sample_count]), search.squared_distances[:sample_count]

    def predict(self, frame: Frame, out: Array | None = None) -> Array:
        """Label each pixel with its most probable class, or with that of its nearest centroid.

        Parameters
        ----------
        frame : Frame
            The page to label.
        out : (height, width) ndarray of uint16, optional
            The array in which to store the labels.

        Returns
        -------
        labels : (height, width) ndarray of uint16
            Classes from 1, and 0 where the page has no data.
        """
        labels = np.empty(frame.values.shape[:2], np.uint16) if out is None else out

        valid = self.extractor.compute_valid_mask(frame)

        def classify_tile(box: Box) -> None:
            labels[box] = self._classify_tile(frame, box, valid)

        def classify_strip(rows: slice) -> None:
            classes, _ = self.classify_planes(self.extractor.extract_channels(frame, rows))
            labels[rows] = classes.reshape(labels[rows].shape)

        if self.is_color_only and frame.values.dtype == np.uint8:
            PaletteMatcher(self.colors | OPAQUE, self.extractor.color_space).map_pixels(frame.pixels, labels)
        elif self.halo or self.centroid_fractions is not None:
            thread_map(classify_tile, split_into_tiles(labels.shape, self.halo))
        else:
            strip_pixels = limit_pixel_count(CACHE_STRIP_PIXELS, len(self.extractor.bands))
            thread_map(classify_strip, split_rows(labels.shape, strip_pixels))
        labels += 1
        if valid is not None:
            labels *= valid
        return labels

    def estimate_distances(self, frame: Frame, labels: Array) -> Array:
        """Estimate the RMS centroid distance for labels 0 to `class_count`, with NaN for a label without samples."""
        rows, columns = self.sample_distance_positions(labels.shape)
        is_labeled = labels[rows, columns] > 0
        positions = self.limit_distance_positions((rows[is_labeled], columns[is_labeled]))
        return self.compute_class_distances(self.extractor.extract_planes(frame, positions))

    def sample_distance_positions(self, shape: tuple[int, ...]) -> Positions:
        """Return the pixels of a page of `shape` from which the distances of its classes are estimated."""
        sample_count = limit_pixel_count(DISTANCE_SAMPLE_COUNT, len(self.extractor.bands))
        return sample_positions(shape, shape[0] * shape[1] / sample_count)

    def limit_distance_positions(self, positions: Positions) -> Positions:
        """Return `positions` or, if the features are filtered, those in a few evenly spaced tiles."""
        rows, columns = positions
        if not (self.extractor.halo and len(rows)):
            return positions
        groups = group_by_tile(positions, self.extractor.halo)
        indices = np.concatenate(groups[:: ceil_divide(len(groups), MAX_DISTANCE_TILE_COUNT)])
        return rows[indices], columns[indices]

    def compute_class_distances(self, planes: Array) -> Array:
        """Return the result of `estimate_distances` for a sample of (d, n) unscaled features."""
        classes, squared_distances = self.classify_planes(planes)
        counts = np.bincount(classes + 1, minlength=self.class_count + 1)
        sums = np.bincount(classes + 1, squared_distances, self.class_count + 1)
        return np.sqrt(sums / np.where(counts > 0, counts, np.nan))

    def compute_probabilities(self, planes: Array) -> Array:
        """Return the (k, n) class probabilities of (d, n) finite, unscaled features. It needs `centroid_fractions`."""
        assert self.centroid_fractions is not None
        return compute_class_probabilities(
            planes, self.extractor, self.centroids, self.centroid_classes, self.centroid_fractions
        )

    def _classify_tile(self, frame: Frame, box: Box, valid: Array | None) -> Array:
        """Return the 0-based classes of the pixels in `box`."""
        margin = compute_gaussian_radius(self.probability_sigma)
        features = self.extractor.extract_tile(frame, box, valid, margin)
        planes = features.reshape(len(features), -1)
        if self.centroid_fractions is None:
            return self.classify_planes(planes)[0].reshape(features.shape[1:])
        probabilities = self.compute_probabilities(planes).reshape(-1, *features.shape[1:])
        if valid is not None:
            window = locate_window(valid.shape, box, margin)
            probabilities *= window.pad(valid[window.box])
        return blur_planes(probabilities, self.probability_sigma).argmax(axis=0)


def convert_palette_to_model(palette: Palette, space: str | None = None) -> ClassModel:
    """Return the model that `palette` stores. `space` overrides the palette's feature space."""
    parameters = palette.class_parameters or ClassParameters(DEFAULT_SPACE)
    extractor = FeatureExtractor(
        space=space or parameters.space,
        bands=parameters.bands,
        band_count=parameters.band_count,
        axis_weights=parameters.weights,
        knee=Knee(*parameters.knee) if parameters.knee else None,
        filters=Filters(
            parameters.background, parameters.polarity, parameters.texture_scales, parameters.feature_sigma
        ),
        origin=parameters.origin,
        whitening=parameters.whitening,
    )
    entries = parameters.entries
    if parameters.is_color_only:
        model = ClassModel.from_colors(extractor, palette.pixels)
    else:
        class_centroids = [np.array(entry.centroids or np.empty((0, 0))) for entry in entries]
        model = ClassModel.from_centroids(extractor, class_centroids, palette.pixels)
    fractions = [fraction for entry in entries for fraction in entry.fractions]
    return replace(
        model,
        names=tuple(swatch.name for swatch in palette.colors),
        shares=tuple(palette.shares),
        fit_distance=parameters.reach,
        centroid_fractions=np.array(fractions) if fractions else None,
        probability_sigma=parameters.probability_sigma,
        object_rules=parameters.objects,
        object_classes=tuple(label for label, entry in enumerate(entries, 1) if entry.is_object),
    )


def convert_model_to_palette(model: ClassModel, template: Palette | None = None) -> Palette:
    """Return a palette that stores `model`. Fields that a model lacks, such as the name, come from `template`."""
    palette = Palette.from_pixels(model.colors)
    swatches = tuple(
        swatch._replace(name=name, share=share)
        for swatch, name, share in zip(palette.colors, model.names, model.shares, strict=True)
    )
    entries = tuple(_create_entry(model, index) for index in range(model.class_count))
    extractor = model.extractor
    parameters = ClassParameters(
        extractor.space,
        entries if any(map(any, entries)) else (),
        bands=extractor.bands,
        band_count=extractor.band_count,
        weights=extractor.axis_weights,
        knee=tuple(extractor.knee or ()),
        reach=model.fit_distance,
        background=extractor.filters.background,
        polarity=extractor.filters.polarity,
        texture_scales=extractor.filters.texture_scales,
        feature_sigma=extractor.filters.sigma,
        probability_sigma=model.probability_sigma,
        origin=extractor.origin,
        whitening=extractor.whitening,
        objects=model.object_rules,
    )
    return replace(template or palette, colors=swatches, class_parameters=parameters)


def _create_entry(model: ClassModel, class_index: int) -> ClassEntry:
    is_member = model.centroid_classes == class_index
    centroids = [] if model.is_color_only else model.centroids[is_member].tolist()
    fractions = [] if model.centroid_fractions is None else model.centroid_fractions[is_member].tolist()
    return ClassEntry(tuple(map(tuple, centroids)), tuple(fractions), class_index + 1 in model.object_classes)
