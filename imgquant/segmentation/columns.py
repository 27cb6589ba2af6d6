"""The names, order and precision of the columns of `--stats` and `--objects`."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from imgquant.arrays import Array

type Row = dict[str, Any]

POSITION_COLUMNS = ("center_x", "center_y", "min_x", "min_y", "max_x", "max_y")
SEGMENT_COLUMNS = ("label", "hex", "pixels", "share", *POSITION_COLUMNS, "mean_hex", "name", "page", "area", "unit")
OBJECT_COLUMNS = ("page", "object", "label", "pixels", "area", "perimeter", *POSITION_COLUMNS, "on_edge", "unit")
SHAPE_COLUMNS = ("circularity", "solidity", "major_axis", "minor_axis", "feret_diameter")
MAP_COLUMNS = ("map_x", "map_y")
STACK_COLUMNS = ("time", "volume", "center_z", "min_z", "max_z")
BAND_STATISTICS = ("mean", "sum", "std", "max")  # Each has a column for every band, such as "mean_1".

CENTER_DECIMALS = 2

# Significant digits of the reported values.
AREA_DIGITS = 12
MAP_DIGITS = 12
INTENSITY_DIGITS = 10
SHAPE_DIGITS = 7
DISTANCE_DIGITS = 4


def round_significant(value: float, digit_count: int) -> float:
    """Round `value` to `digit_count` significant digits."""
    return float(f"{value:.{digit_count}g}")


def round_column(values: Array, digit_count: int) -> list[float | None]:
    """Round (n,) `values` to `digit_count` significant digits, with None for those that are not finite."""
    format_spec = f".{digit_count}g"
    return [float(format(value, format_spec)) if math.isfinite(value) else None for value in values.tolist()]


def list_segment_columns(rows: Iterable[Row]) -> list[str]:
    """Return the header of a table of segment `rows`, which may come from different images."""
    names = set[str]().union(*rows)
    optional_columns = [name for name in (*MAP_COLUMNS, *STACK_COLUMNS) if name in names]
    return [*SEGMENT_COLUMNS, *_list_band_columns(names, ["mean"]), "distance", *optional_columns]


def list_object_columns(rows: Iterable[Row]) -> list[str]:
    """Return the header of a table of object `rows`, which may come from different images."""
    names = set[str]().union(*rows)
    return [
        *OBJECT_COLUMNS,
        *_list_band_columns(names, BAND_STATISTICS[:1]),
        *SHAPE_COLUMNS,
        *MAP_COLUMNS,
        *_list_band_columns(names, BAND_STATISTICS[1:]),
        *(name for name in STACK_COLUMNS if name in names),
    ]


def _list_band_columns(names: set[str], statistics: Sequence[str]) -> list[str]:
    """Return the columns of `statistics` for as many bands as `names` has means."""
    band_count = sum(name.removeprefix("mean_").isdecimal() for name in names)
    return [f"{statistic}_{band}" for statistic in statistics for band in range(1, band_count + 1)]
