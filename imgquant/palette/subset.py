"""Selecting the best k colors of a fixed palette.

The k-means centroids are snapped to the palette, and the selection is then improved by the swap step of k-medoids
(Kaufman and Rousseeuw, "Finding Groups in Data", 1990).
"""

import numpy as np

from imgquant.arrays import Array
from imgquant.clustering.samples import NearestCentroidSearch, compute_squared_distances
from imgquant.color import OPAQUE
from imgquant.features.histogram import ColorSamples
from imgquant.palette.fit_problem import FitProblem

# The swap step holds a (candidates, samples) cost matrix, so it runs on a reduced set of samples.
BASE_SAMPLE_COUNT = 1000
SAMPLES_PER_COLOR = 4
MAX_SWAP_COUNT = 8
MAX_SWAP_COST_RATIO = 0.999  # A swap must lower the total cost by at least 0.1%.
TRANSLUCENT_PENALTY = 100  # In squared black-to-white distances, so it exceeds any distance between colors.


def select_palette_subset(problem: FitProblem, fitted_colors: Array, fixed_palette: Array, k: int) -> Array:
    """Select the colors of a fixed palette that best represent an image.

    Parameters
    ----------
    problem : FitProblem
        The image's samples. The entries for its required colors are never swapped out.
    fitted_colors : ndarray of uint32
        The unconstrained k-means palette of `k` colors, from which the selection starts.
    fixed_palette : ndarray of uint32, shape (n,)
        The packed colors to select from.
    k : int
        The maximum number of colors to select.

    Returns
    -------
    ndarray of uint32
        At most `k` colors, in the order of `fixed_palette`.
    """
    color_samples = problem.samples
    if color_samples is None or np.isin(fitted_colors, fixed_palette).all():
        return fixed_palette[np.isin(fixed_palette, fitted_colors)]

    is_opaque = fixed_palette >= OPAQUE
    if color_samples.dimensions == 3 and is_opaque.any():  # An opaque image cannot use translucent entries.
        fixed_palette = fixed_palette[is_opaque]
    palette_vectors = color_samples.to_vectors(fixed_palette)
    samples = color_samples.reduce_to(BASE_SAMPLE_COUNT + SAMPLES_PER_COLOR * k)
    initial_indices = _snap_to_palette(fitted_colors, fixed_palette, palette_vectors, color_samples)

    # An entry that is nearest to no sample is not a candidate for a swap.
    nearest_indices = NearestCentroidSearch(samples.planes).assign(palette_vectors).labels
    candidate_indices = np.union1d(nearest_indices, initial_indices)
    candidate_colors = fixed_palette[candidate_indices]
    costs = compute_squared_distances(palette_vectors[candidate_indices], samples.planes.T) * samples.weights
    medoids = np.searchsorted(candidate_indices, initial_indices)
    pinned_count = len(problem.required_colors)
    if k > pinned_count:
        medoids = _swap_medoids(costs, medoids, candidate_colors >= OPAQUE, pinned_count)
    return candidate_colors[np.sort(medoids)]


def _snap_to_palette(
    colors: Array, fixed_palette: Array, palette_vectors: Array, color_samples: ColorSamples
) -> list[int]:
    """Assign each color, in order, the index of the nearest palette entry that is still unassigned."""
    colors = colors[: len(fixed_palette)]
    squared_distances = compute_squared_distances(color_samples.to_vectors(colors), palette_vectors)
    penalty = np.float32(TRANSLUCENT_PENALTY * color_samples.space.black_white_distance**2)
    is_translucent = fixed_palette < OPAQUE
    indices: list[int] = []
    for color, entry_distances in zip(colors, squared_distances, strict=True):
        if color >= OPAQUE:  # Opaque pixels may map only to opaque entries.
            entry_distances[is_translucent] += penalty
        entry_distances[indices] = np.inf
        indices.append(int(entry_distances.argmin()))
    return indices


def _swap_medoids(costs: Array, medoids: Array, is_opaque: Array, pinned_count: int) -> Array:
    """Apply the best swap until none lowers the total cost, and return the medoids as row indices of `costs`.

    `costs` has shape (candidates, samples), and `is_opaque` (candidates,). The first `pinned_count` medoids stay.
    """
    medoids = medoids.copy()
    for _ in range(MAX_SWAP_COUNT):
        swap_costs, current_cost = _compute_swap_costs(costs, medoids)
        swap_costs[medoids] = np.inf
        swap_costs[:, :pinned_count] = np.inf
        is_opaque_medoid = is_opaque[medoids]
        if np.count_nonzero(is_opaque_medoid) == 1:  # Opaque pixels need at least one opaque entry.
            swap_costs[np.ix_(~is_opaque, is_opaque_medoid)] = np.inf
        candidate_index, medoid_index = divmod(int(swap_costs.argmin()), len(medoids))
        if swap_costs[candidate_index, medoid_index] >= MAX_SWAP_COST_RATIO * current_cost:
            break
        medoids[medoid_index] = candidate_index
    return medoids


def _compute_swap_costs(costs: Array, medoids: Array) -> tuple[Array, np.floating]:
    """Return the total cost after each swap, with shape (candidates, medoids), and the current total cost."""
    medoid_costs = costs[medoids]
    labels = medoid_costs.argmin(axis=0)
    sample_indices = np.arange(costs.shape[1])
    nearest_costs = medoid_costs[labels, sample_indices]
    medoid_costs[labels, sample_indices] = costs.max()
    second_nearest_costs = medoid_costs.min(axis=0)

    # Adding a candidate moves to it every sample for which it is cheaper than the nearest medoid.
    costs_after_addition = np.minimum(costs, nearest_costs)
    swap_costs = costs_after_addition.sum(axis=1)[:, None].repeat(len(medoids), axis=1)

    # Removing a medoid then moves each of its samples to the candidate or to the second nearest medoid.
    removal_costs = np.minimum(costs, second_nearest_costs) - costs_after_addition
    sample_order = np.argsort(labels, kind="stable")
    nonempty_labels, cluster_starts = np.unique(labels[sample_order], return_index=True)
    swap_costs[:, nonempty_labels] += np.add.reduceat(removal_costs[:, sample_order], cluster_starts, axis=1)
    return swap_costs, nearest_costs.sum()
