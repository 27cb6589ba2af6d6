"""The scatter plot of `imgquant cluster --plot`. Importing this module requires the `plot` extra."""

import io
from collections.abc import Callable

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from imgquant.arrays import Array
from imgquant.palette.formats.common import collapse_whitespace
from imgquant.tables.clustering import TableClustering

MAX_PLOTTED_ROWS = 20_000  # A larger table is subsampled at a constant stride.
MAX_ANNOTATED_ROWS = 40  # The names of more rows would overlap.
DENSE_POINT_COUNT = 500  # From this number of points, small markers are used.
LARGE_MARKER_AREA = 36  # In points squared.
SMALL_MARKER_AREA = 6
COLORMAP_NAME = "tab10"
COLOR_COUNT = 10  # Colors repeat beyond this number of clusters, so the legend is omitted.
FIGURE_SIZE_INCHES = (7, 5.5)
FIGURE_DPI = 120
# Without a timestamp, equal inputs give identical files.
UNDATED_METADATA = frozendict(png={}, svg={"Date": None}, pdf={"CreationDate": None})

type Projection = Callable[[Array], Array]  # Maps (n, n_features) clustered coordinates to (n, 2).


def render_plot(clustering: TableClustering, file_format: str) -> bytes:
    """Plot the points by cluster, with the trajectory of each centroid.

    Parameters
    ----------
    clustering : TableClustering
        The clustering. More than two features are projected onto their first two principal components.
    file_format : {"png", "svg", "pdf"}
        The output format.

    Returns
    -------
    bytes
        The encoded figure.
    """
    stride = 1 + len(clustering.points) // MAX_PLOTTED_ROWS
    points = clustering.points[::stride]
    project, x_label, y_label = _create_projection(clustering, points)
    positions = project(points)

    # Names from the table are not parsed as math text, and a fixed salt makes the element IDs of an SVG reproducible.
    with rc_context({"text.parse_math": False, "svg.hashsalt": "imgquant"}):
        figure = Figure(FIGURE_SIZE_INCHES, layout="constrained")
        axes = figure.subplots()
        _draw_clusters(axes, clustering, project, positions, clustering.result.labels[::stride])
        if len(clustering.points) <= MAX_ANNOTATED_ROWS:
            for name, position in zip(clustering.table.row_names, positions, strict=True):
                axes.annotate(collapse_whitespace(name), position, xytext=(5, 5), textcoords="offset points")
        axes.set(xlabel=x_label, ylabel=y_label, title="Samples, and each centroid's path to its cross")
        if len(clustering.result.centroids) <= COLOR_COUNT:
            figure.legend(loc="outside right upper")

        stream = io.BytesIO()
        figure.savefig(stream, format=file_format, dpi=FIGURE_DPI, metadata=UNDATED_METADATA[file_format])
    return stream.getvalue()


def _create_projection(clustering: TableClustering, sample_points: Array) -> tuple[Projection, str, str]:
    """Return the projection onto the plot's plane, and the labels of the x and y axes."""
    names = [collapse_whitespace(name) for name in clustering.table.feature_names]
    restore_units = clustering.scaling.restore_units
    if len(names) == 1:
        return lambda points: np.pad(restore_units(points), [(0, 0), (0, 1)]), names[0], ""
    if len(names) == 2:
        return restore_units, names[0], names[1]

    mean = sample_points.mean(axis=0)
    # The appended mean becomes a zero row, so the SVD returns two components even for a single point.
    centered_points = np.vstack([sample_points, mean]) - mean
    components = np.linalg.svd(centered_points, full_matrices=False).Vh[:2].T
    return lambda points: (points - mean) @ components, "principal component 1", "principal component 2"


def _draw_clusters(
    axes: Axes, clustering: TableClustering, project: Projection, positions: Array, labels: Array
) -> None:
    """Draw each cluster's share of the (n, 2) `positions`, its centroid's trajectory and its final centroid."""
    marker_area = LARGE_MARKER_AREA if len(positions) < DENSE_POINT_COUNT else SMALL_MARKER_AREA
    trajectories = np.array([project(centroids) for centroids in clustering.history.trajectory])  # (steps, k, 2)
    for label, centroid in enumerate(project(clustering.result.centroids)):
        color = colormaps[COLORMAP_NAME](label % COLOR_COUNT)
        x, y = positions[labels == label].T
        axes.scatter(x, y, s=marker_area, color=color, linewidths=0, label=f"cluster {label + 1}")
        axes.plot(*trajectories[:, label].T, ".--", color="0.25", linewidth=1, markerfacecolor=color)
        axes.plot(*centroid, "X", color=color, markersize=13, markeredgecolor="black")
