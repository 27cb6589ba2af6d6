"""k-means on the rows of a table, with an optional record of every step."""

import csv
from typing import NamedTuple

import numpy as np

from imgquant.arrays import Array
from imgquant.clustering.initialization import INIT_METHODS
from imgquant.clustering.kmeans import Clustering, kmeans
from imgquant.errors import OptionError, check_number
from imgquant.tables.table import Table
lazy from imgquant.clustering.macqueen import run_macqueen
lazy from imgquant.clustering.model_selection import compute_silhouette_scores

# Above this number of values, Lloyd's algorithm stops at a tolerance: its last iterations are slow and gain little.
MAX_EXACT_VALUE_COUNT = 200_000
# Up to this product of values and clusters, the search past local minima is fast enough to run by default.
MAX_DEFAULT_REFINEMENT_COST = 500_000
EXAMPLE_NAME_COUNT = 3  # The number of row names quoted in an error message.


class LloydIteration(NamedTuple):
    """One assignment and update step of Lloyd's algorithm."""

    old_centroids: Array  # (k, n_features)
    labels: Array | None  # (n_rows,); None unless tracing.
    new_centroids: Array  # (k, n_features)


class SequentialStep(NamedTuple):
    """The assignment of one row in MacQueen's sequential algorithm."""

    pass_number: int  # From 1.
    row: int
    distances: Array  # (k,) Euclidean distances to the centroids before the update.
    old_label: int  # -1 if the row was unassigned.
    new_label: int
    centroids: Array  # (k, n_features), after the update.


class FitHistory(NamedTuple):
    """The intermediate states of a fit. `iterations` is empty for the sequential method, and `steps` for Lloyd's."""

    trajectory: list[Array]  # The (k, n_features) centroids at the start and after each recorded update.
    iterations: list[LloydIteration]
    steps: list[SequentialStep]


class Scaling(NamedTuple):
    """The affine map from clustered coordinates to a table's units."""

    offset: Array  # (n_features,), or (1,) to broadcast.
    scale: Array  # The same shape as `offset`.

    def restore_units(self, points: Array) -> Array:
        """Convert (n, n_features) clustered coordinates to the table's units."""
        return points * self.scale + self.offset


class TableClustering(NamedTuple):
    """The result of `cluster_table`.

    Attributes
    ----------
    table : Table
        The input.
    points : ndarray of shape (n_rows, n_features)
        The clustered coordinates. Centroids, distances and inertia are in the same units.
    is_standardized : bool
        Whether `points` are standardized, rather than the table's values.
    scaling : Scaling
        The map from `points` to the table's units.
    result : Clustering
        The centroids, labels, inertia and iteration count.
    history : FitHistory
        The intermediate states.
    silhouette_scores : dict of int to float
        The score of each candidate k. It is empty unless k was selected automatically.
    """

    table: Table
    points: Array
    is_standardized: bool
    scaling: Scaling
    result: Clustering
    history: FitHistory
    silhouette_scores: dict[int, float]


def cluster_table(
    table: Table,
    k: int | str | None,
    init: str | None = None,
    *,
    scale: bool = False,
    method: str = "lloyd",
    effort: str = "default",
    seed: int = 0,
    trace: bool = False,
) -> TableClustering:
    """Cluster the rows of a table.

    Parameters
    ----------
    table : Table
        The points.
    k : int, "auto" or None
        The number of clusters. "auto" selects it by silhouette score. None means the number of rows that `init`
        names, or "auto" if it names none.
    init : str, optional
        Comma-separated names of the rows to use as initial centroids, or one of `INIT_METHODS`.
    scale : bool, default False
        Standardize each column to mean 0 and standard deviation 1.
    method : {"lloyd", "sequential"}, default "lloyd"
        Update the centroids after each iteration, or after each row.
    effort : {"fast", "default", "max"}, default "default"
        The effort preset for Lloyd's algorithm.
    seed : int, default 0
        The seed of the random number generator.
    trace : bool, default False
        Record every assignment in the result's `history`, and iterate until no label changes.

    Returns
    -------
    TableClustering
        The clustering and its history.

    Raises
    ------
    OptionError
        If `k` or `seed` is out of range, or `init` names unknown rows or conflicts with `k` or `method`.
    """
    check_number("seed", seed, 0)
    points = table.values
    scaling = Scaling(offset=np.zeros(1), scale=np.ones(1))
    if scale:
        points, scaling = _standardize_columns(points)

    initial_rows = _find_initial_rows(table, init)
    cluster_count, silhouette_scores = _resolve_cluster_count(points, k, initial_rows, seed)
    check_number("k", cluster_count, 1, len(points))

    if method == "sequential":
        if init in INIT_METHODS:
            raise OptionError(f"init={init!r} does not apply to method='sequential'; name rows with --init, or omit it")
        result, history = _fit_sequential(points, initial_rows or list(range(cluster_count)), trace)
    else:
        lloyd_init = points[initial_rows] if initial_rows else init
        result, history = _fit_lloyd(points, cluster_count, lloyd_init, effort, seed, trace)
    return TableClustering(table, points, scale, scaling, result, history, silhouette_scores)


