"""The pixel size, Z spacing and frame interval that ImageJ, OME, Aperio and baseline TIFF declare."""

import math
import re
from collections.abc import Mapping
from typing import Any

from imgquant.core.scene import Scene
from imgquant.core.units import PixelSize, convert_length, normalize_unit
from imgquant.errors import InputError

METRIC_UNITS_BY_RESOLUTION_UNIT = frozendict({3: "cm", 4: "mm", 5: "um"})
NON_PHYSICAL_UNITS = ("", "pixel", "pixels", "inch")  # Dots per inch describe a print, not the subject.
MIN_MICROSCOPE_PIXELS_PER_CM = 1000
MICROMETERS_PER_CM = 1e4
CENTIMETERS_PER_INCH = 2.54
PRINT_DPI_VALUES = (72, 75, 96, 100, 120, 144, 150, 180, 200, 240, 300, 350, 360, 400, 600, 720, 1200, 2400)
PRINT_DPI_TOLERANCE = 0.013  # Some writers round 72 dpi to 28 per centimeter.
SECONDS_PER_UNIT = frozendict(
    dict.fromkeys(("us", "\xb5s", "microsecond"), 1e-6)
    | dict.fromkeys(("ms", "msec", "millisecond"), 1e-3)
    | dict.fromkeys(("s", "sec", "second", "seconds"), 1.0)
    | dict.fromkeys(("min", "minute", "minutes"), 60.0)
    | dict.fromkeys(("h", "hr", "hour", "hours"), 3600.0)
)
# tifffile's kinds of series whose scale, if any, is only that of the resolution tags.
BASELINE_SERIES_KINDS = ("generic", "uniform", "shaped", "geotiff")

type AxisSteps = Mapping[str, tuple[float, str]]  # The step and its unit, by axis.


def calibrate_scene(scene: Scene, tiff: Any, series: Any) -> Scene:
    """Return `scene` with the scale of one series of a `tifffile.TiffFile`."""
    steps = {
        axis: (float(step), normalize_unit(unit))
        for axis, (step, unit) in _read_axis_steps(tiff, series).items()
        if unit not in NON_PHYSICAL_UNITS and 0 < step < math.inf
    }
    if "T" in steps and steps["T"][1] in SECONDS_PER_UNIT:
        scene = scene._replace(frame_interval=steps["T"][0] * SECONDS_PER_UNIT[steps["T"][1]])
    if "X" not in steps:
        return scene
    width, unit = steps["X"]
    y_step, y_unit = steps.get("Y", steps["X"])
    height = convert_length(y_step, y_unit, unit)
    if height is None:
        raise InputError(f"the X unit {unit!r} and the Y unit {y_unit!r} are not convertible; save it with one unit")
    z_spacing = convert_length(*steps["Z"], unit) if "Z" in steps else None
    return scene._replace(pixel_size=PixelSize(width, height, unit), z_spacing=z_spacing)


def _read_axis_steps(tiff: Any, series: Any) -> AxisSteps:
    if series.kind != "ome" and tiff.is_imagej:
        return _read_imagej_steps(tiff.imagej_metadata, series.keyframe)
    if series.kind in BASELINE_SERIES_KINDS:
        return _read_resolution_steps(series.keyframe)
    units = series.coord_units
    return {axis: (step, units[axis]) for axis, step in series.coord_scales.items() if axis in units}


def _read_imagej_steps(metadata: Mapping[str, Any], page: Any) -> AxisSteps:
    time_step = {"T": (metadata.get("finterval", 0), _unescape_unit(metadata.get("tunit", "sec")))}
    unit = metadata.get("unit")
    if not unit or 0 in page.resolution:
        return {**_read_resolution_steps(page), **time_step}
    x_resolution, y_resolution = page.resolution
    z_step = abs(metadata.get("spacing", 1 if "slices" in metadata else 0))  # ImageJ omits a spacing of 1.
    return {
        "X": (1 / x_resolution, _unescape_unit(unit)),
        "Y": (1 / y_resolution, _unescape_unit(metadata.get("yunit", unit))),
        "Z": (z_step, _unescape_unit(metadata.get("zunit", unit))),
        **time_step,
    }


def _unescape_unit(unit: object) -> str:
    """Decode the Java escapes in which ImageJ stores characters outside ASCII."""
    return re.sub(r"\\u([0-9a-fA-F]{4})", lambda match: chr(int(match[1], 16)), str(unit))


def _read_resolution_steps(page: Any) -> AxisSteps:
    x_resolution, y_resolution = page.resolution
    unit = METRIC_UNITS_BY_RESOLUTION_UNIT.get(page.resolutionunit)
    if unit is None or 0 in page.resolution or (unit == "cm" and _is_print_resolution(x_resolution)):
        return {}
    if unit == "cm" and x_resolution > MIN_MICROSCOPE_PIXELS_PER_CM:  # Baseline TIFF has no smaller metric unit.
        return {"X": (MICROMETERS_PER_CM / x_resolution, "um"), "Y": (MICROMETERS_PER_CM / y_resolution, "um")}
    return {"X": (1 / x_resolution, unit), "Y": (1 / y_resolution, unit)}


def _is_print_resolution(pixels_per_cm: float) -> bool:
    dpi = pixels_per_cm * CENTIMETERS_PER_INCH
    return any(math.isclose(dpi, print_dpi, rel_tol=PRINT_DPI_TOLERANCE) for print_dpi in PRINT_DPI_VALUES)
