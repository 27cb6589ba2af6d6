"""The text that `imgquant cluster` prints: the step-by-step trace and the summary. Clusters are numbered from 1."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from imgquant.arrays import Array
from imgquant.batch.options import STANDARD_STREAM
from imgquant.cli.terminal import escape_unprintable
from imgquant.clustering.samples import compute_squared_distances
from imgquant.tables.clustering import SequentialStep, TableClustering
from imgquant.tables.table import Table
from imgquant.text import format_count

MAX_LISTED_ROWS = 40  # The summary lists the members of each cluster for a table with at most this many rows.
MIN_FIXED_POINT_MAGNITUDE = 0.1  # Below this, two decimals would show fewer than two significant digits.
ZERO_TOLERANCE = 1e-12  # Smaller magnitudes are rounding error.


def format_trace(clustering: TableClustering) -> Iterator[str]:
    """Yield the lines that show every step of a clustering computed with `trace=True`."""
    history = clustering.history
    row_names = [escape_unprintable(name) for name in clustering.table.row_names]
    if clustering.is_standardized:
        yield "Distances and centroids are in standard deviations."
    yield f"Start: {_format_centroids(history.trajectory[0])}"
    if history.iterations:
        yield from _format_lloyd_iterations(clustering, row_names)
    else:
        yield from _format_sequential_passes(history.steps, row_names)
    yield ""


def format_summary(clustering: TableClustering, output_paths: list[str]) -> Iterator[str]:
    """Yield the lines with the silhouette scores, the columns used, the clusters and the files written."""
    result = clustering.result
    if clustering.silhouette_scores:
        yield from _format_silhouette_scores(clustering.silhouette_scores)
    yield _format_table_description(clustering.table)
    for note in clustering.table.source.notes:
        yield f"Note: {note}"

    cluster_count = format_count(len(result.centroids), "cluster")
    round_count = format_count(result.iterations, "round")
    yield f"{cluster_count} after {round_count}, inertia {_format_number(result.inertia)}"
    yield from _format_clusters(clustering)

    for path in output_paths:
        if path != STANDARD_STREAM:
            yield f"Wrote {escape_unprintable(path)}"


def _format_lloyd_iterations(clustering: TableClustering, row_names: list[str]) -> Iterator[str]:
    """Yield each iteration's distances and assignments, its reassigned rows and its new centroids."""
    previous_labels = None
    for round_number, (old_centroids, labels, new_centroids) in enumerate(clustering.history.iterations, 1):
        assert labels is not None, "labels are recorded only with trace=True"
        distances = np.sqrt(compute_squared_distances(clustering.points, old_centroids))
        comments = _describe_reassignments(previous_labels, labels)
        table_rows = [
            _format_assignment(name, distances[row], labels[row], comments.get(row, ""))
            for row, name in enumerate(row_names)
        ]

        yield f"\nRound {round_number}"
        yield from _format_assignment_table(table_rows, len(old_centroids))
        if previous_labels is not None:
            yield _format_moves([f"{row_names[row]} to cluster {labels[row] + 1}" for row in comments])
        yield f"  New centroids: {_format_centroids(new_centroids)}"
        previous_labels = labels


def _describe_reassignments(previous_labels: Array | None, labels: Array) -> dict[int, str]:
    """Return a comment for the index of each row whose label changed."""
    if previous_labels is None:
        return {}
    reassigned_rows = np.flatnonzero(labels != previous_labels).tolist()
    return {row: f"moved from {previous_labels[row] + 1}" for row in reassigned_rows}


def _format_sequential_passes(steps: list[SequentialStep], row_names: list[str]) -> Iterator[str]:
    """Yield each pass's distances, assignments and centroid updates."""
    for pass_number, group in groupby(steps, key=lambda step: step.pass_number):
        pass_steps = list(group)
        table_rows = [
            _format_assignment(row_names[step.row], step.distances, step.new_label, _describe_update(step))
            for step in pass_steps
        ]
        table_lines = _format_assignment_table(table_rows, cluster_count=len(pass_steps[0].distances))
        if pass_number == 1:
            yield "\nPass 1"
            yield from table_lines
        else:
            yield f"\nPass {pass_number}: checking for reassignments"
            yield from table_lines
            yield _format_moves([row_names[step.row] for step in pass_steps if step.old_label != step.new_label])


