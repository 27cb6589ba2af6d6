"""ImageJ's description tag: the calibration function of values, and the axes and scale of a hyperstack."""

from collections.abc import Callable, Mapping
from itertools import count, takewhile
from typing import Any

import numpy as np

from imgquant.arrays import Array
from imgquant.core.scene import Scene
from imgquant.errors import InputError

POLYNOMIAL_CODES = (0, 1, 2, 3)
NO_FUNCTION_CODE = 20
OPTICAL_DENSITY_CODE = 21
MIN_TRANSMITTED_LEVEL = 0.5  # Keeps the optical density of black finite.
# By the value of the key "cf". The parameters after x are the values of the keys "c0", "c1" and so on.
CALIBRATION_FUNCTIONS: Mapping[int, Callable[..., Array]] = frozendict(
    {
        4: lambda x, a, b: a * np.exp(b * x),
        5: lambda x, a, b: a * x**b,
        6: lambda x, a, b: a * np.log(b * x),
        7: lambda x, a, b, c, d: d + (a - d) / (1 + (x / c) ** b),
        9: lambda x, a, b, c: a + b * np.log(x - c),
        11: lambda x, a, b, c: a * np.exp(-b * x) + c,
    }
)


def build_value_table(metadata: Mapping[str, Any], dtype: np.dtype[Any], is_inverted: bool) -> Array | None:
    """Return the float32 value that ImageJ reports for each stored value, or None if it reports the stored values."""
    code = metadata.get("cf", NO_FUNCTION_CODE)
    if code == NO_FUNCTION_CODE or dtype.kind != "u" or dtype.itemsize > 2:
        return None
    levels = np.arange(np.iinfo(dtype).max + 1.0)
    coefficients = [float(metadata[key]) for key in takewhile(metadata.__contains__, map("c{}".format, count()))]
    if code in POLYNOMIAL_CODES:
        return np.polyval(coefficients[::-1], levels).astype(np.float32)
    if code == OPTICAL_DENSITY_CODE:
        transmitted_levels = np.maximum(levels[::-1] if is_inverted else levels, MIN_TRANSMITTED_LEVEL)
        return np.log10(levels[-1] / transmitted_levels).astype(np.float32)
    if code not in CALIBRATION_FUNCTIONS:
        raise InputError(f"ImageJ's calibration function cf={code} is not supported; convert it to 32-bit in ImageJ")
    with np.errstate(all="ignore"):  # A value outside the function's domain becomes missing data.
        return CALIBRATION_FUNCTIONS[code](levels, *coefficients).astype(np.float32)


def format_description(scene: Scene) -> str:
    """Return the description from which ImageJ takes the axes, unit and spacing of `scene`.

    tifffile's own ImageJ mode refuses 32-bit integers, which ImageJ reads, and needs a meaning for every axis.
    """
    fields: dict[str, object] = {"ImageJ": "1.11a", "images": scene.page_count}
    if scene.axes and "I" not in scene.axes:
        fields |= {"slices": scene.get_size("Z"), "frames": scene.get_size("T"), "hyperstack": "true"}
    if scene.pixel_size:
        fields["unit"] = "".join(_escape_character(character) for character in scene.pixel_size.unit)
    if scene.z_spacing:
        fields["spacing"] = scene.z_spacing
    if scene.frame_interval:
        fields["finterval"] = scene.frame_interval
    return "".join(f"{key}={value}\n" for key, value in fields.items())


def _escape_character(character: str) -> str:
    return character if character.isascii() and character.isprintable() else f"\\u{ord(character):04X}"
