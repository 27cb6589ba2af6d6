"""The `axes` argument, which names the dimensions of an array or the pages of a file."""

import numpy as np

from imgquant.arrays import Array
from imgquant.codecs.interface import DecodedImage
from imgquant.codecs.samples import RGBA_CHANNELS
from imgquant.core.scene import Scene
from imgquant.errors import InputError, OptionError

ARRAY_AXES = "TZYXC"  # The order in which pages and their samples are stored.


def normalize_axes(axes: str) -> str:
    """Return `axes` in upper case, with tifffile's S for color samples as C. Raise OptionError if it is invalid."""
    letters = str(axes).upper().replace("S", "C")
    if len(set(letters)) != len(letters) or not set("YX") <= set(letters) <= set(ARRAY_AXES):
        raise OptionError(f"axes={axes!r} must have Y and X, and may have T, Z and C, each once, such as 'ZYX'")
    return letters


def arrange_array(array: Array, axes: str) -> tuple[Array, Scene]:
    """Return the (pages, height, width, bands) form of an array with normalized `axes`, and the scene of its pages."""
    if len(axes) != array.ndim:
        raise InputError(f"axes={axes!r} must have one letter for each dimension of shape={array.shape}")
    missing_axes = "".join(axis for axis in ARRAY_AXES if axis not in axes)
    expanded_array = array[(..., *[np.newaxis] * len(missing_axes))]
    ordered_array = expanded_array.transpose([(axes + missing_axes).index(axis) for axis in ARRAY_AXES])
    sizes = {axis: size for axis, size in zip("TZ", ordered_array.shape, strict=False) if size > 1}
    return ordered_array.reshape(-1, *ordered_array.shape[2:]), Scene("".join(sizes), tuple(sizes.values()))


def check_unambiguous_shape(shape: tuple[int, ...]) -> None:
    """Raise InputError if a 3D shape is as likely to be (pages, height, width) as (height, width, bands)."""
    if len(shape) != 3 or shape[2] <= RGBA_CHANNELS:
        return
    first, second, third = shape
    if second == third or (first != second and third > min(first, second)):
        raise InputError(
            f"array shape={shape} is ambiguous; pass axes='ZYX' for a volume, 'TYX' for a time series, "
            "or 'CYX' or 'YXC' for bands"
        )


def rename_page_axes(decoded: DecodedImage, axes: str) -> DecodedImage:
    """Give the pages of a file the meaning in normalized `axes`, in place of the one that the file declares."""
    page_axes = "".join(axis for axis in axes if axis in "TZ")
    if decoded.frame_count == 1:
        return decoded
    scenes = decoded.scenes or (Scene("I", (decoded.frame_count,)),)
    if len(page_axes) == 1 and all(scene.page_count == 1 for scene in scenes):  # Each page was written separately.
        scenes = (scenes[0]._replace(axes="I", shape=(decoded.frame_count,)),)
    for scene in scenes:
        if len(scene.axes) != len(page_axes) or page_axes == "ZT":
            raise InputError(f"axes={axes!r} does not match pages with axes {scene.axes!r} of {scene.shape}; omit axes")
    return decoded._replace(scenes=tuple(scene._replace(axes=page_axes) for scene in scenes))