def _standardize_columns(values: Array) -> tuple[Array, Scaling]:
    """Return `values` with mean 0 and standard deviation 1 in each column, and the inverse map."""
    means = values.mean(axis=0)
    deviations = values.std(axis=0)
    # The deviation of a constant column may be rounding error instead of 0, so test its range.
    deviations[np.ptp(values, axis=0) == 0] = 1
    return (values - means) / deviations, Scaling(means, deviations)


def _find_initial_rows(table: Table, init: str | None) -> list[int]:
    """Return the indices of the rows that `init` names, or an empty list if it is None or a method."""
    if init is None or init in INIT_METHODS:
        return []
    rows: list[int] = []
    for cell in next(csv.reader([init])):  # A name that contains a comma can be quoted.
        name = cell.strip()
        row = _find_row(table.row_names, name)
        if row in rows:
            raise OptionError(f"--init names the row {name!r} more than once; name each row once")
        rows.append(row)
    return rows


def _find_row(row_names: list[str], name: str) -> int:
    """Return the index of the one row that matches `name`, ignoring case if there is no exact match."""
    matches = [row for row, row_name in enumerate(row_names) if row_name == name]
    if not matches:
        lowercase_name = name.lower()
        matches = [row for row, row_name in enumerate(row_names) if row_name.lower() == lowercase_name]
    if len(matches) != 1:
        quantity = "more than one row" if matches else "no row"
        examples = ", ".join(row_names[:EXAMPLE_NAME_COUNT])
        raise OptionError(f"--init: {quantity} is named {name!r}; use unique row names (the first are {examples})")
    return matches[0]


def _resolve_cluster_count(
    points: Array, k: int | str | None, initial_rows: list[int], seed: int
) -> tuple[int, dict[int, float]]:
    """Return the number of clusters and, if it was selected automatically, each candidate's silhouette score."""
    if initial_rows:
        if k not in (None, len(initial_rows)):
            raise OptionError(f"k={k} must equal the number of rows that --init names, {len(initial_rows)}")
        return len(initial_rows), {}
    if k is None or k == "auto":
        scores = compute_silhouette_scores(points, seed)
        return max(scores, key=scores.__getitem__, default=1), scores
    return int(k), {}


def _fit_sequential(points: Array, initial_rows: list[int], trace: bool) -> tuple[Clustering, FitHistory]:
    """Run MacQueen's algorithm from `initial_rows`, recording each step if `trace` is set."""
    steps: list[SequentialStep] = []

    def record_step(
        pass_number: int, row: int, distances: Array, old_label: int, new_label: int, centroids: Array
    ) -> None:
        steps.append(SequentialStep(pass_number, row, distances, old_label, new_label, centroids))

    result = run_macqueen(points, initial_rows, record_step if trace else None)
    updates = [step.centroids for step in steps if step.old_label != step.new_label] or [result.centroids]
    return result, FitHistory(trajectory=[points[initial_rows], *updates], iterations=[], steps=steps)


def _fit_lloyd(
    points: Array, cluster_count: int, init: str | Array | None, effort: str, seed: int, trace: bool
) -> tuple[Clustering, FitHistory]:
    """Run Lloyd's algorithm from (k, n_features) centroids, a named method or the default, recording each iteration."""
    iterations: list[LloydIteration] = []

    def record_iteration(old_centroids: Array, labels: Array, new_centroids: Array) -> None:
        iterations.append(LloydIteration(old_centroids, labels.copy() if trace else None, new_centroids))

    uses_defaults = init is None and effort == "default" and not trace
    if uses_defaults and points.size * cluster_count <= MAX_DEFAULT_REFINEMENT_COST:
        effort = "max"
    exact = isinstance(init, np.ndarray) or trace or points.size <= MAX_EXACT_VALUE_COUNT
    if not isinstance(init, np.ndarray):
        init = init or "split"

    result = kmeans(points, cluster_count, init=init, effort=effort, exact=exact, seed=seed, observer=record_iteration)
    trajectory = [iteration.old_centroids for iteration in iterations]
    trajectory.append(iterations[-1].new_centroids)
    return result, FitHistory(trajectory, iterations, steps=[])
