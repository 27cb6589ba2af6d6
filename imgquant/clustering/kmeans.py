"""The public k-means function: initialization, Lloyd's algorithm and optional refinement."""

from dataclasses import dataclass

import numpy as np
lazy from numpy.typing import ArrayLike

from imgquant.arrays import Array
from imgquant.clustering.initialization import INIT_METHODS, initialize_centroids, initialize_from_subsample
from imgquant.clustering.lloyd import Observer, compute_inertia, run_lloyd
from imgquant.clustering.refinement import refine_centroids
from imgquant.clustering.samples import NearestCentroidSearch, Samples
from imgquant.clustering.validation import validate_points, validate_weights
from imgquant.core.effort import get_effort_preset
from imgquant.errors import OptionError, check_choice, check_number


@dataclass(frozen=True)
class Clustering:
    """The result of `kmeans`.

    Attributes
    ----------
    centroids : ndarray of shape (k, d), float64
        The cluster centers. There are fewer than requested only if fewer points are distinct.
    labels : ndarray of shape (n,), int32
        The index, from 0, of each point's nearest centroid.
    inertia : float
        The weighted sum of squared distances from the points to their centroids.
    iterations : int
        The number of iterations that were run.
    """

    centroids: Array
    labels: Array
    inertia: float
    iterations: int

    def _repr_html_(self) -> str:
        sizes = np.bincount(self.labels, minlength=len(self.centroids))
        header = "<tr><th>label</th><th>points</th><th>centroid</th></tr>"
        rows = "".join(
            f"<tr><td>{label}</td><td>{size}</td><td>{np.array2string(centroid, precision=3)}</td></tr>"
            for label, (size, centroid) in enumerate(zip(sizes, self.centroids, strict=True))
        )
        return f"<table><caption>inertia {self.inertia:.6g}</caption>{header}{rows}</table>"


def kmeans(
    points: ArrayLike,
    k: int | None = None,
    *,
    weights: ArrayLike | None = None,
    init: str | ArrayLike = "split",
    effort: str = "default",
    exact: bool | None = None,
    max_iterations: int = 1000,
    seed: int = 0,
    observer: Observer | None = None,
) -> Clustering:
    """Cluster weighted points by k-means.

    Parameters
    ----------
    points : array-like of shape (n, d) or (n,)
        Finite real numbers. Distances are computed in float32 for float32 points, and otherwise in float64.
    k : int, optional
        The number of clusters. It is required unless `init` is an array.
    weights : array-like of shape (n,), optional
        Non-negative weights, not all zero. By default each point has weight 1.
    init : {"split", "k-means++", "random"} or array-like of shape (k, d), default "split"
        The initialization method, or the initial centroids. "split" is deterministic.
    effort : {"fast", "default", "max"}, default "default"
        Sets the convergence tolerance. "max" also searches beyond the first local minimum.
    exact : bool, optional
        If true, run plain Lloyd iterations until no point changes cluster. If false, use over-relaxation and
        stop when an iteration gains little. By default it is true only if `init` is an array.
    max_iterations : int, default 1000
        The most iterations in one run of Lloyd's algorithm.
    seed : int, default 0
        The seed of the random initialization methods and of refinement.
    observer : callable, optional
        Called in each iteration with the (k, d) centroids before it, the (n,) labels and the centroids after it.

    Returns
    -------
    Clustering
        The centroids, labels, inertia and number of iterations.

    Raises
    ------
    InputError
        If `points`, `weights` or an `init` array is not a valid array of finite real numbers.
    OptionError
        If another parameter is out of range, or the shape of `init` is not (k, d).

    Examples
    --------
    >>> kmeans([[0, 0], [0, 1], [9, 9]], init=[[0, 0], [9, 9]]).labels.tolist()
    [0, 0, 1]
    """
    rows = validate_points("points", points)
    point_weights = 1.0 if weights is None else validate_weights(weights, len(rows))
    preset = get_effort_preset(effort)
    check_number("max_iterations", max_iterations, 1)
    check_number("seed", seed, 0)
    if exact is None:
        exact = not isinstance(init, str)

    # Dividing by a power of two brings any weights into the range of float32 without rounding them.
    _, weight_exponent = np.frexp(np.max(point_weights))
    weight_scale = 2.0**weight_exponent
    samples = Samples.from_planes(rows.T, point_weights / weight_scale)

    initial_centroids = _resolve_initial_centroids(samples, k, init, seed)
    tolerance = 0 if exact else preset.kmeans_tolerance
    result = run_lloyd(samples, initial_centroids, max_iterations, tolerance=tolerance, observer=observer)
    iteration_count = result.iteration_count

    refined = refine_centroids(samples, result, preset.kmeans_refinement_iterations, seed=seed)
    if refined is not result:
        result = run_lloyd(samples, refined.centroids, max_iterations, observer=observer)
        iteration_count += result.iteration_count

    centroids, assignment = _assign_to_nonempty_clusters(samples, result.centroids)
    inertia = weight_scale * compute_inertia(assignment.squared_distances, samples.weights)
    return Clustering(centroids, assignment.labels[: samples.size], inertia, iteration_count)


def _resolve_initial_centroids(samples: Samples, k: int | None, init: str | ArrayLike, seed: int) -> Array:
    """Validate `k` and `init`, and return the initial centroids."""
    if not isinstance(init, str):
        centroids = validate_points("init", init)
        expected_shape = (len(centroids) if k is None else k, len(samples.planes))
        if centroids.shape != expected_shape:
            raise OptionError(f"init.shape={centroids.shape} must equal (k, d)={expected_shape}")
        return centroids
    check_choice("init", init, INIT_METHODS)
    check_number("k", k, 1)
    assert k is not None
    if init == "split":
        return initialize_from_subsample(samples, int(k))
    return initialize_centroids(samples, int(k), init, seed)


def _assign_to_nonempty_clusters(samples: Samples, centroids: Array) -> tuple[Array, NearestCentroidSearch]:
    """Remove the centroids whose clusters have no weight, and return the rest with the assignment to them."""
    assignment = NearestCentroidSearch(samples.planes).assign(centroids)
    is_nonempty = np.bincount(assignment.labels, samples.weights, len(centroids)) > 0
    if not is_nonempty.all():
        centroids = centroids[is_nonempty]
        assignment.assign(centroids)
    return centroids, assignment
