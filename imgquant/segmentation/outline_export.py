"""The outlines of segments and objects as features that carry their table rows, and the files that hold them."""

from collections.abc import Iterable, Iterator, Sequence

from imgquant.arrays import Array
from imgquant.color import unpack_rgba
from imgquant.core.image import Image
from imgquant.errors import OptionError, OutputError
from imgquant.segmentation.columns import Row
from imgquant.segmentation.page_groups import PageGroup
from imgquant.storage import FilePath, get_extension
lazy from imgquant.segmentation.outlines import (
    Feature,
    StackPosition,
    encode_geojson,
    encode_rois,
    encode_svg,
    trace_outlines,
)
lazy from imgquant.segmentation.outlines.tracing import Polygon

OUTLINE_EXTENSIONS = frozendict(geojson="geojson", rois="zip", svg="svg")  # By output kind.


def iterate_features(
    pages: Array, groups: Sequence[PageGroup], group_rows: Iterable[Sequence[Row]], label_colors: Array
) -> Iterator[Feature]:
    """Yield a feature for each label on each page, so a 3D object has one for each page that it crosses.

    Parameters
    ----------
    pages : (pages, height, width) ndarray of int
        The class labels or the object labels.
    groups : sequence of PageGroup
        The groups that cover `pages`.
    group_rows : iterable of sequence of Row
        For each group, the rows of its labels from 1.
    label_colors : ndarray of uint32
        The packed color of each class label from 0.
    """
    colors = unpack_rgba(label_colors)
    has_axes = any(group.is_volume or group.z_index or group.time_index for group in groups)
    for group, rows in zip(groups, group_rows, strict=True):
        for z_index, page in enumerate(group.pages, group.z_index):
            # ImageJ and QuPath show pages without declared axes as slices.
            position = StackPosition(z_index, group.time_index or 0) if has_axes else StackPosition(page)
            for label, polygons in trace_outlines(pages[page]).items():
                yield create_feature(polygons, rows[label - 1], colors, position if len(pages) > 1 else None)


def create_feature(
    polygons: Sequence[Polygon], row: Row, label_colors: Array, position: StackPosition | None = None
) -> Feature:
    """Return the feature of a table row, in the one of the (n, 4) RGBA `label_colors` that its class has."""
    red, green, blue, _ = label_colors[row["label"]].tolist()
    return Feature(polygons, _format_name(row), row, (red, green, blue), position)


def check_outline_path(kind: str, path: FilePath) -> None:
    """Raise OptionError if the output `kind` or the extension of `path` is one of outlines, and they differ."""
    extension = get_extension(path)
    if kind in OUTLINE_EXTENSIONS and extension != OUTLINE_EXTENSIONS[kind]:
        raise OptionError(f"{path}: the output {kind!r} needs the extension .{OUTLINE_EXTENSIONS[kind]}")
    for outline_kind, outline_extension in OUTLINE_EXTENSIONS.items():
        if extension == outline_extension and kind != outline_kind:
            raise OptionError(f"{path}: .{extension} holds only the output {outline_kind!r}; --write {outline_kind}")


def check_outline_kind(kind: str, page_count: int) -> None:
    """Raise OutputError if a file of `kind` cannot hold the outlines of `page_count` pages."""
    if kind == "svg" and page_count > 1:
        raise OutputError(f"an SVG cannot hold a stack of {page_count} pages; use --write geojson or --write rois")


def encode_features(kind: str, features: Iterable[Feature], image: Image) -> bytes:
    """Encode the `features` of `image` as a kind of `OUTLINE_EXTENSIONS`. A stack as SVG raises OutputError."""
    check_outline_kind(kind, image.frame_count)
    match kind:
        case "geojson":
            return encode_geojson(features, image.metadata.georeference)
        case "rois":
            return encode_rois(features)
        case _:
            return encode_svg(features, image.width, image.height)


def _format_name(row: Row) -> str:
    if "object" in row:
        return f"object {row['object']}"
    return f"class {row['label']} {row['name']}"