def _describe_update(step: SequentialStep) -> str:
    """Return a comment on the centroids that a sequential step moved, or "" if the row kept its label."""
    if step.old_label == step.new_label:
        return ""
    comment = f"centroid {step.new_label + 1} moves to {_format_point(step.centroids[step.new_label])}"
    if step.old_label < 0:
        return comment
    old_number = step.old_label + 1
    old_centroid = _format_point(step.centroids[step.old_label])
    return f"moved from {old_number}; {comment}, centroid {old_number} to {old_centroid}"


def _format_assignment(name: str, distances: Array, label: int, comment: str) -> list[str]:
    """Return the cells of one row of an assignment table."""
    return [name, *(f"{distance:.2f}" for distance in distances), str(label + 1), comment]


def _format_assignment_table(rows: Sequence[list[str]], cluster_count: int) -> Iterator[str]:
    """Yield a header and `rows`, with the names aligned left and the numbers aligned right."""
    header = ["point", *(f"to {number}" for number in range(1, cluster_count + 1)), "cluster", ""]
    all_rows = [header, *rows]
    name_width, *number_widths, _ = [max(map(len, column)) for column in zip(*all_rows, strict=True)]
    for name, *numbers, comment in all_rows:
        aligned_numbers = [number.rjust(width) for number, width in zip(numbers, number_widths, strict=True)]
        line = "  ".join([name.ljust(name_width), *aligned_numbers, comment])
        yield f"  {line}".rstrip()


def _format_moves(moves: list[str]) -> str:
    """Return the line that lists the reassigned rows."""
    return f"  Moved: {', '.join(moves) or 'nothing'}"


def _format_silhouette_scores(scores: dict[int, float]) -> Iterator[str]:
    """Yield a line for each candidate k, marking the best."""
    yield "Silhouette for each k (higher is better):"
    best_score = max(scores.values())
    for k, score in scores.items():
        marker = "  <- chosen" if score == best_score else ""
        yield f"  {k:2}  {score:.3f}{marker}"


def _format_table_description(table: Table) -> str:
    """Return the line that states which rows and columns were clustered."""
    line = f"{format_count(len(table.values), 'row')} by {', '.join(table.feature_names)}"
    if table.unused_column_names:
        line += f"; not used: {', '.join(table.unused_column_names)}"
    if table.skipped_row_count:
        line += f"; left out {format_count(table.skipped_row_count, 'row')} with a missing value"
    return escape_unprintable(line)


def _format_clusters(clustering: TableClustering) -> Iterator[str]:
    """Yield each cluster's centroid in the table's units, its size and, for a small table, its members."""
    centroids = clustering.scaling.restore_units(clustering.result.centroids)
    for label, centroid in enumerate(centroids):
        member_rows = np.flatnonzero(clustering.result.labels == label)
        line = f"  {label + 1}  {_format_point(centroid)}  {format_count(len(member_rows), 'row')}"
        if len(clustering.points) <= MAX_LISTED_ROWS:
            line += ": " + ", ".join(clustering.table.row_names[row] for row in member_rows)
        yield escape_unprintable(line)


def _format_centroids(centroids: Array) -> str:
    """Format (k, d) centroids as "1: (x, y)  2: (x, y)"."""
    return "  ".join(f"{number}: {_format_point(centroid)}" for number, centroid in enumerate(centroids, 1))


def _format_point(coordinates: Array) -> str:
    """Format (d,) coordinates as "(x, y)"."""
    coordinates = coordinates + 0.0  # Adding zero turns -0.0 into 0.0.
    return f"({', '.join(map(_format_number, coordinates))})"


def _format_number(value: float) -> str:
    """Format `value` with at most two decimals, or with two significant digits if it is small."""
    if ZERO_TOLERANCE <= abs(value) < MIN_FIXED_POINT_MAGNITUDE:
        return f"{value:.2g}"
    return f"{value:.2f}".rstrip("0").rstrip(".")
